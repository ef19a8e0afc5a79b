"""From paths, folders, archives and uploads to the plain files in them."""

import gzip
import io
import os
import re
import secrets
import tarfile
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, Any

from recsys.errors import SonglabError, expect
from recsys.formats import limits

BLOCK_BYTES = 2**20
SPILL_BYTES = 2**28
"""What a file on the disk unpacks to beyond this goes to a temporary file."""
UNCHECKED_BYTES = 10**8
"""So much may come out of any archive, however small."""
_NOT_DATA = re.compile(r"(?i)(^|/)([._]|read ?me|licen[sc]e|~\$)|\.(pdf|md)$")
_PACKED = re.compile(r"(?i)(\.(zip|gz|tgz|tar))+$")
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError)
ZIP_DAMAGE = (*_DAMAGE, RuntimeError, ValueError)
"""Also a password, an unknown kind of compression, and offsets that lead nowhere."""


@dataclass(frozen=True)
class File:
    """A file that is already in memory, such as an upload. Nothing of it ever reaches the disk."""

    name: str
    content: bytes = field(repr=False)
    token: str = field(default_factory=lambda: secrets.token_hex(16), repr=False)
    """A secret that stands for the file in cache keys, so that it never serves another visitor."""

    def __str__(self) -> str:
        return self.name

    @property
    def cache_key(self) -> str:
        return self.token


