"""Which column is which, in files of plays, names, lists and sets of songs."""

import re
from collections.abc import Sequence
from dataclasses import replace
from statistics import median

from recsys.errors import SonglabError, expect_among
from recsys.formats.answers import Answers
from recsys.formats.columns.feedback import USUAL_EVENTS
from recsys.formats.layouts import known_roles
from recsys.formats.roles import (
    ID_OR_TITLE,
    KNOWN,
    LENGTHS,
    OF_LISTS,
    OF_NAMES,
    OF_PLAYS,
    OF_SETS,
    ROLES,
    SCORES,
    called,
    candidates,
    plain,
)
from recsys.formats.tables.header import MOMENT, NUMBER, Layout, QuestionError, find_table
from recsys.formats.tables.table import Table

NONE = "none"
"""As a chosen column: there is no such column."""
LEAST_MILLISECONDS = 5000
"""A column of lengths whose median is this large is not in seconds."""
LEAST_SECONDS = 15
"""Nor is one whose largest value is below this."""

Options = dict[str, list[int]]
"""Per role, the columns that could have it."""

_TIME = re.compile(r"time|date|^u?ts$|(played|listened|created)(at|on)$|^day$|^when$")
_NOT_OF_A_PLAY = re.compile(r"last|first|release|birth|sign|join|regist|updat|added|export|id$")
_LENGTH = re.compile(
    r"(play|played|listen|listened|listening)?(duration|length|time|)(in)?"
    r"(?P<unit>ms|millis|milliseconds|s|secs?|seconds|)"
)
_OTHER = re.compile(
    r"^$|^unnamed|^index|^rows?(id|no|number)?$|^id$|mbid|album|release|year|month|genre|duration|"
    r"length|^ms|ms$|seconds|country|device|platform|url|^age$|gender|^artistid$|session|^score$|"
    r"^(is|has)|^(liked|shuffle|offline|hour|(event|play)id)$"
)
_CLOCK = re.compile(r"\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[ap]m)?", re.IGNORECASE)
_FRACTION = re.compile(r"[-+]?(\d*[.,]\d*[1-9]\d*|[\d.]+e-\d+)", re.IGNORECASE)
_MINUTES_AND_SECONDS = re.compile(r"\d+:\d\d(:\d\d)?")


def plays_layout(table: Table, answers: Answers, one_person: bool = False) -> Layout:
    """With `one_person`, the file needs no user column."""
    if table.is_track_list:
        raise _names_given(table)
    layout = find_table(table, answers, KNOWN)
    if known := known_roles(table, layout):
        options = {role: [column] for role, column in known.items()}
        return _settled(table, layout, options, answers, OF_PLAYS)
    options = _plays_by_header(layout) if layout.has_header else _plays_by_position(layout)
    if any(answers.columns.get(role, NONE).lower() != NONE for role in LENGTHS):
        options = {role: columns for role, columns in options.items() if role not in LENGTHS}
    layout = _settled(table, layout, options, answers, OF_PLAYS)
    roles, names = layout.roles, layout.names
    spare = [column for column in range(len(names)) if column not in roles.values()]
    timed = [c for c in spare if _TIME.search(plain(names[c])) or layout.mostly(c, MOMENT)]
    unknown = [column for column in spare if column not in timed and _is_unknown(layout, column)]
    if not roles.keys() & {"song", "artist", "title"}:
        raise _unclear(table, "it is not clear which column is the song", layout, answers)
    if "user" not in roles and "user" not in answers.columns and not one_person:
        if roles.keys() & {"artist", "title"} and not (roles.keys() & {"plays", "time"} or timed):
            raise _names_given(table)
        if unknown or "song" in roles or called(names, "id"):
            raise _unclear(table, "it is not clear which column is the user", layout, answers)
    is_log = roles.keys() & {*LENGTHS, "event", "skipped"}
    if "plays" not in roles and "plays" not in answers.columns and not is_log:
        for column in unknown:
            if layout.mostly(column, NUMBER):
                problem = f"column {names[column]} may or may not be the play count"
                raise _unclear(table, problem, layout, answers)
    if "percent" in roles and "track_seconds" not in roles:
        problem = f"{names[roles['percent']]} needs the song's length in seconds beside it"
        raise _unclear(table, problem, layout, answers)
    return layout


