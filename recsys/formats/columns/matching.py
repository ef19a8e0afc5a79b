"""Finds out which column is which, in files of plays, names, lists, listeners and sets of songs."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from statistics import median

from recsys.errors import SonglabError
from recsys.formats.answers import Answers
from recsys.formats.columns.choice import Choice, choose
from recsys.formats.columns.column import Column, Odds
from recsys.formats.columns.feedback import event_questions
from recsys.formats.columns.times import LEAST_DATE, clock_of
from recsys.formats.layouts import known_roles
from recsys.formats.questions import QuestionError
from recsys.formats.roles import (
    KNOWN,
    LENGTHS,
    OF_LISTS,
    OF_NAMES,
    OF_PLAYS,
    OF_SETS,
    PLAYLISTS,
    ROLES,
    plain,
)
from recsys.formats.tables.header import Layout, find_table
from recsys.formats.tables.table import Table

LEAST_MILLISECONDS = 5000
"""Lengths whose median is this large are probably not in seconds."""
UNITS = {"milliseconds": "ms msec millis milliseconds", "minutes": "min mins minutes"}


def plays_layout(table: Table, answers: Answers, one_person: bool = False) -> Layout:
    """Finds the columns of a file of plays. With `one_person`, it needs no user column."""
    if table.is_track_list:
        raise _names_given(table)
    layout = find_table(table, answers, KNOWN)
    if known := known_roles(table, layout):
        return settled(table, layout, answers, OF_PLAYS, lambda choice: choice.place(known))
    return settled(table, layout, answers, OF_PLAYS, partial(_plays, table, one_person))


def settled(
    table: Table,
    layout: Layout,
    answers: Answers,
    allowed: Sequence[str],
    rules: Callable[[Choice], None],
) -> Layout:
    """Returns the layout with its roles, or raises all the questions that its first rows show."""
    layout, questions = choose(layout, answers, allowed, rules)
    questions += event_questions(_events_in(layout), answers)
    if not questions:
        return layout
    try:
        if "time" in layout.roles:
            clock_of(table, layout, answers)
    except QuestionError as error:
        questions += error.questions
    raise QuestionError(table.name, answers.target, questions, layout=layout)


def _events_in(layout: Layout) -> list[str]:
    """Returns the event types of the first rows that have a song and are no repeated header."""
    if (event := layout.roles.get("event")) is None:
        return []
    songs = [place for role, place in layout.roles.items() if role in OF_SETS]
    rows = [row for row in layout.sample if any(row[place] for place in songs)]
    return [row[event] for row in rows if row[event] != layout.names[event]]


def _names_given(table: Table) -> SonglabError:
    remedy = "Give it as the names file ({}), beside a file of user, song and play count."
    problem = f"{table.name} holds song names, not plays."
    return SonglabError(problem, remedy.format("songs="), remedy.format("--songs"))


def _plays(table: Table, one_person: bool, choice: Choice) -> None:
    if not choice.layout.has_header:
        _plays_by_position(choice)
    elif choice.columns[0].heading == "1":  # The index that pandas writes has no heading.
        choice.columns[0] = replace(choice.columns[0], heading="index")
    if choice.called("month day"):  # Then the year is that of the play.
        choice.take("year", "releaseyear")
        choice.decide("year", None)
    for role in ("user", "plays", "event", "disliked", "album", "year", "genre"):
        choice.take(role)
    _take_songs(choice)
    _times(choice)
    choice.take("event", ROLES["event"].vague, kinds=["event"])
    choice.consider("event")
    if not one_person:
        _playlists(choice)
        _users(table, choice)
    _songs(table, choice)
    is_bare = not choice.layout.has_header and len(choice.columns) <= 4  # Its fourth is a count.
    is_log = choice.has("time", "event") and not is_bare
    choice.consider("plays", likely=Odds.HIGH if is_log else Odds.EVEN)
    if not choice.has("plays"):  # A row of many plays has a total or a mean, which marks no skip.
        choice.take("skipped")
        choice.consider("skipped")
        _lengths(choice)
    if choice.has("percent"):
        choice.take("track_seconds")
        choice.require("track_seconds")
        _expect(table, choice.has("track_seconds"), "the song's length beside the percent played")


def _plays_by_position(choice: Choice) -> None:
    """Knows a user and a song without a header, alone or with either a count or a time."""
    used = [column for column in choice.columns if column.values]
    order = ""
    if len(used) == 2 and (used[0].holds("number") or not used[1].holds("number", "date")):
        order = "user song"
    elif len(used) == 3 and used[1].holds("date") and not used[2].is_small:
        order = "user time song"
    elif len(used) == 3 and used[2].holds("date"):
        order = "user song time"
    elif len(used) == 3 and used[2].holds("number"):
        order = "user song plays"
    choice.place({role: own.place for role, own in zip(order.split(), used, strict=False)})


def _take_songs(choice: Choice) -> None:
    """Takes a heading such as "song" for a title beside an artist or an ID, and else for the ID."""
    for role in ("song", "artist", "title"):
        choice.take(role)
    if choice.has("artist", "song"):
        choice.take("title", ROLES["song"].vague, kinds=["text"])
    if not (choice.has("title") and any(own.is_small for own in choice.called("track"))):
        choice.take("song", ROLES["song"].vague)  # Beside a title, small numbers count the tracks.


def _times(choice: Choice) -> None:
    choice.take("time")
    choice.take("time", *ROLES["time"].vague.split(), kinds=["date"])
    for column in choice.called("time day"):
        if column.holds("number") and _rises(column, choice.roles.get("user")):
            choice.decide("time", column)
        elif column.holds("number"):
            choice.ask("time", None, [column])
    choice.consider("time")
    time = choice.roles.get("time")
    if time and ":" not in "".join(time.values) and max(time.numbers, default=0) < LEAST_DATE:
        choice.take("clock")
        choice.consider("clock", least=Odds.EVEN)


def _rises(times: Column, users: Column | None) -> bool:
    """Tells whether each listener's numbers rise, as times do and lengths do not."""
    by_user: dict[str, list[int]] = {}
    for row, number in enumerate(times.numbers):
        by_user.setdefault(users.cells[row] if users else "", []).append(number)
    return all(own == sorted(own) for own in by_user.values())


