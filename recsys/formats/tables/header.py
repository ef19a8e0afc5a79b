"""Finds where a table starts, and whether it has a header."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from recsys.formats.answers import Answers
from recsys.formats.roles import KNOWN, candidates, plain, words
from recsys.formats.tables.table import EmptyError, Table

NUMBER = re.compile(r"[-+]?\d[\d.,'\u2019\s]*(e[-+]?\d+)?", re.IGNORECASE)
MOMENT = re.compile(
    r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}([T ,].*)?"  # 2024-03-01, or 1.3.24 10:00
    r"|(\d\d?[- ][a-z]{3,9}\.?|[a-z]{3,9}\.? \d\d?),?[- ]\d{2,4}([ ,].*)?"  # 1 Mar 2024
    r"|1\d{9}(\d{3}|\.\d+)?",  # Seconds or milliseconds since 1970.
    re.IGNORECASE,
)
YEAR = re.compile(r"(199|20[0-4])\d")
HEADER_WITHIN = 30
"""A header is looked for among so many rows from the top."""
SHAPE_ROWS = 3
"""So many cells with a digit, under one without, make that one a heading."""


@dataclass(frozen=True)
class Layout:
    """Says where a table starts, and which column has each role."""

    first: int
    """This is the number of the first row of data."""
    names: tuple[str, ...]
    """Each column is named by its heading, or else by its number from 1."""
    roles: Mapping[str, int] = field(default_factory=dict)
    has_header: bool = False
    titles_skipped: int = 0
    sample: Sequence[Sequence[str]] = ()
    """These are the first rows of data, padded to the full width."""

    def cells(self, column: int) -> list[str]:
        return [row[column] for row in self.sample]

    def mostly(self, column: int, pattern: re.Pattern[str]) -> bool:
        """Tells whether most of a column's cells match. A few broken ones do not matter."""
        cells = [cell for cell in self.cells(column) if cell or pattern.fullmatch("")]
        return 2 * sum(bool(pattern.fullmatch(cell)) for cell in cells) > len(cells)


def find_table(table: Table, answers: Answers, known: Collection[str]) -> Layout:
    """Skips titles and empty rows, and finds the header. `known` has the usual headings."""
    rows = [(number, row) for number, row in enumerate(table.head) if any(row)]
    if not rows:
        raise EmptyError(f"{table.name} is empty, or starts with {len(table.head)} empty rows.")
    cells = [row for _, row in rows]
    width = Counter(map(len, cells[::-1])).most_common(1)[0][0]
    named = {plain(name) for name in answers.columns.values() if not name.isdecimal()} - {"none"}
    known = {*known, *named} - {""}
    headers = [at for at, row in enumerate(cells[:HEADER_WITHIN]) if _is_usual(row, width, known)]
    start = next((at for at, row in enumerate(cells) if not _is_title(row, width)), 0)
    if table.has_own_header and not headers:
        start, has_header = 0, True
    elif answers.header == "no" or table.is_track_list:
        has_header = table.has_own_header
    elif headers:
        start, has_header = headers[0], True
    else:
        has_header = answers.header == "yes" or _heads(cells[start], cells[start + 1 :], named)
    labels = cells[start] if has_header else []
    body = rows[start + 1 :] if has_header else rows[start:]
    if not body:
        raise EmptyError(f"{table.name} is empty below its header.")
    width = len(labels) or width
    if _is_numbering(labels):
        labels, has_header = [], False
    names = tuple(label or str(at + 1) for at, label in enumerate(labels or [""] * width))
    sample = [[*row, *[""] * width][:width] for _, row in body]
    return Layout(body[0][0], names, {}, has_header, start, sample)


def _is_usual(row: Sequence[str], width: int, known: set[str]) -> bool:
    is_known = len(set(map(plain, row)) & known) >= min(2, width)
    return is_known and not any(NUMBER.fullmatch(cell) and not YEAR.fullmatch(cell) for cell in row)


def _is_title(row: Sequence[str], width: int) -> bool:
    return sum(map(bool, row)) == 1 or (row[0].startswith("#") and len(row) != width)


def _is_numbering(row: Sequence[str]) -> bool:
    """Tells whether a row is 0, 1, 2 and so on, which pandas writes in place of a header."""
    return len(row) > 1 and list(row) == [str(at) for at in range(len(row))]


def _heads(row: Sequence[str], below: Sequence[Sequence[str]], named: set[str]) -> bool:
    """Tells whether a row of unfamiliar words is a header, because it is unlike those below it."""
    columns = [[own[at] for own in below if at < len(own) and own[at]] for at in range(len(row))]
    are_figures = [bool(column) and all(map(_is_figure, column)) for column in columns]
    if _is_numbering(row):  # If all below are numbers too, it may well be a row like them.
        return not all(are_figures) and bool(below)
    pairs = [(cell, column) for cell, column in zip(row, columns, strict=True) if cell]
    # A year heads a column of counts, unless there are years below it too.
    labels = [c for c, own in pairs if not YEAR.fullmatch(c) or any(map(YEAR.fullmatch, own))]
    if not below or not labels or any(map(_is_figure, labels)):
        return False
    if any(cell in column for cell, column in pairs if cell in labels):
        return False
    if candidates("user", row) or any(plain(c) in named or _is_id(c) for c in labels):
        return True
    if any(map(_has_digit, labels)):
        return any(are_figures) and any(w in KNOWN for c in labels for w in words(c) if len(w) > 3)
    are_codes = [len(column) >= SHAPE_ROWS and all(map(_has_digit, column)) for column in columns]
    return any(cell and (a or b) for cell, a, b in zip(row, are_figures, are_codes, strict=True))


def _is_id(cell: str) -> bool:
    return plain(cell) in KNOWN and plain(cell).endswith("id")


def _is_figure(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell) or MOMENT.fullmatch(cell))


def _has_digit(cell: str) -> bool:
    return any(map(str.isdecimal, cell))