def _settled(
    table: Table, layout: Layout, options: Options, answers: Answers, allowed: Sequence[str]
) -> Layout:
    """The user's choices, and for the other roles the only column left that could have them."""
    fixed = {}
    for role, name in answers.columns.items():
        expect_among(role, allowed, "column role")
        fixed[role] = _resolve(table, layout, name, answers)
    free = {
        role: [column for column in columns if column not in fixed.values()]
        for role, columns in options.items()
        if role in allowed and role not in fixed
    }
    roles = {role: columns[0] for role, columns in free.items() if columns}
    roles |= {role: column for role, column in fixed.items() if column is not None}
    layout = replace(layout, roles=roles)
    if len(set(roles.values())) < len(roles):
        raise _unclear(table, "one column cannot have two roles", layout, answers)
    for role, columns in free.items():
        if len(columns) > 1:
            names = " or ".join(layout.names[column] for column in columns)
            raise _unclear(table, f"the {ROLES[role].label} could be {names}", layout, answers)
    return layout


def _resolve(table: Table, layout: Layout, name: str, answers: Answers) -> int | None:
    if found := [at for at, header in enumerate(layout.names) if header.lower() == name.lower()]:
        return found[0]
    if name.isdecimal() and 1 <= int(name[:9]) <= len(layout.names):
        return int(name) - 1
    if name.lower() == NONE:
        return None
    raise _unclear(table, f"there is no column {name}", layout, answers)


def _unclear(
    table: Table, problem: str, layout: Layout, answers: Answers, answer: str = ""
) -> QuestionError:
    """Asks about the columns. `answer` shows how to reply, if only one role is open."""
    how = answers.flag("columns", answer or "ROLE=COLUMN")
    if not answer:
        how += (
            ", where ROLE is such as user, song, artist, title, plays or time, "
            f"and COLUMN may be {NONE}"
        )
    remedy = f"Its columns are: {', '.join(layout.names)}. Settle it with {how}."
    if not layout.has_header:
        remedy += f" If its first row is a header, say {answers.flag('header', 'yes')}."
    return QuestionError(f"{table.name}: {problem}.", remedy, layout)


def _is_unknown(layout: Layout, column: int) -> bool:
    name = plain(layout.names[column])
    return not layout.has_header or not (name.isdecimal() or _OTHER.search(name))


def _names_given(table: Table) -> SonglabError:
    return SonglabError(
        f"{table.name} holds song names, not plays.",
        "Give it as the names file (--songs), beside a file of user, song and play count.",
    )


def _by_header(names: Sequence[str]) -> Options:
    options = {role: candidates(role, names) for role in ROLES}
    # Beside an artist, a column called "song" or "track" is a title; otherwise it is the id.
    either = called(names, *ID_OR_TITLE)
    if not options["title"] and (options["artist"] or options["song"]):
        options["title"] = either
    elif not options["song"]:
        options["song"] = either
    if not options["song"] and not options["title"]:  # The items are artists.
        options["song"] = called(names, "artistid")
    # Details are not worth a question.
    return options | {role: options[role][:1] for role in ("album", "year", "genre")}


