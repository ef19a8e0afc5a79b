"""Turns a file's bytes into UTF-8."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

from recsys.errors import SonglabError
from recsys.formats import limits
from recsys.formats.answers import Answers
from recsys.formats.questions import Question, QuestionError, Reply
from recsys.formats.tables.unpack import BLOCK_BYTES, File, Part
from recsys.words import listing

ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "utf-16-le": "UTF-16 LE",
    "utf-16-be": "UTF-16 BE",
    "cp1252": "Windows-1252",
    "cp1250": "Windows-1250",
    "cp1251": "Windows-1251",
    "cp1253": "Windows-1253",
    "cp1254": "Windows-1254",
    "cp932": "Shift JIS",
    "euc_jis_2004": "EUC-JP",
    "gb18030": "GB18030",
    "cp949": "Windows-949",
    "cp850": "DOS 850",
    "mac-roman": "Mac Roman",
}
"""These encodings are recognised. Any other can be named."""
MAY_HIDE_UTF8 = ("cp1252", "cp1250", "cp1254", "cp850", "mac-roman")
"""One stray byte makes a UTF-8 file look like these, so their lines are mended."""
EVIDENCE_BYTES = 2**20
SHOWN_NAMES = 3
BEFORE_NAMES = " It has names such as "
"""What follows these words in a note is from the file, and may be a listener's ID."""


@dataclass(frozen=True)
class Text:
    """A text is a file in UTF-8, with the encoding that it came in."""

    part: Part
    encoding: str
    has_quotes: bool
    notes: list[str] = field(default_factory=list)

    def lines(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(self.part.open(), "utf-8-sig", newline="")


def as_utf8(part: Part, answers: Answers) -> Text:
    """Converts a file from the encoding that was named for it, or else from the likeliest."""
    evidence, has_quotes = _survey(part)
    likely = _detected(evidence) if evidence else "utf-8"
    try:
        encoding = codecs.lookup(answers.encoding or likely).name.removesuffix("-sig")
        if encoding == "utf-16" and likely != "utf-16":  # Python's own needs a byte order mark.
            encoding = "utf-16-be" if likely == "utf-16-be" else "utf-16-le"
        if evidence or encoding != "utf-8":
            part = part.made_into(_converted(part, encoding))
    except (LookupError, UnicodeError) as error:
        if answers.encoding and isinstance(error, LookupError):
            raise SonglabError(f"There is no encoding '{answers.encoding}'.") from error
        problem = f"It is not text in {answers.encoding or 'a usual encoding'}."
        reply = Reply("encoding", likely if answers.encoding and likely else "latin-1")
        raise QuestionError(part.name, answers.target, [Question(problem, [reply])]) from error
    text = Text(part, encoding, has_quotes)
    if not encoding.startswith("utf"):
        text.notes.append(_note(text))
    return text


def _survey(part: Part) -> tuple[bytes, bool]:
    """Returns the lines of a file that show it is not UTF-8, and whether it may have a quote."""
    evidence, has_quotes = io.BytesIO(), False
    with part.open() as stream:
        while evidence.tell() < EVIDENCE_BYTES and (block := stream.read(limits.MAX_LINE_BYTES)):
            block += stream.readline(limits.MAX_LINE_BYTES)
            has_quotes = has_quotes or b'"' in block
            if b"\0" in block:
                evidence.write(block)
            elif not _is_utf8(block):
                evidence.writelines(own for own in block.splitlines(True) if not own.isascii())
    return evidence.getvalue(), has_quotes or evidence.tell() >= EVIDENCE_BYTES


def _is_utf8(block: bytes) -> bool:
    with suppress(UnicodeError):
        return block.isascii() or bool(block.decode())
    return False


def _detected(evidence: bytes) -> str:
    """Returns the likeliest encoding, or nothing if the bytes are no text."""
    import chardet

    found = chardet.detect(
        evidence, max_bytes=len(evidence), include_encodings=ENCODINGS, compat_names=False
    )
    return found["encoding"] or ""


def _converted(part: Part, encoding: str) -> Iterator[bytes]:
    import ftfy.bad_codecs

    # Unlike Python's own, ftfy's Windows-1252 takes every byte, so that hidden UTF-8 survives.
    codec = "sloppy-windows-1252" if encoding == "cp1252" else encoding
    with io.TextIOWrapper(part.open(), codec, newline="") as text:
        for lines in iter(partial(text.readlines, BLOCK_BYTES), []):
            if encoding in MAY_HIDE_UTF8:
                lines = [own if own.isascii() else ftfy.fix_encoding(own) for own in lines]
            yield "".join(lines).encode()


def _note(text: Text) -> str:
    """Names the encoding, with a few cells by which a reader can tell whether it is right."""
    with text.lines() as lines:
        telling = "".join(islice((line for line in lines if not line.isascii()), SHOWN_NAMES))
    cells = re.split(r'[\t\r\n,;|"]|<SEP>', telling)
    names = list(dict.fromkeys(f"'{cell.strip():.40}'" for cell in cells if not cell.isascii()))
    note = f"Read {text.part.name} as {ENCODINGS.get(text.encoding, text.encoding)}."
    return f"{note}{BEFORE_NAMES}{listing(names[:SHOWN_NAMES])}." if names else note


def text_of(file: File) -> str:
    """Returns the whole text of a small file."""
    with as_utf8(Part(file.name, file.content, is_private=True), Answers()).lines() as lines:
        return lines.read()
