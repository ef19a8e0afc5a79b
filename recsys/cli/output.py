"""Where a command's result goes, and in which format."""

import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import pandas as pd

from recsys.errors import SonglabError
from recsys.formats import export
from recsys.runtime.atomic import is_stream, replacing
from recsys.study import sources
from recsys.study.study import Study

ABOUT = ".about.json"


def check_target(path: Path, study: Study, args: Namespace) -> None:
    """Refuse now what could only fail, or do harm, after the work."""
    flags = vars(args)
    inputs = [
        Path(own).expanduser() for own in (*sources.data_inputs(study), *sources.files_of(study))
    ]
    inputs += filter(
        None,
        [
            *(flags.get("plugin") or []),
            flags.get("settings"),
            flags.get("model"),
            flags.get("steps"),
        ],
    )
    inputs += flags.get("history") or []
    for source in inputs:
        if path.is_file() and source.exists() and path.samefile(source):
            raise SonglabError(f"{path} is an input of this command. Write to another file.")
        if source.is_dir() and source.resolve() in path.resolve().parents:
            raise SonglabError(f"{path} is in {source}, all of which is an input. Write elsewhere.")
    if path.is_dir():
        raise SonglabError(f"{path} is a folder. Give a file to write.")
    if not is_stream(path):
        folder = next(parent for parent in path.resolve().parents if parent.exists())
        try:
            tempfile.TemporaryFile(dir=folder).close()
        except OSError as error:
            raise SonglabError(f"Cannot write in {folder}: {error.strerror}.") from error


class Output:
    def __init__(self, study: Study, args: Namespace) -> None:
        self.path: Path | None = args.output
        if self.path:
            check_target(self.path, study, args)
            if not self.path.parent.is_dir():
                raise SonglabError(f"There is no folder {self.path.parent}.")
        elif sys.stdout is None:
            raise SonglabError("Standard output is closed. Write to a file, with -o.")
        ending = self.path.suffix[1:].lower() if self.path else ""
        usual = ending if ending in export.WRITERS else "table"
        self.format: str = getattr(args, "format", None) or usual

    @contextmanager
    def opened(self) -> Iterator[IO[bytes]]:
        if self.path:
            with replacing(self.path) as stream:
                yield stream
        else:
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()

    def text(self, text: str) -> None:
        with self.opened() as stream:
            stream.write(text.encode(errors="replace"))

    def table(self, parts: Iterable[pd.DataFrame], about: str = "") -> None:
        with self.opened() as stream:
            export.write(parts, stream, self.format, about)
        self.describe(about)

    def describe(self, about: str) -> None:
        """Say where a file came from, in another beside it. Parquet has room for that itself."""
        if about and self.path and not is_stream(self.path) and self.format != "parquet":
            with replacing(self.path.with_name(self.path.name + ABOUT)) as stream:
                stream.write(about.encode())