def _plays_by_header(layout: Layout) -> Options:
    options, names = _by_header(layout.names), layout.names
    filled = [column for column in range(len(names)) if any(layout.cells(column))]
    clocks = [c for c in called(names, "time", "timeofday", "clock") if layout.mostly(c, _CLOCK)]
    taken = {column for columns in options.values() for column in columns}
    options["time"] = [c for c in options["time"] if c in filled and c not in clocks][:1] or [
        column
        for column in filled
        if column not in taken and layout.mostly(column, MOMENT)
        if not _NOT_OF_A_PLAY.search(plain(names[column])) and _is_unknown(layout, column)
    ]
    if options["time"] and ":" not in "".join(layout.cells(options["time"][0])):
        options["clock"] = clocks[:1]
    if called(names, "month", "day") and not called(names, "releaseyear"):
        options["year"] = []  # That of the play.
    for column in called(names, "type", "kind", "activity", "feedback"):
        if set(map(plain, layout.cells(column))) & USUAL_EVENTS.keys():
            options["event"] = options["event"] or [column]
    if not options["track_seconds"]:
        options["percent"] = []
    if not options["percent"]:
        options["track_seconds"] = []
    if options["plays"]:  # A row of many plays has a total or a mean, which marks none as a skip.
        return options | {role: [] for role in (*LENGTHS, "track_seconds", "skipped")}
    if known := [role for role in LENGTHS if options[role]]:
        return options | {role: [] for role in known[1:]}
    taken |= {*options["time"], *clocks}
    return options | _length_by_content(layout, options, [c for c in filled if c not in taken])


def _length_by_content(layout: Layout, options: Options, free: Sequence[int]) -> Options:
    """For a heading such as "duration", which names no unit and may be the song's own length.

    To take a song's length for a play's does no harm, unless that overrules a mark of a skip.
    """
    songs = options["song"] or options["title"]
    for column in free:
        if (
            not songs
            or not (match := _LENGTH.fullmatch(plain(layout.names[column])))
            or not match[0]
        ):
            continue
        cells = layout.cells(column)
        varies = len(set(zip(layout.cells(songs[0]), cells, strict=True))) > len(
            set(layout.cells(songs[0]))
        )
        is_of_play = varies or match[1] is not None
        if not is_of_play and (options["event"] or options["skipped"]):
            continue
        if layout.mostly(column, _MINUTES_AND_SECONDS):
            return {"seconds": [column]}
        if layout.mostly(column, NUMBER):
            wholes = [int(found[0]) for cell in cells if (found := re.match(r"\d{1,12}", cell))]
            if match["unit"].startswith("m") or (
                not match["unit"] and median(wholes or [0]) >= LEAST_MILLISECONDS
            ):
                return {"milliseconds": [column]}
            if match["unit"] or max(wholes, default=0) >= LEAST_SECONDS:
                return {"seconds": [column]}
    return {}


def _plays_by_position(layout: Layout) -> Options:
    """The layouts that come without a header."""
    width = len(layout.names)
    used = [column for column in range(width) if any(layout.cells(column))]
    moments = [column for column in used[1:] if layout.mostly(column, MOMENT)]
    numbers = [c for c in used if c not in moments and layout.mostly(c, NUMBER)]
    if moments[:1] == used[1:2] and used[2:3] == numbers[-1:]:  # A song id that looks like a time.
        moments = moments[1:]
    rest = [column for column in used if column not in moments]
    if len(rest) == 2 and (rest[1] not in numbers or rest[0] in numbers or moments):
        return {"user": [rest[0]], "song": [rest[1]], "time": moments[:1]}
    if len(rest) >= 3 and rest[2] in numbers:
        counts = [column for column in numbers if column >= rest[2]]
        return {"user": [rest[0]], "song": [rest[1]], "plays": counts, "time": moments[:1]}
    return {}


def names_layout(table: Table, answers: Answers) -> Layout:
    layout = find_table(table, answers, KNOWN)
    options = (
        _names_by_header(table, layout.names)
        if layout.has_header
        else _names_by_position(table, layout)
    )
    layout = _settled(table, layout, options, answers, OF_NAMES)
    if "song" not in layout.roles or len(layout.roles.keys() - {"song", "track"}) == 0:
        problem = "it does not look like song names, which need a song id and an artist or a title"
        raise _unclear(table, problem, layout, answers)
    return layout


def _names_by_header(table: Table, names: Sequence[str]) -> Options:
    options = _by_header(names)
    options["song"] = called(names, "songid") or options["song"] or called(names, "id", "code")
    if called(names, "songid"):
        options["track"] = called(names, "trackid")
    of_artists = "artist" in table.name.lower() or called(names, "pictureurl", "artistid")
    bare_name = "artist" if of_artists and not options["artist"] else "title"
    options[bare_name] = options[bare_name] or called(names, "name")
    return {role: columns[:1] for role, columns in options.items()}


