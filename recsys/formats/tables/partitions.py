"""Makes columns of the folders that a file lies in, such as `user=u1/`."""

import re
from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import unquote

import pyarrow as pa

from recsys.formats.tables.table import Batches, Table

MISSING = "__HIVE_DEFAULT_PARTITION__"
_FOLDER = re.compile(r"([^/=]+)=([^/]*)/")
_PART_OF_A_DATE = re.compile(r"(?i)(year|month|day|hour)=\d+/")
"""Such folders make no column, since the year of a play would be taken for the song's."""


def partition_of(path: str, headings: Sequence[str]) -> dict[str, str]:
    """Returns the value of each column that a file's folders name and the file itself lacks."""
    folders = _FOLDER.findall(_PART_OF_A_DATE.sub("", path))
    values = {unquote(key): unquote(value).replace(MISSING, "") for key, value in folders}
    own = {heading.lower() for heading in headings}
    return {key: value for key, value in values.items() if key.lower() not in own}


def with_partition(table: Table) -> Table:
    """Puts the columns that a text file's folders name in front of its own."""
    partition = partition_of(table.name, table.head[0])
    if not partition:
        return table
    added, values = len(partition), list(partition.values())

    def batches(first: int, width: int, wanted: Sequence[int]) -> Batches:
        own = [at - added for at in wanted if at >= added] or [0]
        for columns in table.batches(first, width - added, own):
            read, rows = dict(zip(own, columns, strict=True)), len(columns[0])
            yield [pa.repeat(values[at], rows) if at < added else read[at - added] for at in wanted]

    head = [[*partition, *table.head[0]], *([*values, *row] for row in table.head[1:])]
    return replace(table, head=head, batches=batches)
