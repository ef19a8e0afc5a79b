"""Brings names into one spelling, and finds the lead artist in a credit."""

import pyarrow as pa
import pyarrow.compute as pc

from recsys.data.arrays import Texts, arrow

GUESTS = r"(\s(feat\.?|featuring|ft\.?|duet with|vs\.?)\s|\s[/(\[]|;).*$"
"""Matches the tail of a credit that is surely no part of the lead artist's name."""
PARTNERS = r"^(.*?)(\s(and|with)\s|[,_/]).*$"
"""Captures what stands before a joint that can also be inside a name, as in "AC/DC"."""
ONE_WORD = r"^(the )?\S*$"

# Letters that Unicode does not decompose into a base letter and an accent.
_LETTERS = {"ø": "o", "ł": "l", "đ": "d", "ß": "ss", "æ": "ae", "œ": "oe", "\u0131": "i"}


def folded(texts: Texts) -> pa.Array:
    """Lower case, without accents or punctuation. A name that is all punctuation stays as it is."""
    original = pc.utf8_lower(arrow(texts))
    foreign = pc.invert(pc.string_is_ascii(original))
    plain = pc.utf8_normalize(original.filter(foreign), "NFKD")
    for letter, spelling in _LETTERS.items():
        plain = pc.replace_substring(plain, letter, spelling)
    plain = pc.replace_with_mask(original, foreign, plain)
    plain = pc.replace_substring_regex(plain, r"[^\pL\pN ]+", "")
    plain = pc.replace_substring(pc.utf8_trim_whitespace(plain), "  ", " ")
    return pc.if_else(pc.equal(plain, ""), original, plain)


def lead_artists(artists: Texts) -> pa.Array:
    """Returns each credit's lead artist, folded: "eminem" for "Eminem / Nate Dogg".

    "Bob Marley & The Wailers" is Bob Marley. After a single word, such a joint is taken for part
    of the name, or "Sly & Robbie" would be one act with "Sly & The Family Stone".
    """
    coded = arrow(artists).dictionary_encode()
    credits = pc.replace_substring(pc.utf8_lower(coded.dictionary), " & ", " and ")
    acts = pc.replace_substring_regex(credits, GUESTS, "")
    heads = folded(pc.replace_substring_regex(acts, PARTNERS, r"\1"))
    leads = pc.if_else(pc.match_substring_regex(heads, ONE_WORD), folded(acts), heads)
    return leads.take(coded.indices)


def lead_names(artists: Texts) -> pa.Array:
    """Returns each credit's lead artist as it is written: "Eminem" for "Eminem / Nate Dogg"."""
    coded = arrow(artists).dictionary_encode()
    acts = pc.replace_substring_regex(coded.dictionary, f"(?i){GUESTS}", "")
    spelled_out = pc.replace_substring(acts, " & ", " and ")
    heads = pc.replace_substring_regex(spelled_out, f"(?i){PARTNERS}", r"\1")
    is_lead = pc.equal(folded(heads), lead_artists(coded.dictionary))
    return pc.utf8_trim_whitespace(pc.if_else(is_lead, heads, acts)).take(coded.indices)