def _names_by_position(table: Table, layout: Layout) -> Options:
    orders = {4: "track song artist title", 3: "song artist title", 2: "song title"}
    width = len(layout.names)
    if width not in orders or (width == 3 and layout.mostly(2, NUMBER)):  # The latter are plays.
        return {}
    options = {role: [column] for column, role in enumerate(orders[width].split())}
    if width > 2 and not table.is_track_list:
        artists, titles = (len(set(layout.cells(column))) for column in (width - 2, width - 1))
        if titles < artists:  # It is artists that repeat.
            options["artist"] = [width - 2, width - 1]
            del options["title"]
    return options


def lists_layout(table: Table, answers: Answers) -> Layout:
    """A rank orders the lists if there is one, unless the user has named only a score."""
    layout = find_table(table, answers, {*KNOWN, *SCORES})
    options = _lists_by_header(layout.names) if layout.has_header else _lists_by_position(layout)
    named = {role for role, column in answers.columns.items() if column.lower() != NONE}
    if "score" in named:
        options["rank"] = []
    elif "rank" in named or (options.get("rank") and "rank" not in answers.columns):
        options["score"] = []
    layout = _settled(table, layout, options, answers, OF_LISTS)
    roles = dict(layout.roles)
    if not ({"user", "song"} <= roles.keys() and roles.keys() & {"rank", "score"}):
        problem = "it needs the columns user, rank and song, or a score in place of the rank"
        raise _unclear(table, problem, layout, answers)
    if "rank" in roles:
        roles.pop("score", None)
    return replace(layout, roles=roles)


def _lists_by_header(names: Sequence[str]) -> Options:
    options = {role: candidates(role, names)[:1] for role in OF_LISTS}
    options["song"] = options["song"] or called(names, *ID_OR_TITLE)[:1]
    return options | {"score": called(names, *SCORES), "cut": called(names, "cut")}


def _lists_by_position(layout: Layout) -> Options:
    """Three columns are user, rank and song, unless the last could well be a score."""
    if len(layout.names) != 3:
        return {}
    if layout.mostly(2, _FRACTION) or (layout.mostly(2, NUMBER) and not layout.mostly(1, NUMBER)):
        return {"user": [0], "song": [1]}
    return {"user": [0], "rank": [1], "song": [2]}


def listeners_layout(table: Table, answers: Answers) -> Layout:
    """Finds the listeners' IDs by their heading alone. All other columns are about them."""
    layout = find_table(table, answers, KNOWN)
    named, first_row = answers.columns.get("user", "").lower(), layout.sample[0]
    is_named = any(cell.lower() == named for cell in first_row if cell and not cell.isdecimal())
    if not (layout.has_header or answers.header) and (is_named or candidates("user", first_row)):
        layout = find_table(table, replace(answers, header="yes"), KNOWN)
    layout = _settled(table, layout, {"user": candidates("user", layout.names)}, answers, ["user"])
    if "user" not in layout.roles:
        problem = "it is not clear which column is the listener's ID"
        raise _unclear(table, problem, layout, answers, "user=COLUMN")
    if len(layout.names) == 1:
        raise SonglabError(f"{table.name} has no column besides the listener's ID.")
    return layout


def set_layout(table: Table, answers: Answers) -> Layout:
    """A lone column has a header only if that is a usual heading. Any other cell is an ID."""
    layout = find_table(table, answers, KNOWN)
    if len(layout.names) == 1 and plain(layout.names[0]) not in KNOWN and not answers.header:
        layout = find_table(table, replace(answers, header="no"), KNOWN)
    options = _by_header(layout.names)
    options["song"] = (
        called(layout.names, "songid") or options["song"] or called(layout.names, "id")
    )
    if len(layout.names) == 1 and not layout.has_header:
        options = {"song": [0]}
    layout = _settled(table, layout, options, answers, OF_SETS)
    if not layout.roles.keys() & {"song", "artist"}:
        raise _unclear(table, "it needs a column of song IDs, or one of artists", layout, answers)
    return layout
