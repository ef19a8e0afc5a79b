"""Holds a batch of a table's rows by role, and raises errors that name the line."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys.data.arrays import arrow, positions
from recsys.data.interactions import MAX_COUNT
from recsys.errors import SonglabError
from recsys.formats.answers import Answers
from recsys.formats.questions import Question, QuestionError, Reply
from recsys.formats.tables.header import Layout
from recsys.formats.tables.numbers import UNCLEAR, parse_numbers
from recsys.formats.tables.sql import text_order
from recsys.formats.tables.table import Table, as_text, is_number, whole_if_possible

MISSING = (
    *("\\N", "NULL", "(null)", "[NULL]", "NaN", "nan", "<NA>", "N/A", "n/a"),
    *("#N/A", "#NV", "#REF!", "#VALUE!", "#NAME?", "#NULL!"),
)
"""Databases and spreadsheets write these for a missing value. They are no ID and no name."""
MAYBE_MISSING = ("NA", "None", "null")
"""These often stand for a missing value too, but can be real IDs and names."""
_SCIENTIFIC = r"^\d([.,]\d+)?[eE]\+\d\d$"
EXCEL_EXACT, FLOAT_EXACT = 10**15, 2**53
"""A workbook and a float hold whole numbers exactly up to these sizes."""


@dataclass(frozen=True)
class Coded:
    """Holds a column as a code per row, so that work on text is done once per distinct value."""

    codes: np.ndarray
    values: pa.Array
    """These are text without stray spaces, or whole numbers if the column holds nothing else."""

    @classmethod
    def of(cls, column: pa.Array) -> Coded:
        coded = pc.dictionary_encode(column, "encode")
        values = whole_if_possible(coded.dictionary)
        if coded.null_count:  # In a column that came coded, they have no value of their own.
            values = pa.concat_arrays([values, pa.nulls(1, values.type)])
        if values.null_count or not pa.types.is_integer(values.type):
            values = pc.utf8_trim_whitespace(pc.utf8_rtrim(as_text(values), "\0"))
        return cls(coded.indices.cast(pa.int32()).fill_null(len(values) - 1).to_numpy(), values)

    @classmethod
    def unless_unique(cls, column: pa.Array) -> Coded:
        """Gives each row its own code, for values that seldom repeat and do not come coded."""
        if pa.types.is_dictionary(column.type):
            return cls.of(column)
        return cls(np.arange(len(column)), pc.utf8_trim_whitespace(as_text(column)))

    @classmethod
    def constant(cls, text: str, rows: int) -> Coded:
        return cls(np.zeros(rows, dtype=np.int32), arrow([text]))

    @property
    def texts(self) -> pa.Array:
        return arrow(self.values)

    def is_in(self, *texts: str) -> np.ndarray:
        """Flags the rows that hold one of the texts."""
        if is_number(self.values) or not (same := positions(self.values, texts) >= 0).any():
            return np.zeros(len(self.codes), dtype=bool)
        return same[self.codes]

    def sorted(self, rows: np.ndarray | slice) -> Coded:
        """Returns only these rows, coded by their values' order as text, with each value once."""
        codes, texts = self.codes[rows], self.texts
        used = np.zeros(len(texts), dtype=bool)
        used[codes] = True
        order = np.flatnonzero(used)[text_order(texts.filter(used))]
        values = texts.take(order)
        is_new = np.append(True, pc.not_equal(values[1:], values[:-1]))[: len(values)]
        recode = np.zeros(len(texts), dtype=np.int32)
        recode[order] = np.cumsum(is_new) - 1
        return Coded(recode[codes], values.filter(is_new))


