"""Turns the columns of a table that hold lists into columns of single values."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys.errors import SonglabError
from recsys.formats.answers import Answers
from recsys.formats.roles import candidates
from recsys.formats.tables.shape import SONG_KEYS
from recsys.formats.tables.table import Batches, Table, as_text, typed_table

ROW_ROLES = ("song", "title", "user")
"""A list of one of these stands for several rows."""


def unrolled(table: Table, answers: Answers) -> Table:
    """Makes a row of each item in a list of songs or users, and of the lists that run beside it.

    Of any other list, such as a song's artists or genres, the first item is taken. Tags
    are joined by semicolons.
    """
    lists = [at for at, column in enumerate(table.top) if _is_list(column)]
    if not lists:
        return table
    names = table.head[0]
    chosen = {answers.columns.get(role, "").lower() for role in ROW_ROLES}
    keys = [at for at, name in enumerate(names) if chosen & {name.lower(), str(at + 1)}]
    keys += [at for role in ROW_ROLES for at in candidates(role, names)]
    keys += [at for at, name in enumerate(names) if name.lower() in SONG_KEYS]
    named = answers.columns.get("tags", "").lower()
    tags = [at for at, name in enumerate(names) if named in (name.lower(), str(at + 1))]
    tags = [at for at in (*tags, *candidates("tags", names)) if at in lists]
    key = next((at for at in keys if at in lists), None)

    def single(columns: dict[int, pa.Array], at: int, is_used: bool) -> pa.Array:
        column = columns[at]
        if at in tags:
            texts = pa.LargeListArray.from_arrays(column.offsets, as_text(column.values))
            column = pc.binary_join(texts, pa.scalar(";", pa.large_string()))
        elif key is not None and at in lists:
            if np.array_equal(_sizes(column), _sizes(columns[key])):
                return column.flatten()
            if is_used:
                pair = f"{names[key]} and {names[at]}"
                raise SonglabError(f"{table.name}: the lists in {pair} differ in length.")
        if _is_list(column) and at in lists:
            starts = pa.array(column.offsets.to_numpy()[:-1], mask=_sizes(column) == 0)
            column = column.values.take(starts)
        return column if key is None else column.take(pc.list_parent_indices(columns[key]))

    def batches(wanted: Sequence[int]) -> Batches:
        read = list(wanted) if key is None or key in wanted else [*wanted, key]
        for batch in table.batches(1, len(names), read):
            columns = dict(zip(read, batch, strict=True))
            yield [single(columns, at, is_used=True) for at in wanted]

    top = [single(dict(enumerate(table.top)), at, is_used=False) for at in range(len(names))]
    flat = typed_table(table.name, names, top, batches)
    return replace(table, head=flat.head, batches=flat.batches, top=top)


def _is_list(column: pa.Array) -> bool:
    return bool(pa.types.is_list(column.type) or pa.types.is_large_list(column.type))


def _sizes(lists: pa.Array) -> np.ndarray:
    return np.asarray(pc.list_value_length(lists).fill_null(0))
