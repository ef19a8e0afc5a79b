"""From a path or an upload to the bytes of the files in it."""

import gzip
import io
import os
import re
import secrets
import zipfile
import zlib
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO

from recsys.errors import SonglabError, expect
from recsys.formats import limits

_NOT_DATA = re.compile(r"(^|/)(__MACOSX/|\.|read ?me|licen[sc]e)|/$|\.(pdf|md)$", re.IGNORECASE)
_ZIP_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)


@dataclass(frozen=True)
class File:
    """A file that is already in memory, such as an upload."""

    name: str
    content: bytes = field(repr=False)
    token: str = field(default_factory=lambda: secrets.token_hex(16), repr=False)
    """A secret that stands for the file in cache keys, so that it never serves another visitor."""

    def __str__(self) -> str:
        return self.name


def check_readable(path: Path) -> None:
    if not path.exists():
        raise SonglabError(f"There is no file {path}.")
    if path.is_dir():
        raise SonglabError(f"{path} is a folder. Give the file in it.")
    _check_size(path.name, path.stat().st_size)


def read_file(source: str | os.PathLike[str] | File) -> File:
    if isinstance(source, File):
        return source
    expect(source, str | os.PathLike, "The file", "a path")
    path = Path(source).expanduser()
    check_readable(path)
    return File(path.name, path.read_bytes())


def unpack(source: str | os.PathLike[str] | File, usual: str) -> list[File]:
    """The file itself, or what it holds. Of a zip with several, the names that match `usual`."""
    source = read_file(source)
    try:
        if source.content.startswith(b"\x1f\x8b"):
            with gzip.GzipFile(fileobj=io.BytesIO(source.content)) as stream:
                return [File(source.name, _inflate(source, stream))]
        if source.content.startswith(b"PK\x03\x04"):
            return _unzip(source, usual)
    except SonglabError:
        raise
    except _ZIP_DAMAGE as error:
        raise SonglabError(
            f"{source.name} cannot be unpacked: it is damaged, cut off or locked ({error})."
        ) from error
    return [source]


def _unzip(source: File, usual: str) -> list[File]:
    with zipfile.ZipFile(io.BytesIO(source.content)) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        _check_size(source.name, unpacked, len(source.content))
        if {"xl/workbook.xml", "content.xml"} & set(archive.namelist()):
            return [source]  # A spreadsheet.
        names = sorted(name for name in archive.namelist() if not _NOT_DATA.search(name))
        if len(names) != 1:
            chosen = [n for n in names if re.search(usual, PurePosixPath(n).name, re.IGNORECASE)]
            # Only Spotify's export spreads one table over several files.
            if not chosen or (len(chosen) > 1 and not all(n.endswith(".json") for n in chosen)):
                raise SonglabError(
                    f"{source.name} holds {len(names)} data files ({', '.join(names[:6])}). "
                    "Unpack it and give the one you mean."
                )
            names = chosen
        return [File(f"{source.name}/{name}", archive.read(name)) for name in names]


def _inflate(source: File, stream: IO[bytes] | gzip.GzipFile) -> bytes:
    """Gzip does not say how large it will be, so the limit is checked on the way."""
    content = io.BytesIO()
    while block := stream.read(2**24):
        content.write(block)
        _check_size(source.name, content.tell(), len(source.content))
    return content.getvalue()


def _check_size(name: str, size: int, packed: int | None = None) -> None:
    if size > limits.MAX_FILE_BYTES:
        limit = f"{limits.MAX_FILE_BYTES / 1e9:g} GB"
        raise SonglabError(f"{name} holds more than the limit of {limit}.")
    if packed is not None and size > max(packed * limits.MAX_PACKING, 10**8):
        raise SonglabError(
            f"{name} unpacks to more than the limit of {limits.MAX_PACKING} times its size. "
            "If it really is listening data, unpack it first."
        )
