"""Decides what a saved run may be called. Its name is that of its folder, on any disk."""

import ntpath
import unicodedata

from recsys.errors import SonglabError, expect

MOST_CHARACTERS = 64
MOST_BYTES = 255
"""This is the longest name of a folder on common disks."""
JOINERS = "\N{ZERO WIDTH NON-JOINER}\N{ZERO WIDTH JOINER}"
"""Persian and Indian scripts need these inside words. Some disks ignore them."""
BETWEEN = " .+-" + JOINERS


def is_name(text: str) -> bool:
    """Tells whether a text is letters and digits of any script, with a few signs between them."""
    return (
        0 < len(composed(text)) <= MOST_CHARACTERS
        and _is_letter(text[0])
        and text[-1] not in BETWEEN
        and all(_is_letter(own) or _is_mark(own) or own in BETWEEN for own in text)
    )


def composed(name: str) -> str:
    """Returns the one spelling of a name, whether its accents were typed apart or not."""
    return unicodedata.normalize("NFC", name)


def new_name(name: str) -> str:
    """Returns a name as it is stored, or refuses one that some disk could not hold."""
    expect(name, str, "name", "text")
    if not is_name(name):
        raise SonglabError(
            f"A run's name has up to {MOST_CHARACTERS} letters and digits, with spaces, dots or "
            "dashes between."
        )
    name = composed(name)
    if len(name.encode()) > MOST_BYTES:
        raise SonglabError("That name is too long for a folder. Choose a shorter one.")
    if ntpath.isreserved(name):
        raise SonglabError(f"Windows keeps the name '{name}' for a device. Choose another name.")
    return name


def are_alike(first: str, second: str) -> bool:
    """Tells whether a disk or a reader could take one name for the other."""
    return _plain(first) == _plain(second)


def _plain(name: str) -> str:
    # Windows compares in capitals, where the Turkish dotless i is the usual one.
    folded = unicodedata.normalize("NFKD", name).upper().casefold()
    return "".join(own for own in unicodedata.normalize("NFKD", folded) if own not in JOINERS)


def _is_letter(character: str) -> bool:
    return character.isalnum() or character == "_"


def _is_mark(character: str) -> bool:
    """Tells whether a character joins the letter before it, as Hindi and Thai vowels do."""
    return unicodedata.category(character).startswith("M")
