"""Which column is which."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from recsys.errors import SonglabError
from recsys.formats.grid import Grid

ROLES = ("user", "song", "artist", "title", "plays")
NONE = "none"
"""As a chosen column: there is no such column."""

# Per role, tiers of usual names. A name in an earlier tier beats any in a later one.
_USUAL = {
    "user": (
        "userid uid listenerid customerid memberid accountid profileid subscriberid usersha1",
        "user users username listener customer member account subscriber person userkey",
    ),
    "song": (
        "songid trackid itemid sid recordingid musicid contentid songkey trackkey",
        "isrc trackuri spotifytrackuri spotifyid",
    ),
    "artist": ("artistname artname artist artists band performer albumartist",),
    "title": ("title songtitle tracktitle songname trackname traname itemname",),
    "plays": (
        "plays playcount playcounts listencount listens count counts numplays nplays totalplays "
        "timesplayed streams streamcount scrobbles weight numberofplays playcnt cnt frequency",
    ),
    "rank": ("rank position",),
}
_ID_OR_TITLE = frozenset(["song", "songs", "track", "item"])
_TIME = re.compile(r"time|date|^u?ts$|(played|listened|created)(at|on)$|^day$|^when$")
_OTHER = re.compile(
    r"^$|^unnamed|^index|^rows?(id|no|number)?$|^id$|mbid|album|release|year|month|genre|duration|"
    r"length|^ms|ms$|seconds|country|device|platform|url|^age$|gender|^artistid$|session|^score$"
)
_NUMBER = re.compile(r"[-+]?\d[\d.,'\u2019\s]*(e[-+]?\d+)?", re.IGNORECASE)
_MOMENT = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}([T ,].*)?|1\d{9}(\d{3})?")
_MBID = re.compile(r"([0-9a-f]{8}-[0-9a-f-]{27})?", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """Where a table starts, and the column of each role."""

    first: int
    """The first row of data."""
    names: tuple[str, ...]
    """Of every column: its header, or its number from 1."""
    roles: Mapping[str, int] = field(default_factory=dict)
    has_header: bool = False
    titles_skipped: int = 0
    sample: Sequence[Sequence[str]] = ()
    """The first rows of data, padded to the full width."""

    def cells(self, column: int) -> list[str]:
        return [row[column] for row in self.sample]

    def all(self, column: int, pattern: re.Pattern[str]) -> bool:
        """Whether a column looks like the pattern. A few broken cells do not change its nature."""
        cells = self.cells(column)
        return 2 * sum(bool(pattern.fullmatch(cell)) for cell in cells) > len(cells)

    def with_roles(self, **roles: int) -> "Layout":
        return replace(self, roles=roles)


class UnclearColumnsError(SonglabError):
    """The file can be read in more than one way. `layout` holds the best guess."""

    def __init__(self, file: str, problem: str, layout: Layout) -> None:
        self.layout, self.problem = layout, f"{file}: {problem}."
        super().__init__(
            f"{self.problem} Its columns are: {', '.join(layout.names)}. Settle it with "
            f"--column ROLE=COLUMN, where ROLE is one of {', '.join(ROLES)} "
            f"(--column plays={NONE} if each row is one play)."
        )


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _candidates(role: str, names: Sequence[str]) -> list[int]:
    for tier in _USUAL[role]:
        if found := [i for i, name in enumerate(names) if _plain(name) in tier.split()]:
            return found
    return []


def _called(names: Sequence[str], *usual: str) -> list[int]:
    return [i for i, name in enumerate(names) if _plain(name) in usual]


def find_table(grid: Grid, chosen_names: Sequence[str] = ()) -> Layout:
    """Skip titles and empty rows, and find the header if there is one."""
    rows = [(number, row) for number, row in enumerate(grid.head) if any(row)]
    if not rows:
        raise SonglabError(f"{grid.name} is empty, or starts with {len(grid.head)} empty rows.")
    known = {name for tiers in _USUAL.values() for tier in tiers for name in tier.split()}
    known |= _ID_OR_TITLE | {"id", "name", "artistid", *map(_plain, chosen_names)}
    width = Counter(len(row) for _, row in rows[::-1]).most_common(1)[0][0]
    header = next(
        (
            at
            for at, (_, row) in enumerate(rows[:30])
            if len({_plain(cell) for cell in row} & known) >= min(2, width)
            and not any(_NUMBER.fullmatch(cell) for cell in row)
            and not grid.is_track_list
        ),
        None,
    )
    start = header
    if start is None:
        start = next((at for at, (_, row) in enumerate(rows) if not _is_title(row, width)), 0)
        if _heads_columns(rows[start][1], [row for _, row in rows[start + 1 :]], known):
            header = start
    labels = [] if header is None else rows[header][1]
    body = rows[start + (header is not None) :]
    if not body:
        raise SonglabError(f"{grid.name} is empty below its header.")
    width = len(labels) or width
    names = tuple(label or str(i + 1) for i, label in enumerate(labels or [""] * width))
    sample = [[*row, *[""] * width][:width] for _, row in body]
    return Layout(body[0][0], names, {}, header is not None, start, sample)


def _is_title(row: Sequence[str], width: int) -> bool:
    return sum(map(bool, row)) == 1 or (row[0].startswith("#") and len(row) != width)


def _heads_columns(row: Sequence[str], below: Sequence[Sequence[str]], known: set[str]) -> bool:
    """Whether a row of unfamiliar words is a header: one of them stands over numbers or times."""
    if not below or any(_NUMBER.fullmatch(cell) or re.search(r"\d", cell) for cell in row):
        return False
    return any(
        cell
        and all(len(r) > i and (_NUMBER.fullmatch(r[i]) or _MOMENT.fullmatch(r[i])) for r in below)
        for i, cell in enumerate(row)
    ) or any(_plain(cell) in known and _plain(cell).endswith("id") for cell in row)


def plays_layout(grid: Grid, chosen: Mapping[str, str], one_person: bool = False) -> Layout:
    """The layout of a file of plays. `chosen` maps roles to column names or numbers."""
    if grid.is_track_list:
        raise _names_given(grid)
    layout = find_table(grid, [name for name in chosen.values() if not name.isdecimal()])
    fixed = {role: _resolve(grid, layout, role, name) for role, name in chosen.items()}
    options = _by_header(layout.names) if layout.has_header else _by_position(layout)
    options = {
        role: free
        for role, columns in options.items()
        if role not in fixed and (free := [c for c in columns if c not in fixed.values()])
    }
    roles = {role: columns[0] for role, columns in options.items()}
    roles |= {role: column for role, column in fixed.items() if column is not None}
    layout = layout.with_roles(**roles)
    if len(set(roles.values())) < len(roles):
        raise UnclearColumnsError(grid.name, "one column cannot have two roles", layout)
    for role, columns in options.items():
        if len(columns) > 1:
            names = " or ".join(layout.names[column] for column in columns)
            raise UnclearColumnsError(grid.name, f"the {role} column could be {names}", layout)

    spare = [c for c in range(len(layout.names)) if c not in roles.values()]
    timed = [c for c in spare if _TIME.search(_plain(layout.names[c])) or layout.all(c, _MOMENT)]
    unknown = [c for c in spare if c not in timed and _is_unknown(layout, c)]
    if not roles.keys() & {"song", "artist", "title"}:
        raise UnclearColumnsError(grid.name, "it is not clear which column is the song", layout)
    if "user" not in roles and "user" not in fixed and not one_person:
        if roles.keys() & {"artist", "title"} and "plays" not in roles and not timed:
            raise _names_given(grid)
        if unknown or "song" in roles or _called(layout.names, "id"):
            raise UnclearColumnsError(grid.name, "it is not clear which column is the user", layout)
    if "plays" not in roles and "plays" not in fixed:
        for column in unknown:
            if layout.all(column, _NUMBER):
                problem = f"column {layout.names[column]} may or may not be the play count"
                raise UnclearColumnsError(grid.name, problem, layout)
    return layout


def _is_unknown(layout: Layout, column: int) -> bool:
    name = _plain(layout.names[column])
    return not layout.has_header or not (name.isdecimal() or _OTHER.search(name))


def _names_given(grid: Grid) -> SonglabError:
    return SonglabError(
        f"{grid.name} holds song names, not plays. Give it as the names file (--songs), "
        "beside a file of user, song and play count."
    )


def _resolve(grid: Grid, layout: Layout, role: str, name: str) -> int | None:
    if role not in ROLES:
        raise SonglabError(f"There is no column role '{role}'. Choose from: {', '.join(ROLES)}.")
    if found := [i for i, header in enumerate(layout.names) if header.lower() == name.lower()]:
        return found[0]
    if name.isdecimal() and 1 <= int(name) <= len(layout.names):
        return int(name) - 1
    if name.lower() == NONE:
        return None
    raise UnclearColumnsError(grid.name, f"there is no column {name}", layout)


def _by_header(names: Sequence[str]) -> dict[str, list[int]]:
    options = {role: _candidates(role, names) for role in ROLES}
    # Beside an artist, a column called "song" or "track" is a title; otherwise it is the id.
    either = _called(names, *_ID_OR_TITLE)
    if not options["title"] and (options["artist"] or options["song"]):
        options["title"] = either
    elif not options["song"]:
        options["song"] = either
    if not options["song"] and not options["title"]:  # The items are artists.
        options["song"] = _called(names, "artistid")
    return options


def _by_position(layout: Layout) -> dict[str, list[int]]:
    """The layouts that come without a header."""
    used = [c for c in range(len(layout.names)) if any(layout.cells(c))]
    width = len(layout.names)
    moments = [c for c in used[1:] if layout.all(c, _MOMENT)]
    numbers = [c for c in used if c not in moments and layout.all(c, _NUMBER)]
    if width >= 6 and 1 in moments and layout.all(2, _MBID) and layout.all(4, _MBID):
        return {"user": [0], "artist": [3], "title": [5], "mbid": [4]}  # Last.fm 1K
    if width >= 4 and layout.all(1, _MBID) and 3 in numbers and 2 not in numbers:
        return {"user": [0], "artist": [2], "plays": [3], "mbid": [1]}  # Last.fm 360K
    rest = [c for c in used if c not in moments or (c == used[1] and used[2:3] == numbers[-1:])]
    if len(rest) == 2 and (rest[1] not in numbers or rest[0] in numbers or moments):
        return {"user": [rest[0]], "song": [rest[1]]}
    if len(rest) >= 3 and rest[2] in numbers:
        return {"user": [rest[0]], "song": [rest[1]], "plays": [c for c in numbers if c >= rest[2]]}
    return {}


def names_layout(grid: Grid) -> Layout:
    """The layout of a file of song names."""
    layout = find_table(grid)
    names, width = layout.names, len(layout.names)
    if not layout.has_header:
        is_triplets = width == 3 and layout.all(2, _NUMBER)
        order = {4: "track song artist title", 3: "song artist title", 2: "song title"}
        if width in order and not is_triplets:
            return layout.with_roles(**{role: c for c, role in enumerate(order[width].split())})
    options = _by_header(names)
    options["song"] = _called(names, "songid") or options["song"] or _called(names, "id")
    if _called(names, "songid"):
        options["track"] = _called(names, "trackid")
    of_artists = "artist" in grid.name.lower() or _called(names, "pictureurl", "artistid")
    bare_name = "artist" if of_artists and not options["artist"] else "title"
    options[bare_name] = options[bare_name] or _called(names, "name")
    roles = {r: c[0] for r, c in options.items() if c and r not in ("user", "plays")}
    if "song" not in roles or not roles.keys() & {"artist", "title"}:
        raise SonglabError(
            f"{grid.name} does not look like song names. It needs a header that names "
            "a song id and an artist or a title, or the layout of unique_tracks.txt."
        )
    return layout.with_roles(**roles)


def lists_layout(grid: Grid) -> Layout:
    """The layout of ready-made lists: user, rank and song."""
    layout = find_table(grid)
    if not layout.has_header and len(layout.names) == 3:
        return layout.with_roles(user=0, rank=1, song=2)
    options = {
        "user": _candidates("user", layout.names),
        "rank": _candidates("rank", layout.names),
        "song": _candidates("song", layout.names) or _called(layout.names, *_ID_OR_TITLE),
    }
    if not all(options.values()):
        raise SonglabError(f"{grid.name} needs the columns user, rank and song.")
    return layout.with_roles(**{role: columns[0] for role, columns in options.items()})
