"""Narrows an export to its declared columns, and corrects its rows as they are read."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from recsys.data.arrays import TEXT, arrow, index
from recsys.formats.layouts.kinds import Mend
from recsys.formats.tables.table import Batches, Table, as_text


def mended(table: Table, header: int, columns: Mapping[str, int], mend: Mend | None) -> Table:
    """Returns a table of only these columns, by name. `header` is the row that heads them."""
    width, places, read = len(table.head[header]), list(columns.values()), table.batches
    below = [[*row, *[""] * width] for row in table.head[header + 1 :]]
    top = pd.DataFrame(
        {name: [row[at] for row in below] for name, at in columns.items()}, dtype=TEXT
    )
    top = mend(top) if mend else top

    def batches(first: int, _: int, wanted: Sequence[int]) -> Batches:
        if not mend:
            yield from read(first, width, [places[at] for at in wanted])
            return
        for batch in read(first, width, places):
            texts = [index(as_text(column)).str.strip() for column in batch]
            rows = mend(pd.DataFrame(dict(zip(columns, texts, strict=True))))
            yield [arrow(rows.iloc[:, at]) for at in wanted]

    head = [*table.head[:header], list(top.columns), *top.to_numpy().tolist()]
    return replace(table, head=head, batches=batches, top=())
