"""Reads the further columns of a table with a row per listener, or a row per song."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recsys.data.arrays import TEXT, arrow, first_places, index
from recsys.errors import SonglabError
from recsys.formats.answers import LISTENERS, Guidance
from recsys.formats.columns.reading import Preview, Reading, asking, readings
from recsys.formats.lists import locate
from recsys.formats.names import tidy
from recsys.formats.tables.opening import Source
from recsys.formats.tables.table import as_text


@dataclass(frozen=True, eq=False, repr=False)
class Info:
    """Holds what a table says of listeners or songs, beyond the columns that have a role."""

    ids: pd.Index
    columns: dict[str, pd.Index]
    """By heading, this has text for each ID, which is empty where it is unknown."""
    preview: Preview = field(compare=False)

    def rows_of(self, ids: pd.Index) -> np.ndarray:
        """Returns the first row of each ID, or one past the last for an ID that has none."""
        found = locate(arrow(self.ids), ids)
        return first_places(np.where(found >= 0, found, len(ids)), len(ids) + 1)[:-1]

    def values_for(self, ids: pd.Index) -> dict[str, pd.Index]:
        rows, blank = self.rows_of(ids), index([""])
        return {heading: values.append(blank)[rows] for heading, values in self.columns.items()}

    def covers(self, ids: pd.Index) -> int:
        """Counts those of the IDs that have a row."""
        return int(np.sum(self.rows_of(ids) < len(self.ids)))


def read_listener_info(source: Source, guidance: Guidance, users: pd.Index) -> Info:
    """Reads a table of listeners, which must have some of `users` and not contradict itself."""
    table, preview = _read(source, LISTENERS, "user", guidance)
    with asking(preview):
        table = table[table.index != ""]
        if not table.index.is_unique:
            table = _merged(table, preview.file)
        info = _info(table, preview)
        if not info.covers(users):
            own = f"IDs such as '{table.index[0]:.40}'" if len(table) else "no IDs"
            raise SonglabError(
                f"{preview.file} has no listener of this data: it has {own}, "
                f"and the data has IDs such as '{users[0]}'."
            )
    return info


def read_song_info(source: Source, guidance: Guidance) -> Info:
    """Reads a file of songs' names for its further columns. A song's first row counts."""
    return _info(*_read(source, "songs", "song", guidance))


def _info(table: pd.DataFrame, preview: Preview) -> Info:
    return Info(index(table.index), {name: index(own) for name, own in table.items()}, preview)


def _read(
    source: Source, role: str, id_role: str, guidance: Guidance
) -> tuple[pd.DataFrame, Preview]:
    """Returns the tags and the columns without a role as text, indexed by the IDs."""
    parts, previews = [], []
    for reading in readings([source], role, guidance, []):
        previews.append(reading.preview)
        with asking(reading.preview):
            parts += _parts(reading, reading.layout.roles[id_role])
    table = pd.concat(parts).fillna("") if parts else pd.DataFrame(index=index([]))
    return table, previews[0]


def _parts(reading: Reading, id_column: int) -> list[pd.DataFrame]:
    layout, further = reading.layout, dict[str, int]()
    for place, name in enumerate(tidy(arrow(layout.names)).to_pylist()):
        if place not in layout.roles.values() or place == layout.roles.get("tags"):
            further[f"{name} (column {place + 1})" if name in further else name] = place
    if not further:
        return []
    batches = reading.table.batches(layout.first, len(layout.names), [id_column, *further.values()])
    return [_frame(ids, dict(zip(further, columns, strict=True))) for ids, *columns in batches]


def _frame(ids: pa.Array, columns: dict[str, pa.Array]) -> pd.DataFrame:
    texts = {name: pd.array(tidy(as_text(own)), dtype=TEXT) for name, own in columns.items()}
    return pd.DataFrame(texts, index=index(pc.utf8_trim_whitespace(as_text(ids))))


def _merged(table: pd.DataFrame, file: str) -> pd.DataFrame:
    """Makes one row of each listener's rows. An empty cell contradicts nothing."""
    by_listener = table.where(table != "").groupby(level=0, sort=False)
    for heading, values in by_listener.nunique().items():
        if (values > 1).any():
            user = values.gt(1).idxmax()
            first, second, *_ = filter(None, table.loc[user, heading].unique())
            raise SonglabError(
                f"{file} gives the listener '{user:.40}' more than one {heading}: "
                f"'{first:.40}' and '{second:.40}'. It should have one row per listener."
            )
    return by_listener.first().fillna("")
