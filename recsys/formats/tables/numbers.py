"""Parses numbers as spreadsheets write them: 3.0, 1,234, 1.234, 1 234, 1.2E+03 and 3:45."""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_EITHER = re.compile(r"[1-9]\d{0,2}([.,])(\d{3})", re.ASCII)
_GROUPED = re.compile(
    r"([1-9]\d{0,2}([.,' \u00a0\u202f\u2009\u2019])(?:\d{2,3}\2)*\d{3})(?:(?!\2)[.,](\d+))?"
)
_PLAIN = re.compile(r"-?\d+(?:([.,])\d*)?(?:[eE][-+]?\d{1,2})?", re.ASCII)
_DURATION = re.compile(r"(?:(\d+):)?(\d+):(\d\d(?:\.\d+)?)", re.ASCII)
UNCLEAR = -np.inf
"""This stands for a cell whose mark could be a decimal mark or a thousands separator."""


def parse_numbers(cells: pa.Array, lone_mark: str = "") -> tuple[np.ndarray, str]:
    """Returns the cells as numbers or NaN, and an example of a thousands mark if there is one.

    A cell such as 1.234 can be read in two ways. The rest of the column decides which, and if it
    cannot, `lone_mark` does: "decimal" or "thousands".
    """
    with suppress(pa.ArrowInvalid):  # Most columns are plain enough for Arrow.
        either = pc.match_substring_regex(cells, f"^{_EITHER.pattern}$")
        has_decimals = pc.any(pc.and_not(pc.match_substring(cells, "."), either)).as_py()
        if has_decimals or lone_mark == "decimal" or not pc.any(either).as_py():
            numbers = pc.if_else(pc.equal(cells, ""), None, cells).cast(pa.float64())
            return np.nan_to_num(
                numbers.to_numpy(False), nan=np.nan, posinf=np.nan, neginf=np.nan
            ), ""
    texts = [text.removeprefix("+").replace("\u2212", "-") for text in cells.to_pylist()]
    values = _by_the_column(texts, lone_mark)
    pairs = zip(texts, values, strict=True)
    example = next((text for text, value in pairs if _EITHER.fullmatch(text) and value >= 1000), "")
    return np.array(values, dtype=float), example


def _by_the_column(texts: Sequence[str], lone_mark: str) -> list[float]:
    either = [match for text in texts if (match := _EITHER.fullmatch(text))]
    others = [text for text in texts if text and not _EITHER.fullmatch(text)]
    decimal_marks = {match[1] for text in others if (match := _PLAIN.fullmatch(text))}
    are_all_whole = all(match[2] == "000" for match in either) and lone_mark != "thousands"
    if not others and (are_all_whole or lone_mark == "decimal"):
        decimal_marks = {".", ","}
    if lone_mark == "decimal":
        decimal_marks.add(".")
    has_ungrouped_thousands = any(text.isdecimal() and len(text) > 3 for text in others)

    def parse(text: str) -> float:
        if (match := _EITHER.fullmatch(text)) and match[1] not in decimal_marks:
            if not lone_mark and (not others or (has_ungrouped_thousands and match[2] == "000")):
                return UNCLEAR
            text = text.replace(match[1], "")
        elif not match and (match := _GROUPED.fullmatch(text)):
            text = f"{match[1].replace(match[2], '')}.{match[3] or 0}"
        elif lone_mark == "decimal" and (match := _DURATION.fullmatch(text)):
            return 3600 * float(match[1] or 0) + 60 * float(match[2]) + float(match[3])
        return float(text.replace(",", ".")) if _PLAIN.fullmatch(text) else np.nan

    return [parse(text) for text in texts]
