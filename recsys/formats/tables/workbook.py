"""Reads a spreadsheet's table, with its cells' own types."""

import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook

from recsys.errors import SonglabError
from recsys.formats.answers import Answers
from recsys.formats.questions import Question, QuestionError, Reply
from recsys.formats.tables.table import (
    HEAD_ROWS,
    Batches,
    EmptyError,
    Table,
    as_array,
    as_text,
)
from recsys.formats.tables.unpack import DAMAGE, Part

MOST_CELLS = 200_000
BYTES_PER_CELL = 5
"""A sheet that spans more than MOST_CELLS, with fewer bytes for each, is mostly empty."""
_SPAN = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')

Rows = list[tuple[int, Sequence[Any]]]
"""These are the rows that hold anything, each with its number from 1."""


def workbook_table(part: Part, answers: Answers) -> Table:
    try:
        readers = _sparse_sheets(part) if _is_mostly_empty(part) else _sheets(part)
        titles = [title for title in readers if answers.sheet.lower() in ("", title.lower())]
        sheets = {title: _filled(readers[title]()) for title in titles}
    except (CalamineError, SyntaxError, *DAMAGE) as error:
        raise SonglabError(f"{part.name} cannot be read as a spreadsheet ({error}).") from error
    if not sheets:
        raise _which_sheet(part, answers, f"It has no sheet {answers.sheet}, only", list(readers))
    tables = [title for title, rows in sheets.items() if len(rows) > 1 and len(rows[-1][1]) > 1]
    tables = tables or [title for title, rows in sheets.items() if rows]
    if not tables:
        raise EmptyError(f"{part.name} is empty.")
    if len(tables) > 1:
        raise _which_sheet(part, answers, "It has several tables:", tables)
    rows = sheets[tables[0]]
    width = max(len(cells) for _, cells in rows)

    def column(at: int, among: Rows) -> Any:
        return as_array([cells[at] if at < len(cells) else None for _, cells in among])

    def batches(first: int, width: int, wanted: Sequence[int]) -> Batches:
        yield [column(at, rows[first:]) for at in wanted]

    top = [as_text(column(at, rows[:HEAD_ROWS])).to_pylist() for at in range(width)]
    head = [[cell.strip() for cell in row] for row in zip(*top, strict=True)]
    others = [title for title in readers if title != tables[0]]
    return Table(
        name=part.name,
        head=head,
        batches=batches,
        where=lambda row: f"{part.name}, row {rows[row][0]}",
        rows=len(rows),
        is_workbook=True,
        sheets=[tables[0], *others],
    )


def _which_sheet(part: Part, answers: Answers, problem: str, sheets: list[str]) -> QuestionError:
    replies = [Reply("sheet", title) for title in sheets]
    question = Question(f"{problem} {', '.join(sheets)}.", replies[:1], replies[1:2])
    return QuestionError(part.name, answers.target, [question], sheets=sheets)


def _filled(rows: Iterator[tuple[int, Sequence[Any]]]) -> Rows:
    """Drops the empty rows, the empty cells at their ends, and the empty columns on the left."""
    filled = []
    for number, row in rows:
        cells = [None if isinstance(cell, str) and not cell.strip() else cell for cell in row]
        while cells and cells[-1] is None:
            cells.pop()
        if cells:
            filled.append((number, cells))
    margin = min(
        (next(at for at, c in enumerate(cells) if c is not None) for _, cells in filled), default=0
    )
    return [(number, cells[margin:]) for number, cells in filled]


def _sheets(part: Part) -> dict[str, Callable[[], Iterator[Any]]]:
    with part.open() as stream:
        book = CalamineWorkbook.from_filelike(stream)

    def rows(title: str) -> Iterator[Any]:
        sheet = book.get_sheet_by_name(title, load_merged_cells=False)
        return enumerate(sheet.to_python(), start=1 + (sheet.start or (0, 0))[0])

    return {title: partial(rows, title) for title in book.sheet_names}


def _sparse_sheets(part: Part) -> dict[str, Callable[[], Iterator[Any]]]:
    """Reads with openpyxl, which is ten times as slow but takes no room for empty cells."""
    import openpyxl

    book = openpyxl.load_workbook(part.open(), read_only=True, data_only=True)

    def rows(sheet: Any) -> Iterator[Any]:
        sheet.reset_dimensions()
        return (row for row in enumerate(sheet.iter_rows(values_only=True), start=1) if row[1])

    return {sheet.title: partial(rows, sheet) for sheet in book.worksheets}


def _is_mostly_empty(part: Part) -> bool:
    """Tells whether a sheet is mostly empty, as when a stray space stands far from its table."""
    if part.start(2) != b"PK":
        return False
    with part.open() as stream, zipfile.ZipFile(stream) as archive:
        for member in archive.infolist():
            if span := _SPAN.search(archive.open(member).read(2**12)):
                from openpyxl.utils import column_index_from_string

                cells = column_index_from_string(span[1].decode()) * int(span[2])
                if cells > max(MOST_CELLS, member.file_size / BYTES_PER_CELL):
                    return True
    return False
