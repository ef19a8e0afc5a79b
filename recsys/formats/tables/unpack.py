"""Finds the plain files in paths, folders, archives and uploads. fsspec unpacks them."""

import io
import lzma
import os
import re
import secrets
import tarfile
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from compression.zstd import ZstdError
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, Any

from recsys.errors import SonglabError, expect
from recsys.formats import limits
from recsys.formats.tables.side_files import has_side_name, is_lone_value, passed_over, usual_among

BLOCK_BYTES = 2**20
SPILL_BYTES = 2**28
"""What a file on the disk unpacks to beyond this goes to a temporary file."""
UNCHECKED_BYTES = 10**8
"""So much may come out of any archive, however small."""
PACKINGS = {
    "zip": rb"PK\x03\x04",
    "gzip": rb"\x1f\x8b",
    "bz2": rb"BZh[1-9](1AY&SY|\x17rE8P)",
    "xz": rb"\xfd7zXZ\x00",
    "zstd": rb"\x28\xb5\x2f\xfd",
    "tar": rb"(?s).{257}ustar[ \x00]",
}
"""This tells how a packed file starts, by fsspec's name for its kind."""
SPREADSHEET_MEMBERS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
DAMAGE = (
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, ZstdError),
    *(EOFError, KeyError, OSError, RuntimeError, ValueError),
)
"""Unpacking raises these for a file that is damaged, cut off, locked or of an unknown kind."""


@dataclass(frozen=True)
class File:
    """This file is already in memory, as an upload is. Nothing of it ever reaches the disk."""

    name: str
    content: bytes = field(repr=False)
    token: str = field(default_factory=lambda: secrets.token_hex(16), repr=False)
    """This secret stands for the file in cache keys, so that it never serves another visitor."""

    def __str__(self) -> str:
        return self.name

    @property
    def cache_key(self) -> str:
        return self.token


@dataclass(frozen=True, eq=False)
class Part:
    """A part is one file's content, which can be read more than once."""

    name: str
    content: Path | bytes = field(repr=False)
    is_private: bool = False

    def open(self) -> IO[bytes]:
        return (
            self.content.open("rb") if isinstance(self.content, Path) else io.BytesIO(self.content)
        )

    def for_arrow(self) -> Any:
        """Opens the content so that Arrow's threads can read it without Python's lock."""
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
        """Stores the blocks that this part unpacks or converts to, within the limits."""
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


def blocks_of(stream: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(stream.read, BLOCK_BYTES), b"")


def check_readable(path: Path) -> None:
    if not path.exists():
        raise SonglabError(f"There is no file {path}.")
    _check_size(path.name, path.stat().st_size)


def _check_size(name: str, size: int, lower_limit: int | None = None) -> None:
    limit = min(lower_limit or limits.MAX_FILE_BYTES, limits.MAX_FILE_BYTES)
    if size > limit:
        raise SonglabError(f"{name} holds more than the limit of {limit / 1e9:g} GB.")


def read_file(source: str | os.PathLike[str] | File) -> File:
    """Reads a small file into memory."""
    if isinstance(source, File):
        return source
    expect(source, str | os.PathLike, "The file", "a path")
    path = Path(source).expanduser()
    check_readable(path)
    if path.is_dir():
        raise SonglabError(f"{path} is a folder. Give the file in it.")
    return File(path.name, path.read_bytes())


def _names_in(folder: os.PathLike[str]) -> list[str]:
    """Returns the paths from a folder to all that lies below it and is no folder itself."""
    names = []
    with os.scandir(folder) as entries:  # This is several times as fast as `rglob`.
        for entry in sorted(entries, key=lambda own: own.name):
            if entry.is_dir(follow_symlinks=False):
                names += [f"{entry.name}/{name}" for name in _names_in(entry)]
            else:
                names.append(entry.name)
    return names


def _part_in(folder: Path, name: str) -> Part:
    if not (path := folder / name).is_file():
        raise SonglabError(f"{path} is no plain file: it may be a link to a folder, or to nothing.")
    return Part(name, path)


