"""A grid's columns as numbers, with errors that name the line."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys.data.arrays import arrow
from recsys.errors import SonglabError
from recsys.formats.columns import Layout
from recsys.formats.counts import parse_counts, uses_thousands_marks
from recsys.formats.grid import Grid
from recsys.words import count


@dataclass(frozen=True)
class Coded:
    """A text column as a code per row. Work on text is done once per distinct value."""

    codes: np.ndarray
    values: pa.Array

    @classmethod
    def of(cls, column: pa.ChunkedArray) -> "Coded":
        whole = column.unify_dictionaries().combine_chunks()
        return cls(whole.indices.to_numpy(), pc.utf8_trim_whitespace(arrow(whole.dictionary)))

    @classmethod
    def constant(cls, text: str, rows: int) -> "Coded":
        return cls(np.zeros(rows, dtype=np.int32), arrow([text]))

    def equals(self, text: str) -> np.ndarray:
        return np.asarray(pc.equal(self.values, text))[self.codes]

    def sorted(self, rows: np.ndarray | slice) -> "Coded":
        """Only these rows, coded by their values' sorted order, with each value once."""
        codes = self.codes[rows]
        used = np.zeros(len(self.values), dtype=bool)
        used[codes] = True
        order = np.flatnonzero(used)[pc.sort_indices(self.values.filter(used))]
        values = self.values.take(order)
        is_new = np.append(True, pc.not_equal(values[1:], values[:-1]))
        recode = np.zeros(len(self.values), dtype=np.int32)
        recode[order] = np.cumsum(is_new) - 1
        return Coded(recode[codes], values.filter(is_new))


class Cells:
    """The columns that a layout gives roles to. `real` flags the rows that hold data."""

    def __init__(self, grid: Grid, layout: Layout) -> None:
        wanted = list(layout.roles.values())
        columns = grid.columns(layout.first, len(layout.names), wanted, coded=True)
        self.columns = dict(zip(layout.roles, map(Coded.of, columns), strict=True))
        self.number_types = {role: grid.number_type(at) for role, at in layout.roles.items()}
        self.where: Callable[[int], str] = lambda row: grid.where(layout.first + row)
        self.notes: list[str] = []
        empty = np.logical_and.reduce([column.equals("") for column in self.columns.values()])
        headers = np.logical_and.reduce(
            [self.columns[role].equals(layout.names[c]) for role, c in layout.roles.items()]
            if layout.has_header
            else [np.zeros_like(empty)]
        )
        self.real = ~(empty | headers)
        self.note(layout.titles_skipped, "Skipped {} above the table.", "line")
        self.note(empty.sum(), "Skipped {} with no song in them.", "row")
        self.note(headers.sum(), "Skipped {} of the header.", "repeat")

    def note(self, number: int, sentence: str, noun: str) -> None:
        if number:
            self.notes.append(sentence.format(count(number, noun)))

    def require(self, column: Coded, what: str) -> None:
        if (missing := column.equals("") & self.real).any():
            raise SonglabError(f"{self.where(int(missing.argmax()))} has no {what}.")

    def whole_numbers(self, role: str, what: str) -> np.ndarray:
        column = self.columns[role]
        texts = column.values.to_pylist()
        parsed = parse_counts(texts, typed=self.number_types[role] is not None)
        numbers = np.array([-1 if isinstance(v, str) else v for v in parsed], np.int32)[
            column.codes
        ]
        if (broken := (numbers < 0) & self.real).any():
            row = int(broken.argmax())
            raise SonglabError(f"{self.where(row)}: the {what} {parsed[column.codes[row]]}.")
        if example := uses_thousands_marks(texts, parsed):
            self.notes.append(f"Read marks as thousands separators, as in {example}.")
        return numbers
