"""Connects to the embedded DuckDB, which reads JSON and dates, and sorts a log's rows."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa

from recsys.errors import SonglabError
from recsys.runtime.threads import threads

MEMORY = "3GB"
"""DuckDB works on the disk once it needs more memory than this."""


def connect(**config: Any) -> Any:
    """Opens a new database. It fetches no extension and, unless told where, writes nothing."""
    import duckdb

    closed = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    return duckdb.connect(config={"threads": threads(), "temp_directory": "", **closed, **config})


_shared = cache(connect)


@contextmanager
def database(may_spill: bool = False) -> Iterator[Any]:
    import duckdb

    with ExitStack() as stack:
        if may_spill:
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="songlab-"))
            connection = connect(temp_directory=folder, memory_limit=MEMORY)
        else:
            connection = _shared().cursor()
        try:
            yield stack.enter_context(connection)
        except duckdb.OutOfMemoryException as error:
            raise MemoryError from error
        except duckdb.IOException as error:
            raise SonglabError(f"The temporary folder cannot be used: {error}") from error


def text_order(texts: pa.Array) -> np.ndarray:
    """Returns the indices that sort the texts. DuckDB sorts five times as fast as Arrow."""
    with database() as connection:
        table = connection.from_arrow(pa.table({"text": texts, "place": np.arange(len(texts))}))
        return table.order("text").select("place").fetchnumpy()["place"]