def _playlists(choice: Choice) -> None:
    """Takes playlists for the users, unless the file may be a log that notes a play's playlist."""
    usual, others = " ".join(PLAYLISTS), "playlist pid"
    has_order = bool(choice.called(" ".join(ROLES["position"].headings)))
    rivals = choice.left_over("user", Odds.HIGH if has_order else Odds.EVEN)
    is_log = choice.has("time", "plays", "event") and not has_order
    headings = [*PLAYLISTS, "pid"] if has_order else PLAYLISTS
    if not (is_log or choice.has("user")) and all(own.has_word(others) for own in rivals):
        choice.take("user", *headings)
    if choice.has("user") and plain(choice.roles["user"].heading) in f"{usual} pid".split():
        choice.take("position")
        choice.take("position", "order sequence seq rank")


def _users(table: Table, choice: Choice) -> None:
    is_log = choice.has("plays", "time") or "user" in choice.decided
    if choice.has("artist", "title") and not (is_log or choice.left_over("user", Odds.EVEN)):
        raise _names_given(table)
    choice.consider("user", likely=Odds.EVEN if choice.has("artist", "title") else Odds.LOW)
    if choice.has("song"):
        choice.ask("user", None)


def _songs(table: Table, choice: Choice) -> None:
    """Asks about whatever could tell songs apart. Artists are the items only by `title=none`."""
    choice.consider("song", least=Odds.HIGH)
    songs = _songs_in(choice)
    for column in choice.left_over("song", Odds.EVEN) if choice.has("title") else ():
        if len(set(column.cells)) == len(set(songs)) > 1 and not column.varies_within(songs):
            choice.ask("song", column if len(set(songs)) < len(songs) else None, [column])
    titles = choice.left_over("title", Odds.EVEN)
    if choice.has("artist") or (not choice.has("song") and titles and titles[0].has_spaces):
        choice.consider("title")
    if choice.has("artist") and not choice.has("song", "title"):
        choice.consider("song")
        choice.ask("title", None)
    elif not choice.has("title"):
        choice.require("song")
    _expect(table, choice.has("song", "artist", "title"), "a column of songs")
    if not choice.has("song") or choice.roles["song"].has_spaces:
        choice.consider("artist")
    elif choice.has("title"):
        choice.consider("artist", least=Odds.HIGH)


def _songs_in(choice: Choice) -> list[tuple[str, ...]]:
    """Returns what tells the song of each of the first rows."""
    return list(zip(*(choice.roles[own].cells for own in OF_SETS if choice.has(own)), strict=True))


def _lengths(choice: Choice) -> None:
    """Asks about a heading such as "duration", which may be the song's own length, in any unit."""
    has_track_seconds = choice.called(*ROLES["track_seconds"].headings)
    for role in LENGTHS:
        if not choice.has(*LENGTHS) and (role != "percent" or has_track_seconds):
            choice.take(role)
    if choice.decided.isdisjoint(LENGTHS) and (found := choice.left_over("seconds")):
        column = found[0]
        unit = "milliseconds" if median(column.numbers or [0]) >= LEAST_MILLISECONDS else "seconds"
        unit = next((own for own in UNITS if column.has_word(UNITS[own])), unit)
        varies = column.varies_within(_songs_in(choice))
        # To take a song's length for a play's does no harm, unless that overrules a mark of a skip.
        is_harmless = column.odds("seconds") == Odds.HIGH and not choice.has("event", "skipped")
        if is_harmless or (varies and column.odds("seconds") > Odds.LOW and not column.is_small):
            choice.ask(unit, column)
        else:
            choice.ask(unit, None, found)


def _expect(table: Table, is_met: bool, needed: str) -> None:
    if not is_met:
        raise SonglabError(f"{table.name} needs {needed}.")


