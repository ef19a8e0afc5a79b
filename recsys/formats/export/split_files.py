"""Names and writes the files in which a split is handed to another tool."""

import io
from collections.abc import Callable
from functools import partial
from typing import IO

from recsys.dataset import Split
from recsys.formats.export import write_csv, write_triplets
from recsys.formats.export.timed import is_log, write_log
from recsys.splits.given import FirstSongs
from recsys.splits.radio import Steps

type Writer = Callable[[IO[bytes]], None]

FILE_NAMES = ("train.txt", "test.txt", "train.csv", "test.csv")
"""The first two hold counts. The others keep any times, positions and skips."""


def split_files(split: Split) -> dict[str, Writer]:
    """Returns what writes each of a split's files, by the file's name."""
    formats = [write_triplets, write_log] if is_log(split.train) else [write_triplets]
    writers = [partial(write, half) for write in formats for half in (split.train, split.test)]
    files: dict[str, Writer] = dict(zip(FILE_NAMES, writers, strict=False))
    if isinstance(steps := split.questions, Steps):
        files["steps.csv"] = lambda stream: write_csv([steps.table()], stream)
    if isinstance(questions := split.questions, FirstSongs):
        for name, write in zip(("given.txt", "given.csv"), formats, strict=False):
            files[name] = partial(write, questions.shown)
    return files


def content_of(write: Writer) -> bytes:
    """Returns a file to download."""
    stream = io.BytesIO()
    write(stream)
    return stream.getvalue()
