"""JSON, as a list of records or a record per line, read by DuckDB.

Of a streaming service's export, only the fields below are ever read: Spotify's holds IP addresses.
"""

import codecs
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import IO, Any

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
from fsspec import AbstractFileSystem

from recsys.errors import SonglabError
from recsys.formats.tables.sql import connect
from recsys.formats.tables.table import HEAD_ROWS, Batches, EmptyError, Table, typed_table
from recsys.formats.tables.unpack import BLOCK_BYTES, Part

EXPORTS = {
    "msPlayed": "endTime artistName trackName msPlayed",
    "ms_played master_metadata_track_name": "ts master_metadata_album_artist_name "
    "master_metadata_track_name master_metadata_album_album_name ms_played",
    "listened_at track_metadata": "listened_at track_metadata/artist_name "
    "track_metadata/track_name track_metadata/release_name user_name",
}
"""By the keys that give an export away: the fields to read. Spotify twice, and ListenBrainz."""
LASTFM = {
    "date": "coalesce(json ->> '/date/uts', '')",
    "artist": "coalesce(json ->> '/artist/#text', json ->> '/artist/name')",
    "album": "json ->> '/album/#text'",
    "title": "json ->> '/name'",
}
_RECORDS = "read_json_objects('part://file', format = 'auto', maximum_object_size = 134217728)"
_PAGES = f"""(
    SELECT unnest(CASE json_type(tracks) WHEN 'ARRAY' THEN tracks -> '$[*]' ELSE [tracks] END) json
    FROM (SELECT coalesce(json -> 'track', json -> '/recenttracks/track') tracks FROM {_RECORDS})
)"""
BATCH_ROWS = 2**19


class _OneFile(AbstractFileSystem):
    """Gives DuckDB one part to read, wherever that lies."""

    protocol = "part"
    cachable = False

    def __init__(self, part: Part) -> None:
        super().__init__()
        self.part = part

    def info(self, path: str, **_: Any) -> dict[str, Any]:
        return {"name": path, "size": self.part.size, "type": "file"}

    def modified(self, path: str) -> datetime:
        return datetime.now(UTC)

    def _open(self, path: str, *_: Any, **__: Any) -> IO[bytes]:
        return self.part.open()


@contextmanager
def _reading(part: Part) -> Iterator[Any]:
    try:
        with connect(enable_external_file_cache=False) as connection:
            connection.register_filesystem(_OneFile(part))
            yield connection
    except MemoryError:
        raise
    except (duckdb.Error, OSError) as error:
        if "Out of Memory" in str(error):
            raise MemoryError from error
        place = re.search(r"in (line|record/value) (\d+)", str(error))
        near = f", near {'line' if place[1] == 'line' else 'record'} {place[2]}" if place else ""
        raise SonglabError(f"{part.name} is not valid JSON{near}.") from error


def records_table(part: Part) -> Table:
    if part.start(3) == codecs.BOM_UTF8:
        part = part.made_into(_without_mark(part))
    with _reading(part) as connection:
        first = connection.sql(f"SELECT json FROM {_RECORDS} LIMIT {HEAD_ROWS}").fetchall()
        if not first:
            raise EmptyError(f"{part.name} is empty.")
        top = [_parsed(part, text) for (text,) in first]
        source, fields = _RECORDS, _fields_of_export(top)
        if any(isinstance(record.get("track"), list) or "recenttracks" in record for record in top):
            source, fields = _PAGES, LASTFM
        notes = ["Of this export, only the columns listed are read."] if fields else []
        if not fields:
            keys = connection.sql(
                f"SELECT DISTINCT unnest(json_keys(json)) FROM {_RECORDS} ORDER BY 1"
            )
            early = [key for record in top for key in record]
            fields = {
                key: _field(key.replace("~", "~0").replace("/", "~1"))
                for key in (*early, *(key for (key,) in keys.fetchall()))
            }
        if not fields:
            raise EmptyError(f"{part.name} is empty.")
        names = list(fields)
        numeric = [_is_numeric(name, top) for name in names]

        def query(wanted: Sequence[int]) -> str:
            return f"SELECT {', '.join(fields[names[at]] for at in wanted)} FROM {source}"

        head = connection.sql(f"{query(range(len(names)))} LIMIT {HEAD_ROWS}").to_arrow_table()

    def batches(wanted: Sequence[int]) -> Batches:
        with _reading(part) as connection:
            for batch in connection.sql(query(wanted)).to_arrow_reader(BATCH_ROWS):
                yield [
                    _typed(own) if numeric[at] else own
                    for at, own in zip(wanted, batch.columns, strict=True)
                ]

    rows = part.size * len(first) // sum(len(text) for (text,) in first)
    table = typed_table(part.name, names, [c.combine_chunks() for c in head.columns], batches, rows)
    table.notes += notes
    return table


def _without_mark(part: Part) -> Iterator[bytes]:
    with part.open() as stream:
        stream.seek(len(codecs.BOM_UTF8))
        yield from iter(lambda: stream.read(BLOCK_BYTES), b"")


def _parsed(part: Part, text: str) -> dict[str, Any]:
    """Numbers all become 0: only their being numbers counts here."""
    try:
        record = json.loads(text, parse_int=lambda _: 0)
    except (ValueError, RecursionError) as error:
        raise SonglabError(f"{part.name} has a record that is not valid JSON.") from error
    if not isinstance(record, dict):
        raise SonglabError(f"{part.name} is JSON, but not a list of plays.")
    return record


def _fields_of_export(top: Sequence[dict[str, Any]]) -> dict[str, str]:
    keys = {key for record in top for key in record}
    for marks, paths in EXPORTS.items():
        if keys >= set(marks.split()):
            wanted = [path for path in paths.split() if path != "user_name" or path in keys]
            return {path.rpartition("/")[2]: _field(path) for path in wanted}
    return {}


def _field(path: str) -> str:
    """SQL for a field as text, by its JSON pointer."""
    return "json ->> '/" + path.replace("'", "''").replace("\0", "") + "'"


def _is_numeric(name: str, top: Sequence[dict[str, Any]]) -> bool:
    return {type(record.get(name)) for record in top} - {type(None)} in (
        {int},
        {float},
        {int, float},
    )


def _typed(numbers: pa.Array) -> pa.Array:
    """Whole numbers never become floats, which would round a long id."""
    has_fractions = pc.any(pc.match_substring_regex(numbers, r"[.eE]")).as_py()
    with suppress(pa.ArrowInvalid):
        return numbers.cast(pa.float64() if has_fractions else pa.int64())
    return numbers
