"""Reads the songs' names and details from a names file and the MSD's list of mismatches."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys.data.arrays import arrow, first_places, index, positions
from recsys.data.catalogue import DOUBTFUL, Catalogue
from recsys.data.interactions import Interactions
from recsys.dataset import Dataset
from recsys.errors import SonglabError
from recsys.formats.answers import Guidance
from recsys.formats.columns.cells import MISSING, batches_of
from recsys.formats.columns.reading import asking, columns_of, readings
from recsys.formats.roles import DETAILS, OF_NAMES
from recsys.formats.tables.opening import Source
from recsys.formats.tables.table import as_text
from recsys.formats.tables.text import text_of
from recsys.formats.tables.unpack import File

_MISMATCH = (
    r"^ERROR: <(?P<song>\S+) (?P<track>\S+)> (?P<artist>.*?)  -  (?P<title>.*?)"
    r"  !=  (?P<suspect_artist>.*?)  -(?P<suspect_title>.*)"
)

_SPACES = r"[\x00-\x1f\x{a0}\x{202f}]"

Name = tuple[str, str]


def tidy(names: pa.Array) -> pa.Array:
    """Empties missing names, and turns control characters and odd spaces into plain spaces."""
    names = pc.if_else(positions(names, MISSING) >= 0, "", names)
    names = pc.replace_substring(names, "\x19", "'")  # The MSD has it for an apostrophe.
    controls = pc.match_substring_regex(names, _SPACES)
    spaced = pc.replace_substring_regex(names.filter(controls), _SPACES, " ")
    return pc.utf8_trim_whitespace(pc.replace_with_mask(names, controls, spaced))


def cleaned(role: str, texts: pa.Array) -> pa.Array:
    """Returns a detail as the catalogue holds it. A year is four digits, or else unknown."""
    if role != "year":
        return tidy(texts)
    years = pc.extract_regex(texts, r"\b(?P<year>[12]\d{3})\b")
    return arrow(pc.struct_field(years, "year")).fill_null("")


@dataclass(frozen=True)
class Names:
    columns: dict[str, pa.Array]
    """By role, these are the song's ID, some of its details, and perhaps its tags and its track."""
    mismatches: pa.Table | None
    uses: list[tuple[str, str, str]]
    """Each is a file, a column and what that is taken for."""
    notes: list[str]

    def attach(self, data: Dataset) -> Dataset:
        """Names the songs. A song that is listed twice keeps its first name."""
        named = self._attach(data)
        skips = data.skips and self._attach(data.skips)
        columns, notes = (*data.columns, *self.uses), (*named.notes, *self.notes)
        return replace(named, skips=skips, columns=columns, notes=notes)

    def _attach[Data: Interactions](self, data: Data) -> Data:
        catalogue, notes = self.describe(data.catalogue)
        return replace(data, catalogue=catalogue, notes=(*data.notes, *notes))

    def describe(self, known: Catalogue) -> tuple[Catalogue, list[str]]:
        """Returns the catalogue with what this file says of its songs, and notes on that."""
        song_of_row = positions(self.columns["song"], known.songs)
        rows = np.flatnonzero(song_of_row >= 0)
        if not len(rows):
            note = (
                f"No song id in {self.uses[0][0]} is in this data: it has ids such as "
                f"'{self.columns['song'][0]}', and the data such as '{known.songs[0]}'."
            )
            return known, [note]
        first = np.append(rows, -1)[first_places(song_of_row[rows], len(known.songs))]
        listed = first >= 0
        taken = pa.array(first, mask=~listed)
        details = {role: self._take(role, taken) for role in DETAILS if role in self.columns}
        notes = []
        if repeats := len(rows) - listed.sum():
            notes.append(
                f"Songs listed more than once keep their first name ({repeats:,} passed over)."
            )

        if fixes := self._corrections(known, song_of_row):
            fixed = np.isin(np.arange(len(known.songs)), list(fixes))
            new_artists, new_titles = zip(*(fixes[song] for song in sorted(fixes)), strict=True)
            # A suspect name's album, year and genre are those of the wrong track.
            details = {role: pc.if_else(fixed, "", texts) for role, texts in details.items()}
            for role, texts in (("artist", new_artists), ("title", new_titles)):
                details[role] = pc.replace_with_mask(self._take(role, taken), fixed, arrow(texts))
            doubtful = sum(title.endswith(DOUBTFUL) for title in new_titles)
            notes.append(
                f"The mismatch list corrected {len(fixes) - doubtful:,} names "
                f"and marks {doubtful:,} as doubtful."
            )
        since = None if known.since is None else known.since.copy()
        catalogue = replace(known, since=since)
        for role, texts in details.items():
            new, old = cleaned(role, texts), arrow(getattr(catalogue, f"{role}s"))
            is_blank = pc.equal(new, "")
            catalogue = replace(catalogue, **{f"{role}s": index(pc.if_else(is_blank, old, new))})
            if since is not None:  # What a names file says has always been known.
                since[~np.asarray(is_blank), DETAILS.index(role)] = 0
        return catalogue, notes

    def _take(self, role: str, rows: pa.Array | np.ndarray) -> pa.Array:
        if role not in self.columns:
            return pa.nulls(len(rows), pa.large_string()).fill_null("")
        return pc.utf8_trim_whitespace(arrow(self.columns[role].take(rows))).fill_null("")

    def _corrections(self, known: Catalogue, song_of_row: np.ndarray) -> dict[int, Name]:
        """Replaces each suspect first name by the song's own, another track's or a marked one."""
        if not self.mismatches:
            return {}
        songs = positions(self.mismatches["song"], known.songs)
        lines = self.mismatches.filter(songs >= 0).to_pylist()
        own_names: dict[tuple[int, str | Name], Name] = {}
        for song, line in zip(songs[songs >= 0].tolist(), lines, strict=True):
            # Without a track id, a suspect name is known by its text.
            for key in (line["track"], (line["suspect_artist"], line["suspect_title"])):
                own_names.setdefault((song, key), (line["artist"], line["title"]))
        rows = np.flatnonzero(np.isin(song_of_row, songs[songs >= 0]))
        cells = [self._take(role, rows).to_pylist() for role in ("track", "artist", "title")]
        listed: dict[int, list[tuple[Name, Name | None]]] = {}
        for song, track, artist, title in zip(song_of_row[rows].tolist(), *cells, strict=True):
            own = own_names.get((song, track or (artist, title)))
            listed.setdefault(song, []).append(((artist, title), own))
        fixes = {}
        for song, names in listed.items():
            (artist, title), own = names[0]
            if own:
                trusted = [own] if all(own) else [name for name, doubt in names if not doubt]
                fixes[song] = trusted[0] if trusted else (artist, title + DOUBTFUL)
        return fixes