@dataclass(frozen=True, eq=False)
class Part:
    """One file's content, which can be read more than once."""

    name: str
    content: Path | bytes = field(repr=False)
    is_private: bool = False

    def open(self) -> IO[bytes]:
        return (
            self.content.open("rb") if isinstance(self.content, Path) else io.BytesIO(self.content)
        )

    def for_arrow(self) -> Any:
        """Arrow's threads can read this without Python's lock."""
        import pyarrow as pa

        is_file = isinstance(self.content, Path)
        return pa.OSFile(str(self.content)) if is_file else pa.BufferReader(self.content)

    @property
    def size(self) -> int:
        return self.content.stat().st_size if isinstance(self.content, Path) else len(self.content)

    def start(self, size: int) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    def made_into(self, blocks: Iterable[bytes], name: str = "") -> Part:
        """What this one unpacks or converts to."""
        name, rest, held = name or self.name, self._within_limits(blocks), io.BytesIO()
        for block in rest:
            held.write(block)
            if held.tell() > SPILL_BYTES and not self.is_private:
                handle, path = tempfile.mkstemp(prefix="songlab-")
                part = Part(name, Path(path))
                weakref.finalize(part, Path(path).unlink, missing_ok=True)
                with open(handle, "wb") as stream:
                    stream.write(held.getbuffer())
                    stream.writelines(rest)
                return part
        return Part(name, held.getvalue(), self.is_private)

    def _within_limits(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        size = 0
        for block in blocks:
            size += len(block)
            self.check_unpacked(size)
            yield block

    def check_unpacked(self, size: int) -> None:
        _check_size(self.name, size, limits.MAX_IN_MEMORY_BYTES if self.is_private else None)
        if size > UNCHECKED_BYTES and size > self.size * limits.MAX_PACKING:
            raise SonglabError(
                f"{self.name} unpacks to more than the limit of {limits.MAX_PACKING} times its "
                "size. If it really is listening data, unpack it first."
            )


Members = dict[str, Callable[[], Part]]
"""By name, each to be unpacked only if it is wanted."""


def check_readable(path: Path) -> None:
    if not path.exists():
        raise SonglabError(f"There is no file {path}.")
    _check_size(path.name, path.stat().st_size)


def _check_size(name: str, size: int, lower_limit: int | None = None) -> None:
    limit = min(lower_limit or limits.MAX_FILE_BYTES, limits.MAX_FILE_BYTES)
    if size > limit:
        raise SonglabError(f"{name} holds more than the limit of {limit / 1e9:g} GB.")


def read_file(source: str | os.PathLike[str] | File) -> File:
    """A small file, whole."""
    if isinstance(source, File):
        return source
    expect(source, str | os.PathLike, "The file", "a path")
    path = Path(source).expanduser()
    check_readable(path)
    if path.is_dir():
        raise SonglabError(f"{path} is a folder. Give the file in it.")
    return File(path.name, path.read_bytes())


def files_in(folder: Path) -> dict[str, Path]:
    """The data files in a folder and below it."""
    named = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*"))}
    return {
        name: path for name, path in named.items() if path.is_file() and not _NOT_DATA.search(name)
    }


def plain_files(path: Path) -> list[Path]:
    """The file itself, or those in the folder."""
    return list(files_in(path).values()) if path.is_dir() else [path]


def parts_of(source: str | os.PathLike[str] | File, usual: Sequence[str]) -> Iterator[Part]:
    """The plain files in a source, one at a time.

    `usual` are patterns for the files of known exports, the preferred first. Of a folder or an
    archive that has such files, the others are left alone.
    """
    if isinstance(source, File):
        yield from _unpacked(Part(source.name, source.content, is_private=True), usual)
        return
    path = Path(source).expanduser()
    check_readable(path)
    if path.is_dir():
        files = files_in(path)
        members: Members = {name: partial(Part, name, file) for name, file in files.items()}
        yield from _chosen(str(path), members, usual, depth=0)
    else:  # A pipe can be read only once.
        yield from _unpacked(Part(path.name, path if path.is_file() else path.read_bytes()), usual)


def usual_among(names: Iterable[str], usual: Sequence[str]) -> list[str]:
    """Those that match the first pattern that any of them matches."""
    bare = {name: _PACKED.sub("", name) for name in names}
    for pattern in usual:
        if found := [name for name in bare if re.search(pattern, f"/{bare[name]}", re.IGNORECASE)]:
            return found
    return []


def _chosen(owner: str, members: Members, usual: Sequence[str], depth: int) -> Iterator[Part]:
    if not members:
        raise SonglabError(f"{owner} is empty: it holds no data file.")
    for name in usual_among(members, usual) or members:
        yield from _unpacked(members[name](), usual, depth)


def _unpacked(part: Part, usual: Sequence[str], depth: int = 0) -> Iterator[Part]:
    if depth > limits.MAX_NESTING:
        raise SonglabError(f"{part.name} is packed more than {limits.MAX_NESTING} deep.")
    start = part.start(tarfile.BLOCKSIZE)
    if start.startswith(b"\x1f\x8b"):
        with _damage_named(part, _DAMAGE), part.open() as packed:
            inner = part.made_into(_blocks(gzip.GzipFile(fileobj=packed)))
        yield from _unpacked(inner, usual, depth + 1)
    elif start.startswith(b"PK\x03\x04"):
        with _damage_named(part, ZIP_DAMAGE), part.open() as packed:
            yield from _unzipped(part, zipfile.ZipFile(packed), usual, depth)
    elif start[257:].startswith(b"ustar"):
        with (
            _damage_named(part, _DAMAGE),
            part.open() as packed,
            tarfile.open(fileobj=packed) as tar,
        ):
            files = {member.name.removeprefix("./"): member for member in tar if member.isfile()}
            members = _members(part, files, lambda name: tar.extractfile(files[name]))
            yield from _chosen(part.name, members, usual, depth + 1)
    else:
        yield part


def _unzipped(
    part: Part, archive: zipfile.ZipFile, usual: Sequence[str], depth: int
) -> Iterator[Part]:
    part.check_unpacked(sum(member.file_size for member in archive.infolist()))
    names = [member.filename for member in archive.infolist() if not member.is_dir()]
    if {"xl/workbook.xml", "xl/workbook.bin", "content.xml"} & set(names):
        yield part  # A spreadsheet.
    else:
        yield from _chosen(part.name, _members(part, names, archive.open), usual, depth + 1)


def _members(archive: Part, names: Iterable[str], opened: Callable[[str], Any]) -> Members:
    def unpack(name: str) -> Part:
        return archive.made_into(_blocks(opened(name)), f"{archive.name}/{name}")

    return {name: partial(unpack, name) for name in sorted(names) if not _NOT_DATA.search(name)}


def _blocks(stream: Any) -> Iterator[bytes]:
    with stream:
        yield from iter(partial(stream.read, BLOCK_BYTES), b"")


@contextmanager
def _damage_named(part: Part, kinds: tuple[type[Exception], ...]) -> Iterator[None]:
    try:
        yield
    except SonglabError:
        raise
    except kinds as error:
        raise SonglabError(
            f"{part.name} cannot be unpacked: it is damaged, cut off or locked ({error})."
        ) from error