def names_layout(table: Table, answers: Answers) -> Layout:
    """Finds the columns of a file of song names."""
    layout = find_table(table, answers, KNOWN)
    return settled(table, layout, answers, OF_NAMES, partial(_names, table))


def _names(table: Table, choice: Choice) -> None:
    if not choice.layout.has_header:
        _names_by_position(table, choice)
    _take_catalogue(choice)
    for role in ("album", "year", "genre", "tags"):
        choice.take(role)
    choice.take("track", "trackid")
    of_artists = "artist" in table.name.lower() or choice.called("pictureurl artistid")
    choice.take("artist" if of_artists and not choice.has("artist") else "title", "name")
    title = choice.roles.get("title")
    is_vague = (
        title and plain(title.heading) in ROLES["song"].vague.split() and not title.has_spaces
    )
    if is_vague and not (choice.has("song") or choice.left_over("song", Odds.EVEN)):
        choice.roles["song"] = choice.roles.pop("title")  # Nothing else can be the ID.
    choice.require("song")
    choice.consider("title", least=Odds.EVEN)
    choice.consider("artist", least=Odds.EVEN)
    if not (choice.has("song") and choice.roles.keys() - {"song", "track"}):
        needed = "a song ID and an artist or a title"
        raise SonglabError(f"{table.name} does not look like song names, which need {needed}.")


def _take_catalogue(choice: Choice) -> None:
    """Takes the columns of a table with a row per song, where a bare "id" is the song's."""
    choice.take("song", "songid")
    _take_songs(choice)
    choice.take("song", "id code")


def _names_by_position(table: Table, choice: Choice) -> None:
    orders = {4: "track song artist title", 3: "song artist title", 2: "song title"}
    order, last = orders.get(len(choice.columns), "").split(), choice.columns[-2:]
    if len(order) == 3 and last[1].holds("number"):  # These are plays.
        raise SonglabError(f"{table.name} does not look like song names, but like plays.")
    is_swapped = len(order) > 2 and last[1].likeness("title") < last[0].likeness("title")
    if is_swapped and not table.is_track_list:  # It is artists that repeat.
        order = order[:-2]
    choice.place({role: place for place, role in enumerate(order)})


def lists_layout(table: Table, answers: Answers) -> Layout:
    """Finds the columns of a file of lists. A rank orders them, unless only a score is named."""
    layout = find_table(table, answers, KNOWN)
    layout = settled(table, layout, answers, OF_LISTS, partial(_lists, table))
    if "rank" not in layout.roles:
        return layout
    return replace(layout, roles={role: at for role, at in layout.roles.items() if role != "score"})


def _lists(table: Table, choice: Choice) -> None:
    if not choice.layout.has_header and len(choice.columns) == 3:
        _, second, last = choice.columns
        may_be_score = last.holds("number") and not (last.holds("whole") and second.holds("whole"))
        choice.place({"user": 0, "song": 1} if may_be_score else {"user": 0, "rank": 1, "song": 2})
    for role in OF_LISTS:
        if role not in ("rank", "score") or not choice.has("rank", "score"):
            choice.take(role)
    choice.take("song", ROLES["song"].vague)
    choice.take("user", *PLAYLISTS)
    choice.require("user")
    choice.require("song")
    ranks = choice.left_over("rank")
    if ranks and ranks[0].numbers[:1] in ([0], [1]) and not choice.has("score"):
        choice.consider("rank", likely=Odds.LOW)
    if not choice.has("rank"):
        choice.require("score")
    is_met = choice.has("user") and choice.has("song") and choice.has("rank", "score")
    _expect(table, is_met, "the columns user, rank and song, or a score in place of the rank")


def listeners_layout(table: Table, answers: Answers) -> Layout:
    """Finds the listeners' IDs in a table whose other columns are all about them."""
    if not answers.columns.get("user", "").isdecimal():
        answers = replace(answers, header=answers.header or "yes")
    layout = find_table(table, answers, KNOWN)
    if len(layout.names) == 1:
        raise SonglabError(f"{table.name} has no column besides the listener's ID.")

    def rules(choice: Choice) -> None:
        choice.take("user")
        choice.take("user", *PLAYLISTS)
        choice.require("user")

    return settled(table, layout, answers, ["user"], rules)


def set_layout(table: Table, answers: Answers) -> Layout:
    """Finds the columns of a set of songs. A lone column without a usual heading holds IDs."""
    layout = find_table(table, answers, KNOWN)
    if len(layout.names) == 1 and plain(layout.names[0]) not in KNOWN and not answers.header:
        layout = find_table(table, replace(answers, header="no"), KNOWN)

    def rules(choice: Choice) -> None:
        if len(layout.names) == 1 and not layout.has_header:
            choice.place({"song": 0})
        _take_catalogue(choice)
        if not choice.has("artist"):
            choice.require("song")
        elif not choice.has("song"):
            choice.consider("title")
        _expect(table, choice.has("song", "artist"), "a column of song IDs, or one of artists")

    return settled(table, layout, answers, OF_SETS, rules)
