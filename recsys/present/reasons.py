"""Lays out the terms of a score as a few bars that can be read at a glance."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from recsys.present.tables import number
from recsys.words import count

MOST_BARS = 10
"""More terms than this are added up by artist, and then all but the largest are lumped."""
LARGEST_KEPT = 8
LEAST_SHOWN = 0.005
"""A term below this would read as 0% or ×1.00."""
FACTORS = "The factors multiply to the score. Above 1 speaks for the song, and below 1 against it."
SHARES = "Each is a share of all that speaks for the song. Grey bars take away from that."
SPREAD = "No one song or artist decides it: most of the score comes a little from each of many."


class Term(NamedTuple):
    label: str
    value: float
    songs: int
    """This counts the played songs behind it."""
    is_lump: bool = False


class Reasons(NamedTuple):
    bars: list[tuple[str, float, str]]
    """Each bar is a label, a size, and that size in words."""
    note: str = ""
    """This says how to read the sizes, where that is not plain."""


def shown_reasons(reasons: pd.DataFrame, score: float) -> Reasons:
    """Turns the table of `Model.reasons` into bars, with what speaks for the song first."""
    terms, values = _few_terms(reasons), reasons["value"]
    if score > 0 and np.isclose(values.sum(), np.log(score), atol=0.02):
        shown = [term for term in terms if abs(term.value) >= LEAST_SHOWN] or terms
        return Reasons([(t.label, t.value, f"×{np.exp(t.value):.2f}") for t in shown], FACTORS)
    if len(terms) == 1 or score <= 0:
        return Reasons([(term.label, term.value, number(term.value)) for term in terms])
    in_favour = sum(term.value for term in terms if term.value > 0)
    shown = [term for term in terms if abs(term.value) > LEAST_SHOWN * in_favour]
    bars = [(term.label, term.value, f"{term.value / in_favour:.0%}") for term in shown]
    notes = [SHARES] if any(term.value < 0 for term in shown) else []
    if any(term.is_lump and term.songs and term.value > in_favour / 2 for term in shown):
        notes.insert(0, SPREAD)
    return Reasons(bars, " ".join(notes))


def _few_terms(reasons: pd.DataFrame) -> list[Term]:
    """Returns the largest terms, and then the sums of the others for the song and against it."""
    is_long = len(reasons) > MOST_BARS
    terms, by_artist = list[Term](), dict[str, list[Term]]()
    for label, value, song, artist in reasons.itertuples(index=False, name=None):
        own = by_artist.setdefault(artist, []) if artist and is_long else terms
        own.append(Term(label, value, 1 if song else 0))
    for artist, own in by_artist.items():
        terms.append(_sum(f"{len(own):,} songs by {artist}", own) if own[1:] else own[0])
    terms.sort(key=lambda term: -abs(term.value))
    kept = LARGEST_KEPT if len(terms) > MOST_BARS else len(terms)
    # A term that is no song's would be lost in a lump of songs.
    has_songs = any(term.songs for term in terms)
    apart = [term for term in terms[kept:] if has_songs and not term.songs]
    rest = [term for term in terms[kept:] if term not in apart]
    return [
        *sorted([*terms[:kept], *apart], key=lambda term: -term.value),
        *_lump([term for term in rest if term.value > 0], "for"),
        *_lump([term for term in rest if term.value < 0], "against"),
    ]


def _lump(terms: list[Term], side: str) -> list[Term]:
    if len(terms) < 2:
        return terms
    songs = sum(term.songs for term in terms)
    others = count(songs, "other song") if songs else count(len(terms), "other reason")
    return [_sum(f"{others} that speak {side} it", terms)._replace(is_lump=True)]


def _sum(label: str, terms: list[Term]) -> Term:
    return Term(label, sum(term.value for term in terms), sum(term.songs for term in terms))
