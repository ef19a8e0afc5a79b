"""Tells what a file is called, which one it is, and whether it has changed."""

import os
from collections.abc import Hashable
from pathlib import Path

from recsys.formats.tables.unpack import File, check_readable, plain_files

FileName = str | os.PathLike[str] | File
"""A file is named by its path, or is an upload."""


def name_of(file: FileName) -> str:
    return file.name if isinstance(file, File) else Path(os.path.abspath(file)).name


def identity_of(file: FileName) -> str:
    """Returns a text that is equal for all spellings of a path, and unique for an upload."""
    return file.token if isinstance(file, File) else os.path.abspath(file)


def version_of(file: FileName) -> Hashable:
    """Returns a value that changes as soon as the file does. A missing file is an error."""
    if isinstance(file, File):
        return file.token
    path = Path(file).expanduser()
    check_readable(path)
    stats = {os.path.abspath(own): own.stat() for own in plain_files(path)}
    return tuple((name, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for name, s in stats.items())


def is_pipe(file: FileName) -> bool:
    """Tells whether a file can be read only once."""
    if isinstance(file, File):
        return False
    path = Path(file).expanduser()
    return not (path.is_file() or path.is_dir())
