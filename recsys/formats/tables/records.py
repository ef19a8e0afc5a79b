"""Reads JSON as a table, with DuckDB. Nested fields become columns such as `track.artist.name`."""

import codecs
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from itertools import count
from typing import IO, Any

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
from fsspec import AbstractFileSystem

from recsys.errors import SonglabError
from recsys.formats.answers import Answers
from recsys.formats.questions import Question, QuestionError, Reply
from recsys.formats.roles import candidates
from recsys.formats.tables.shape import Keys, Shape, is_within
from recsys.formats.tables.sql import connect
from recsys.formats.tables.table import HEAD_ROWS, Batches, EmptyError, Table, typed_table
from recsys.formats.tables.unpack import BLOCK_BYTES, Part

BATCH_ROWS = 2**19
SHAPE_RECORDS = 10_000
"""Nested fields are looked for in so many records, and the outermost fields in all."""
NUMBERS = {"BIGINT", "UBIGINT", "DOUBLE"}
TOP_LEVEL = "top level"
"""This names the file's own records, as opposed to a list within them."""
_RECORDS = "read_json_objects('part://file', format = 'auto', maximum_object_size = 134217728)"
# Some services write a list of one as that one alone.
_LISTED = "CREATE MACRO listed(j) AS if(json_type(j) = 'ARRAY', json_extract(j, '$[*]'), [j])"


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
            connection.execute(_LISTED)
            yield connection
    except MemoryError:
        raise
    except (duckdb.Error, OSError, RecursionError) as error:
        if "Out of Memory" in str(error):
            raise MemoryError from error
        place = re.search(r"in (line|record/value) (\d+)", str(error))
        near = f", near {'line' if place[1] == 'line' else 'record'} {place[2]}" if place else ""
        raise SonglabError(f"{part.name} is not valid JSON{near}.") from error


def records_table(part: Part, answers: Answers) -> Table:
    """Opens a JSON file. Its lists of records are chosen among like the sheets of a workbook."""
    if part.start(3) == codecs.BOM_UTF8:
        part = part.made_into(_without_mark(part))
    shape, sizes = _shape_of(part)
    lists = {".".join(own) or TOP_LEVEL: own for own in shape.possible_rows(len(sizes) == 1)}
    sheets = sorted(lists, key=lambda name: name != answers.sheet)
    if len(sheets) > 1 and answers.sheet not in sheets:
        likely, other = ([Reply("sheet", name)] for name in sheets[:2])
        problem = f"It has several lists of records: {', '.join(sheets[:10])}. Which one is meant?"
        question = Question(problem, likely, other)
        raise QuestionError(part.name, answers.target, [question], sheets=sheets)
    levels = [level for level in shape.levels if is_within(lists[sheets[0]], level)]
    names = _column_names(shape, levels, len(sizes) == 1)
    fields = list(names)
    if all(shape.types[keys] == {"NULL"} for keys in fields):
        raise EmptyError(f"{part.name} is empty.")

    def batches(wanted: Sequence[int]) -> Batches:
        chosen = [fields[at] for at in wanted]
        with _reading(part) as connection:
            for batch in _select(connection, shape, levels, chosen).to_arrow_reader(BATCH_ROWS):
                yield [
                    _typed(own) if _is_numeric(shape, keys) else own
                    for keys, own in zip(chosen, batch.columns, strict=True)
                ]

    with _reading(part) as connection:
        head = _select(connection, shape, levels, fields).limit(HEAD_ROWS).to_arrow_table()
    top = [column.combine_chunks() for column in head.columns]
    rows = part.size * len(sizes) // sum(sizes) if len(levels) == 1 else 0
    table = typed_table(part.name, list(names.values()), top, batches, rows)
    table.sheets = sheets if len(sheets) > 1 else ()
    return table


def _without_mark(part: Part) -> Iterator[bytes]:
    with part.open() as stream:
        stream.seek(len(codecs.BOM_UTF8))
        yield from iter(lambda: stream.read(BLOCK_BYTES), b"")


