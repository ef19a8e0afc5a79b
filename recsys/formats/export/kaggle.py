"""Writes the Million Song Dataset Challenge's submission: a line of song numbers per user."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recsys.data.arrays import arrow, as_one_text, index, positions
from recsys.errors import SonglabError
from recsys.formats import folder
from recsys.formats.answers import Answers
from recsys.formats.tables.text import as_utf8
from recsys.formats.tables.unpack import parts_of

USERS, SONGS = "kaggle_users.txt", "kaggle_songs.txt"
LENGTH = 500


@dataclass(frozen=True)
class Submission:
    users: pd.Index
    """The users are in the order of the lines."""
    numbers: pa.Array
    """This has the challenge's number of each song of the data, as text."""

    @classmethod
    def beside(cls, plays: Path, songs: pd.Index) -> Self:
        users, numbered = _rows(plays, USERS, 1), _rows(plays, SONGS, 2)
        places = positions(songs, [song for song, _ in numbered])
        if places.min() < 0:
            raise SonglabError(f"{SONGS} has no number for the song '{songs[places.argmin()]}'.")
        return cls(index([user for (user,) in users]), arrow([n for _, n in numbered]).take(places))

    def write(self, blocks: Iterable[np.ndarray], stream: IO[bytes]) -> None:
        """Writes blocks that have a row of song indices per user, with -1 past a list's end."""
        for lists in blocks:
            ends = np.cumsum(np.append(0, np.count_nonzero(lists >= 0, axis=1)))
            lines = pa.LargeListArray.from_arrays(ends, self.numbers.take(lists[lists >= 0]))
            text = pc.binary_join(lines, pa.scalar(" ", self.numbers.type))
            stream.write(as_one_text(text, "\n") + b"\n")


def _rows(plays: Path, name: str, width: int) -> list[list[str]]:
    """Returns the rows of a file beside the plays, or in their folder or archive."""
    source = folder.find(name, plays if plays.is_dir() else plays.parent) or plays
    parts = parts_of(source, (f"/{re.escape(name)}$",), notes=[])
    part = next((own for own in parts if name in own.name), None)
    if part is None:
        raise SonglabError(f"A submission needs the challenge's {name} beside {plays.name}.")
    with as_utf8(part, Answers()).lines() as lines:
        rows = [line.split() for line in lines if line.strip()]
    if not rows or any(len(row) != width or not all(map(str.isdecimal, row[1:])) for row in rows):
        wanted = "a user's ID" if width == 1 else "a song's ID and its number"
        raise SonglabError(f"Each line of {name} should hold {wanted}.")
    return rows
