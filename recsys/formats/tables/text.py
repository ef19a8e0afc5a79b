"""Bytes to UTF-8."""

import codecs
import io
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from recsys.errors import SonglabError
from recsys.formats import limits
from recsys.formats.answers import Answers
from recsys.formats.tables.unpack import BLOCK_BYTES, File, Part

ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Windows-1252",
    "cp1251": "Windows-1251",
    "cp932": "Shift JIS",
    "mac-roman": "Mac Roman",
}
"""Those that are recognised. Any other can be named."""
EVIDENCE_BYTES = 2**24


@dataclass(frozen=True)
class Text:
    part: Part
    encoding: str
    """That it came in."""
    has_quotes: bool
    notes: list[str] = field(default_factory=list)

    def lines(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(self.part.open(), "utf-8-sig", "replace", newline="")


def as_utf8(part: Part, answers: Answers) -> Text:
    evidence, has_quotes = _survey(part)
    found: str | None = answers.encoding or "utf-8"
    if evidence and not answers.encoding:
        import chardet

        known = list(ENCODINGS)
        found = chardet.detect(evidence, max_bytes=len(evidence), include_encodings=known)[
            "encoding"
        ]
    remedy = "If it is text, name its encoding."
    if not found:
        raise SonglabError(f"{part.name} is not text in a usual encoding.", remedy)
    try:
        name = codecs.lookup(found).name.removesuffix("-sig")
        if name == "utf-8":
            return Text(part, name, has_quotes)
        converted = part.made_into(_converted(part, name))
    except LookupError as error:
        raise SonglabError(f"There is no encoding '{found}'.") from error
    except UnicodeError as error:
        raise SonglabError(f"{part.name} is not text in {found}.", remedy) from error
    is_a_guess = not answers.encoding and name != "utf-16"
    notes = [f"Read {part.name} as {ENCODINGS[name]}."] if is_a_guess else []
    return Text(converted, name, has_quotes, notes)


def _survey(part: Part) -> tuple[bytes, bool]:
    """The stretches of a file that are not UTF-8, and whether it has any quote."""
    evidence, has_quotes = io.BytesIO(), False
    with part.open() as stream:
        while evidence.tell() < EVIDENCE_BYTES and (block := stream.read(limits.MAX_LINE_BYTES)):
            block += stream.readline(limits.MAX_LINE_BYTES)
            has_quotes = has_quotes or b'"' in block
            if b"\0" in block or not _is_utf8(block):
                evidence.write(block)
    return evidence.getvalue(), has_quotes or evidence.tell() >= EVIDENCE_BYTES


def _is_utf8(block: bytes) -> bool:
    with suppress(UnicodeError):
        return block.isascii() or bool(block.decode())
    return False


def _converted(part: Part, encoding: str) -> Iterator[bytes]:
    import ftfy.bad_codecs  # noqa: F401

    # Unlike Python's own, ftfy's Windows-1252 takes every byte, so that hidden UTF-8 survives.
    encoding = "sloppy-windows-1252" if encoding == "cp1252" else encoding
    with io.TextIOWrapper(part.open(), encoding, newline="") as text:
        yield from map(str.encode, iter(partial(text.read, BLOCK_BYTES), ""))


def text_of(file: File) -> str:
    """A small file, whole."""
    with as_utf8(Part(file.name, file.content, is_private=True), Answers()).lines() as lines:
        return lines.read()