def plain_files(path: Path) -> list[Path]:
    """Returns the file itself, or those in a folder and below it that may hold data."""
    if not path.is_dir():
        return [path]
    files = (path / name for name in _names_in(path) if not has_side_name(name))
    return [file for file in files if file.is_file()]


def packing_of(start: bytes) -> str:
    """Returns the kind of packed file that starts with these bytes, or nothing."""
    return next((kind for kind, pattern in PACKINGS.items() if re.match(pattern, start)), "")


def parts_of(
    source: str | os.PathLike[str] | File, usual: Sequence[str], notes: list[str]
) -> Iterator[Part]:
    """Yields the plain files in a source, and adds those that it leaves out to `notes`.

    `usual` are patterns for the files of known exports, the preferred first. Of a folder or an
    archive that has such files, the others are left out.
    """
    unpacker = _Unpacker(usual, notes)
    if isinstance(source, File):
        return unpacker.unpacked(Part(source.name, source.content, is_private=True))
    path = Path(source).expanduser()
    check_readable(path)
    if path.is_dir():
        return unpacker.chosen(path.resolve().name, _names_in(path), partial(_part_in, path))
    content = path if path.is_file() else path.read_bytes()  # A pipe can be read only once.
    return unpacker.unpacked(Part(path.name, content))


@dataclass(frozen=True)
class _Unpacker:
    usual: Sequence[str]
    notes: list[str]

    def chosen(
        self, owner: str, names: Collection[str], part_of: Callable[[str], Part], depth: int = 0
    ) -> Iterator[Part]:
        """Yields the plain files of a folder or an archive, but for its side files."""
        possible = [name for name in names if not has_side_name(name)]
        wanted, taken = usual_among(possible, self.usual) or possible, set()
        for name in wanted:
            part = part_of(name)
            if len(wanted) == 1 or not is_lone_value(part.start(tarfile.BLOCKSIZE)):
                taken.add(name)
                yield from self.unpacked(part, depth)
        note = passed_over([name for name in names if name not in taken], f"in {owner}")
        if not taken:
            raise SonglabError(" ".join([f"{owner} is empty: it holds no data file.", *note]))
        self.notes.extend(note)

    def unpacked(self, part: Part, depth: int = 0) -> Iterator[Part]:
        """Yields a plain file itself, or the plain files in a packed one."""
        if depth > limits.MAX_NESTING:
            raise SonglabError(f"{part.name} is packed more than {limits.MAX_NESTING} deep.")
        if not (kind := packing_of(part.start(tarfile.BLOCKSIZE))):
            yield part
            return
        from fsspec.compression import compr

        try:
            with part.open() as packed:
                if kind in ("zip", "tar"):
                    yield from self._members(part, kind, packed, depth + 1)
                else:
                    inner = part.made_into(blocks_of(compr[kind](packed, mode="rb")))
                    yield from self.unpacked(inner, depth + 1)
        except DAMAGE as error:
            if isinstance(error, SonglabError) or getattr(error, "errno", None):  # Not damage.
                raise
            raise SonglabError(
                f"{part.name} cannot be unpacked: it is damaged, cut off or locked ({error})."
            ) from error

    def _members(self, part: Part, kind: str, packed: IO[bytes], depth: int) -> Iterator[Part]:
        import fsspec

        def member(name: str) -> Part:
            # What has no size may be a broken link, which cannot be opened.
            with archive.open(name) if sizes[name] else io.BytesIO() as stream:
                return part.made_into(blocks_of(stream), f"{part.name}/{name.removeprefix('./')}")

        archive = fsspec.filesystem(kind, fo=packed)
        archive.info("")  # This fills `dir_cache`. In a tar, `find` scans all of it per folder.
        entries = sorted(archive.dir_cache.items())
        sizes = {name: entry["size"] for name, entry in entries if entry["type"] == "file"}
        part.check_unpacked(sum(sizes.values()))
        if kind == "zip" and SPREADSHEET_MEMBERS & sizes.keys():
            yield part
        else:
            yield from self.chosen(part.name, sizes, member, depth)