def read_names(source: Source, guidance: Guidance, mismatches: File | None = None) -> Names:
    roles = [role for role in OF_NAMES if role != "track" or mismatches]
    tables, notes, uses = [], list[str](), list[tuple[str, str, str]]()
    for reading in readings([source], "songs", guidance, notes):
        with asking(reading.preview):
            for cells in batches_of(reading.table, reading.layout, roles):
                tables.append(pa.table({role: as_text(own) for role, own in cells.columns.items()}))
        uses += columns_of([reading.preview])
        notes += reading.table.notes
    table = pa.concat_tables(tables, promote_options="default")
    columns = {role: table[role] for role in table.column_names}
    columns["song"] = pc.utf8_trim_whitespace(columns["song"])
    return Names(columns, _read_mismatches(mismatches) if mismatches else None, uses, notes)


def _read_mismatches(file: File) -> pa.Table:
    lines = pc.utf8_trim_whitespace(arrow(text_of(file).replace("\r", "").split("\n")))
    found = pc.extract_regex(lines, _MISMATCH)
    if (broken := pc.index(pc.and_(found.is_null(), pc.not_equal(lines, "")), True).as_py()) >= 0:
        raise SonglabError(f"{file.name}, line {broken + 1} is not a line of the mismatch list.")
    parts = found.drop_null().flatten()
    return pa.table([pc.utf8_trim_whitespace(part) for part in parts], found.type.names)
