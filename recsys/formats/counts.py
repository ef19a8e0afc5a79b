"""Whole numbers as spreadsheets write them: 3.0, 1,234, 1.234, 1 234, 1.2E+03."""

import re
from collections.abc import Sequence
from decimal import Decimal

from recsys.data.dataset import MAX_COUNT

_EITHER = re.compile(r"[1-9]\d{0,2}([.,])(\d{3})", re.ASCII)
_GROUPED = re.compile(
    r"([1-9]\d{0,2}([.,' \u00a0\u202f\u2009\u2019])(?:\d{2,3}\2)*\d{3})(?:(?!\2)[.,](\d+))?"
)
_PLAIN = re.compile(r"\d+(?:([.,])\d*)?(?:[eE][-+]?\d{1,2})?", re.ASCII)


def parse_counts(texts: Sequence[str], typed: bool = False) -> list[int | str]:
    """Each distinct cell of a column as its number, or as what is wrong with it.

    A cell such as 1.234 can be read in two ways. The rest of the column decides which, unless
    the cells are `typed`: written out from numbers, and so without thousands separators.
    """
    texts = [text.removeprefix("+") for text in texts]
    either = [match for text in texts if (match := _EITHER.fullmatch(text))]
    others = [text for text in texts if text and not _EITHER.fullmatch(text)]
    decimal_marks = {match[1] for text in others if (match := _PLAIN.fullmatch(text))}
    if typed or (not others and all(match[2] == "000" for match in either)):
        decimal_marks = {".", ","}
    ungrouped_thousands = any(text.isdecimal() and len(text) > 3 for text in others)

    def parse(text: str) -> int | str:
        number = text
        if (match := _EITHER.fullmatch(text)) and match[1] not in decimal_marks:
            if not others or (ungrouped_thousands and match[2] == "000"):
                return (
                    f"'{text}' could have a decimal mark or a thousands separator; write it plain"
                )
            number = text.replace(match[1], "")
        elif not match and (match := _GROUPED.fullmatch(text)):
            number = f"{match[1].replace(match[2], '')}.{match[3] or 0}"
        if not _PLAIN.fullmatch(number):
            negative = text.startswith(("-", "\u2212")) and _PLAIN.match(text[1:])
            return f"'{text[:40]}' is {'negative' if negative else 'not a number'}"
        value = Decimal(number.replace(",", "."))
        if value > MAX_COUNT:
            return f"'{text[:40]}' is above the limit of {MAX_COUNT:,}"
        return int(value) if value == int(value) else f"'{text[:40]}' is not a whole number"

    return [parse(text) if text else "is missing" for text in texts]


def uses_thousands_marks(texts: Sequence[str], values: Sequence[int | str]) -> str:
    """A cell whose mark was read as a thousands separator, if there is one."""
    pairs = zip(texts, values, strict=True)
    return next(
        (t for t, v in pairs if _EITHER.fullmatch(t) and isinstance(v, int) and v > 999), ""
    )