@dataclass(frozen=True)
class Cells:
    table: Table
    layout: Layout
    columns: dict[str, pa.Array]
    rows: range | np.ndarray
    """These are the rows' numbers in the table."""
    _coded: dict[str, Coded] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.rows)

    def only(self, flags: np.ndarray) -> Self:
        places = np.flatnonzero(flags)
        columns = {role: column.take(places) for role, column in self.columns.items()}
        rows = self.rows.start + places if isinstance(self.rows, range) else self.rows[places]
        return replace(self, columns=columns, rows=rows, _coded={})

    def coded(self, role: str) -> Coded:
        """Returns a role's column, which is empty text if the table has none."""
        if role not in self.columns:
            return Coded.constant("", len(self))
        if role not in self._coded:
            self._coded[role] = Coded.of(self.columns[role])
            if role in ("user", "song"):
                self._refuse_rounded(role)
        return self._coded[role]

    def _refuse_rounded(self, role: str) -> None:
        """Stops at an ID whose last digits are lost, since different IDs have then become one."""
        coded, column = self._coded[role], self.columns[role]
        if is_number(column) and (self.table.is_workbook or pa.types.is_floating(column.type)):
            ids = self.numbers(role)
            is_cut = bool(self.table.is_workbook) & (ids >= EXCEL_EXACT) & (ids % 10 == 0)
            rounded = is_cut | (ids >= FLOAT_EXACT)
        elif is_number(coded.values):
            return
        else:
            rounded = np.asarray(pc.match_substring_regex(coded.values, _SCIENTIFIC))[coded.codes]
        self.refuse(rounded, role, "ID", "has been rounded; export the IDs again, as text")

    def texts(self, role: str, rows: np.ndarray) -> pa.Array:
        return pc.utf8_trim_whitespace(as_text(self.columns[role].take(rows)))

    def where(self, row: int) -> str:
        return self.table.where(int(self.rows[row]))

    def repeated_headers(self) -> np.ndarray:
        """Flags the rows that repeat the header, as in files that were joined end to end."""
        same = np.full(len(self), self.layout.has_header)
        for role, column in self.columns.items():
            if is_number(column) or not same.any():
                return np.zeros(len(self), dtype=bool)
            same &= self.coded(role).is_in(self.layout.names[self.layout.roles[role]])
        return same

    def require(self, missing: np.ndarray, what: str) -> None:
        if missing.any():
            raise SonglabError(f"{self.where(int(missing.argmax()))} has no {what}.")

    def is_empty(self, role: str) -> np.ndarray:
        if is_number(column := self.columns[role]):
            return np.asarray(column.is_null(nan_is_null=True))
        return self.coded(role).is_in("", *MISSING)

    def numbers(self, role: str, lone_mark: str = "") -> np.ndarray:
        """Returns a column as numbers, or NaN. Typed numbers never pass through text."""
        column = self.columns[role]
        if pa.types.is_duration(column.type):
            return column.to_numpy(False) / np.timedelta64(1, "s")
        if is_number(column):
            return (
                column.cast(pa.float64()) if pa.types.is_decimal(column.type) else column
            ).to_numpy(False)
        coded = Coded.unless_unique(column) if role == "time" else self.coded(role)
        values, example = parse_numbers(coded.texts, lone_mark)
        if example and not any(note.startswith("Read marks") for note in self.table.notes):
            self.table.notes.append(f"Read marks as thousands separators, as in {example}.")
        return values[coded.codes]

    def refuse(
        self, broken: np.ndarray, role: str, what: str, fault: str, answers: Answers | None = None
    ) -> None:
        """Stops at the first flagged row. With `answers`, it offers to do without the column."""
        if not broken.any():
            return
        row = int(broken.argmax())
        cell = self.texts(role, np.array([row]))[0].as_py()
        problem = f"the {what} '{cell[:40]}' {fault}." if cell else f"the {what} is missing."
        if answers is None:
            raise SonglabError(f"{self.where(row)}: {problem}")
        question = Question(
            f"{problem} Correct it, or do without.", [Reply("columns", "none", role)]
        )
        raise QuestionError(self.where(row), answers.target, [question])

    def whole_numbers(self, role: str, what: str, among: np.ndarray) -> np.ndarray:
        """Returns the checked numbers of the flagged rows, and 0 for the others."""
        numbers = np.where(among, self.numbers(role), 0)
        unclear = "could have a decimal mark or a thousands separator; write it plain"
        self.refuse(np.isnan(numbers), role, what, "is not a number")
        self.refuse(numbers == UNCLEAR, role, what, unclear)
        self.refuse(numbers < 0, role, what, "is negative")
        self.refuse(numbers > MAX_COUNT, role, what, f"is above the limit of {MAX_COUNT:,}")
        whole = numbers.astype(np.int32)
        self.refuse(whole != numbers, role, what, "is not a whole number")
        return whole


def batches_of(table: Table, layout: Layout, roles: Collection[str] = ()) -> Iterator[Cells]:
    """Yields a table's rows with the columns of all roles, or only of the given ones."""
    wanted = {role: column for role, column in layout.roles.items() if not roles or role in roles}
    first = layout.first
    for columns in table.batches(first, len(layout.names), list(wanted.values())):
        rows = range(first, first + len(columns[0]))
        yield Cells(table, layout, dict(zip(wanted, columns, strict=True)), rows)
        first = rows.stop
