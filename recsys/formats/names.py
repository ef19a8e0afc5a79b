"""Artists and titles, from a names file and the MSD's list of mismatches."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys.data.arrays import arrow, first_places, index, positions
from recsys.data.catalogue import DOUBTFUL
from recsys.data.dataset import Dataset
from recsys.errors import SonglabError
from recsys.formats.columns import names_layout
from recsys.formats.delimited import as_utf8
from recsys.formats.grid import Source, open_grid
from recsys.formats.unpack import File

USUAL_FILES = r"^(unique_tracks\.txt|artists\.dat|song_data\.csv)$"
_MISMATCH = (
    r"^ERROR: <(?P<song>\S+) (?P<track>\S+)> (?P<artist>.*?)  -  (?P<title>.*?)"
    r"  !=  (?P<suspect_artist>.*?)  -(?P<suspect_title>.*)"
)

Name = tuple[str, str]


def tidy(names: pa.Array) -> pa.Array:
    """The MSD has U+0019 for an apostrophe. Other control characters become spaces."""
    names = pc.replace_substring(names, "\x19", "'")
    controls = pc.match_substring_regex(names, r"[\x00-\x1f]")
    spaced = pc.replace_substring_regex(names.filter(controls), r"[\x00-\x1f]", " ")
    return pc.utf8_trim_whitespace(pc.replace_with_mask(names, controls, spaced))


@dataclass(frozen=True)
class Mismatch:
    """A track that was matched to the wrong song."""

    track: str
    own: Name
    suspect: Name


@dataclass(frozen=True)
class Names:
    file: str
    columns: dict[str, pa.Array]
    """By role: song, and some of artist, title and track."""
    mismatches: pa.Table | None

    def attach(self, data: Dataset) -> Dataset:
        """Name the songs. A song that is listed twice keeps its first name."""
        song_of_row = positions(self.columns["song"], data.songs)
        rows = np.flatnonzero(song_of_row >= 0)
        if not len(rows):
            note = (
                f"No song id in {self.file} is in this data: it has ids such as "
                f"'{self.columns['song'][0]}', and the data such as '{data.songs[0]}'."
            )
            return replace(data, notes=(*data.notes, note))
        first = np.append(rows, -1)[first_places(song_of_row[rows], len(data.songs))]
        listed = first >= 0
        taken = pa.array(first, mask=~listed)
        artists, titles = self._take("artist", taken), self._take("title", taken)
        notes = []
        if repeats := len(rows) - listed.sum():
            notes.append(
                f"Songs listed more than once keep their first name ({repeats:,} passed over)."
            )

        if fixes := self._corrections(data, song_of_row):
            fixed = np.isin(np.arange(len(data.songs)), list(fixes))
            new_artists, new_titles = zip(*(fixes[song] for song in sorted(fixes)), strict=True)
            artists = pc.replace_with_mask(artists, fixed, arrow(new_artists))
            titles = pc.replace_with_mask(titles, fixed, arrow(new_titles))
            doubtful = sum(title.endswith(DOUBTFUL) for title in new_titles)
            notes.append(
                f"The mismatch list corrected {len(fixes) - doubtful:,} names "
                f"and marks {doubtful:,} as doubtful."
            )
        catalogue = replace(
            data.catalogue,
            artists=index(pc.if_else(pc.equal(artists, ""), arrow(data.artists), tidy(artists))),
            titles=index(pc.if_else(pc.equal(titles, ""), arrow(data.titles), tidy(titles))),
        )
        return replace(data, catalogue=catalogue, notes=(*data.notes, *notes))

    def _take(self, role: str, rows: pa.Array | np.ndarray) -> pa.Array:
        if role not in self.columns:
            return pa.nulls(len(rows), pa.large_string()).fill_null("")
        return pc.utf8_trim_whitespace(arrow(self.columns[role].take(rows))).fill_null("")

    def _corrections(self, data: Dataset, song_of_row: np.ndarray) -> dict[int, Name]:
        """For songs whose first name is suspect: their own, another track's, or a marked one."""
        if not self.mismatches:
            return {}
        songs = positions(self.mismatches["song"], data.songs)
        lines = self.mismatches.filter(songs >= 0).to_pylist()
        flagged: dict[int, list[Mismatch]] = {}
        for song, line in zip(songs[songs >= 0].tolist(), lines, strict=True):
            own = (line["artist"], line["title"])
            suspect = (line["suspect_artist"], line["suspect_title"])
            flagged.setdefault(song, []).append(Mismatch(line["track"], own, suspect))
        rows = np.flatnonzero(np.isin(song_of_row, list(flagged)))
        cells = [self._take(role, rows).to_pylist() for role in ("track", "artist", "title")]
        listed: dict[int, list[tuple[Name, Mismatch | None]]] = {}
        for song, track, artist, title in zip(song_of_row[rows].tolist(), *cells, strict=True):
            # Without a track id, a suspect name is known by its text.
            about = (
                m
                for m in flagged[song]
                if (m.track == track if track else m.suspect == (artist, title))
            )
            listed.setdefault(song, []).append(((artist, title), next(about, None)))
        fixes = {}
        for song, names in listed.items():
            (artist, title), mismatch = names[0]
            if mismatch:
                trusted = [mismatch.own] if all(mismatch.own) else []
                trusted += [name for name, doubt in names if not doubt]
                fixes[song] = trusted[0] if trusted else (artist, title + DOUBTFUL)
        return fixes


def read_names(source: Source, mismatches: File | None = None) -> Names:
    grid = open_grid(source, USUAL_FILES)
    layout = names_layout(grid)
    roles = {r: c for r, c in layout.roles.items() if r != "track" or mismatches}
    cells = grid.columns(layout.first, len(layout.names), list(roles.values()), coded=False)
    columns = dict(zip(roles, cells, strict=True))
    columns["song"] = pc.utf8_trim_whitespace(columns["song"])
    return Names(grid.name, columns, _read_mismatches(mismatches) if mismatches else None)


def _read_mismatches(file: File) -> pa.Table:
    lines = pc.utf8_trim_whitespace(arrow(as_utf8(file.name, file.content).splitlines()))
    found = pc.extract_regex(lines, _MISMATCH)
    if (broken := pc.index(pc.and_(found.is_null(), pc.not_equal(lines, "")), True).as_py()) >= 0:
        raise SonglabError(f"{file.name}, line {broken + 1} is not a line of the mismatch list.")
    parts = found.drop_null().flatten()
    return pa.table([pc.utf8_trim_whitespace(part) for part in parts], found.type.names)