def _shape_of(part: Part) -> tuple[Shape, list[int]]:
    """Returns the shape of a file's records, and the sizes of the first ones in bytes."""
    shape = Shape()
    with _reading(part) as connection:
        first = f"SELECT json_structure(json), strlen(json) FROM {_RECORDS} LIMIT {SHAPE_RECORDS}"
        found = connection.sql(first).fetchall()
        for structure in dict.fromkeys(structure for structure, _ in found):
            shape.add(json.loads(structure))
        if () in shape.lists:
            raise SonglabError(f"{part.name} is JSON, but not a list of plays.")
        if len(found) == SHAPE_RECORDS:
            keys = f"SELECT DISTINCT unnest(json_keys(json)) FROM {_RECORDS} ORDER BY 1"
            for (key,) in connection.sql(keys).fetchall():
                shape.types.setdefault((key,), {"JSON"})
    return shape, [size for _, size in found]


def _column_names(shape: Shape, levels: Sequence[Keys], is_one_record: bool) -> dict[Keys, str]:
    """Names the fields of the innermost list, and those around it, which start with `parent.`."""
    *outer, rows = levels
    names = {keys: ".".join(keys[len(rows) :]) for keys in shape.fields(rows, True)}
    for distance, level in enumerate(reversed(outer), 1):
        for keys in shape.fields(level):
            # A count or a date that stands once in a file is about the file, and not about a play.
            if level or not is_one_record or candidates("user", keys):
                names[keys] = "parent." * distance + ".".join(keys[len(level) :])
    return names


def _select(connection: Any, shape: Shape, levels: Sequence[Keys], fields: Sequence[Keys]) -> Any:
    """Returns a query for the fields, with a row for each record of the innermost list."""
    numbers = count()

    def bound(value: object) -> str:
        """Hands a value over as a variable, so that no key of a user's file is ever read as SQL."""
        name = f"pointer{next(numbers)}"
        connection.execute(f"SET VARIABLE {name} = ?", [value])
        return f"getvariable('{name}')"

    def selected(own: Sequence[Keys], level: Keys) -> list[str]:
        pointers = [shape.pointer(keys, level) for keys in own]
        # Given all pointers at once, DuckDB parses a record only once.
        cells = f"(json ->> {bound(pointers)})" if set(own) - shape.lists else ""
        return [
            f"[item ->> '$' FOR item IN listed(json -> {bound(pointers[at])})]"
            if keys in shape.lists
            else f"{cells}[{at + 1}]"
            for at, keys in enumerate(own)
        ]

    source, carried = _RECORDS, list[str]()
    for level, inner in zip(levels, [*levels[1:], ()], strict=True):
        own = [
            keys
            for keys in fields
            if is_within(keys, level) and not (inner and is_within(keys, inner))
        ]
        names = [f"field{fields.index(keys)}" for keys in own]
        cells = zip(selected(own, level), names, strict=True)
        columns = [*carried, *(f"{cell} AS {name}" for cell, name in cells)]
        if inner:
            columns.append(f"unnest(listed(json -> {bound(shape.pointer(inner, level))})) AS json")
        source, carried = f"(SELECT {', '.join(columns)} FROM {source})", [*carried, *names]
    in_order = ", ".join(f"field{at}" for at in range(len(fields)))
    return connection.sql(f"SELECT {in_order} FROM {source}")


def _is_numeric(shape: Shape, keys: Keys) -> bool:
    types = shape.types[keys] - {"NULL"}
    return bool(types) and types <= NUMBERS and keys not in shape.lists


def _typed(numbers: pa.Array) -> pa.Array:
    """Turns text into numbers. Whole ones never become floats, which would round a long ID."""
    has_fractions = pc.any(pc.match_substring_regex(numbers, r"[.eE]")).as_py()
    with suppress(pa.ArrowInvalid):
        return numbers.cast(pa.float64() if has_fractions else pa.int64())
    return numbers
