"""Tells which files of a folder or an archive are passed over, and names them."""

import re
from collections.abc import Iterable, Sequence

from recsys.words import count, listing

NAMED_FILES = 10
_SIDE_NAME = re.compile(
    r"(^|/)(read ?me|licen[sc]e|copying)(\.txt|\.html|\.rst)?$|\.(pdf|md)$"  # Documents.
    r"|(^|/)(\.DS_Store|Thumbs\.db|desktop\.ini|\._.+|~\$.+|\.~lock\..+)$"  # A desktop's own.
    r"|(^|/)(_SUCCESS|_(common_)?metadata|_(started|committed)_\d+)$|\.crc$"  # Spark's own.
    r"|(^|/)(__MACOSX|_temporary|_delta_log|\.ipynb_checkpoints|\.git)/|(^|/)\.git\w+$",
    re.IGNORECASE,
)
_LONE_VALUE = re.compile(rb"(\d{1,20}|\d{4}-\d\d-\d\d[T ][\d:.+Z]{5,25})\s{0,4}")
_PACKED = re.compile(r"(?i)(\.(zip|gz|bz2|xz|zst|tgz|tar))+$")


def has_side_name(path: str) -> bool:
    """Tells whether a file is a document, or one that a program keeps for itself."""
    return bool(_SIDE_NAME.search(path))


def is_lone_value(start: bytes) -> bool:
    """Tells from a file's first block whether it holds only a number or a time."""
    return bool(_LONE_VALUE.fullmatch(start))


def usual_among(names: Iterable[str], usual: Sequence[str]) -> list[str]:
    """Returns the names that match the first pattern that any of them matches."""
    bare = {name: _PACKED.sub("", name) for name in names}
    for pattern in usual:
        if found := [name for name in bare if re.search(pattern, f"/{bare[name]}", re.IGNORECASE)]:
            return found
    return []


def passed_over(names: Sequence[str], which: str) -> list[str]:
    """Returns a note that counts files that were left out and names the first, if there are any."""
    if not names:
        return []
    more = [f"{len(names) - NAMED_FILES:,} more"] if len(names) > NAMED_FILES else []
    named = listing([*names[:NAMED_FILES], *more])
    return [f"Passed over {count(len(names), 'file')} {which}: {named}."]
