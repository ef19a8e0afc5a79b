"""Turns a Study, and what a tab shows of it, into a link and back.

A link holds all that differs from the defaults or from what the app was started with. Version 3
says `v=3`. Version 2 says `v=2`, and filled lists from the all-time charts. So did version 1, which
has no `v`, spells columns and pins otherwise, split by listener unless it said otherwise, and had
other defaults for some methods.
"""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any
from urllib.parse import parse_qs, urlencode

from recsys.errors import SonglabError, expect
from recsys.formats import folder
from recsys.formats.tables.unpack import File
from recsys.methods.method import Method
from recsys.params import Configurable, Value, slider
from recsys.study import old_defaults, visitor
from recsys.study.options import ANSWER, FILE, registered
from recsys.study.recall import GIVEN_FOR
from recsys.study.sources import DATA_FILES, SONG_SETS, files_in_role, origin_of
from recsys.study.study import Study, expect_study, spelled

VERSION = "3"
IDS = ("user", "song", "neighbour")
"""The fields of a View that come from the data."""
MOST_RUNS, MOST_SEEDS = 20, 20
OWN = "own"
"""Under this name, the app's address says which kinds of things have stayed in their tab."""

Query = dict[str, list[str]]


class View(Configurable):
    """Holds what a tab is looking at, whereas the Study holds what is computed."""

    n: int = slider(
        20,
        1,
        500,
        offers=(5, 10, 15, 20, 30, 50, 100, 200, 500),
        label="List length",
        help="How many songs each list shows.",
    )
    user: str | None = None
    section: str = ""
    score_all: bool = False
    """Whether large data is scored in full, and not on a sample."""
    read_all: bool = False
    """Whether a huge log is read whole, and not a sample of its listeners."""
    song: str | None = None
    neighbour: str | None = None
    """The similar listener whom Explore shows."""
    seeds: Sequence[str] = ()
    """The songs that Explore's radio starts from."""
    runs: Sequence[Method] = ()
    """The settings that are pinned on Tune, whether they are in the comparison or not."""


def to_query(study: Study, view: View, start: Study) -> Query:
    origin = origin_of(study, start)
    query = {"v": [VERSION], "data": [origin]}
    if origin in ("folder", "files"):
        for role in DATA_FILES:
            if files := files_in_role(study, role):
                query[role] = list(map(folder.name_of if origin == "folder" else str, files))
    usual = Study.at_defaults()
    has_own_listeners = isinstance(study.listener_info, File)
    answers = _shared_answers(study)
    for name, option in Study.options().items():
        value = getattr(study, name)
        if name == "by" and has_own_listeners:
            value = ()  # It may name the upload's columns.
        if option.kind is FILE or (option.of_data and origin == "upload"):
            continue  # Nothing from an upload leaves its tab.
        if (name == "trust" and _has_own_lists(study)) or (
            name == "baseline" and hides_baseline(study)
        ):
            continue  # It may name uploaded lists.
        if option.kind is ANSWER:
            value = answers[name]
        words = option.words(value)
        if any(words != option.words(getattr(other, name)) for other in (start, usual)):
            query[name] = [",".join(words)] if name == "methods" else words
    shared = [slot for slot in study.slots if not slot.is_upload]
    if origin != "upload" and (stamps := study.recall.stamps(shared)):
        query[GIVEN_FOR] = stamps
    at_start = start.settings
    for name, method in study.settings.items():
        changes = method.changes_from(at_start[name]) | method.changes_from(method.at_defaults())
        query |= {registered(method).path(key): [str(value)] for key, value in changes.items()}
    changes = study.rules.changes_from(start.rules) | study.rules.changes_from(usual.rules)
    query |= {study.rules.path(key): [str(value)] for key, value in changes.items()}
    for name in SONG_SETS:
        file = getattr(study, name)
        if not isinstance(file, File) and file != getattr(start, name):
            query[name] = Study.options()[name].words(file)
    info = None if has_own_listeners else study.listener_info
    if origin != "upload" and info != (
        start.listener_info if start.has_plays(study.plays) else None
    ):
        query["listener_info"] = Study.options()["listener_info"].words(info)
    lists = tuple(file for file in study.lists if not isinstance(file, File))
    others = {name: getattr(study, name) for name in Study.options() if name != "lists"}
    if origin != "upload" and lists != start.with_values(others).lists:
        query["lists"] = Study.options()["lists"].words(lists)
    if resting := [run for run in view.runs if run not in study.pins]:
        query["runs"] = Study.options()["pins"].words(resting)
    if view.seeds and origin != "upload":
        query["radio"] = list(view.seeds)
    return query | _spelled_view(view, shows_ids=origin != "upload")


def _shared_answers(study: Study) -> dict[str, list[str]]:
    """Returns the answers by question, without those about uploads."""
    private = spelled(study.answers_about([slot for slot in study.slots if slot.is_upload]))
    return {
        name: [text for text in getattr(study, name) if text not in hidden]
        for name, hidden in private.items()
    }


def _has_own_lists(study: Study) -> bool:
    return any(isinstance(file, File) for file in study.lists)


def hides_baseline(study: Study) -> bool:
    """Tells whether the baseline stays out of links, as it may be the name of uploaded lists."""
    name = study.baseline.partition(",")[0]
    return bool(name) and _has_own_lists(study) and name not in study.settings


def _spelled_view(view: View, shows_ids: bool) -> Query:
    words = {
        **{name: getattr(view, name) for name in IDS if shows_ids},
        "view": view.section,
        "score": "all" if view.score_all else "",
        "read": "all" if view.read_all else "",
        "n": str(view.n) if view.n != View.n else "",
    }
    return {key: [word] for key, word in words.items() if word}


def from_query(query: Query, start: Study) -> tuple[Study, View, list[str]]:
    """Takes from a visitor's link what is allowed, and also returns what was wrong."""
    view = View(
        user=_last(query, "user") or None,
        song=_last(query, "song") or None,
        neighbour=_last(query, "neighbour") or None,
        seeds=tuple(query.get("radio", [])[:MOST_SEEDS]),
        section=_last(query, "view"),
        score_all=_last(query, "score") == "all",
        read_all=_last(query, "read") == "all",
    )
    problems, values = [], {}
    try:
        values = _values(query := _current(query))
        values |= _files(query, start)
    except SonglabError as error:
        problems.append(str(error))
        values = {k: v for k, v in values.items() if k not in Study.names_of_data()}
    try:
        longer = view.with_values({"n": _last(query, "n") or view.n})
        visitor.check_sliders(longer, view)
        view = longer
    except SonglabError as error:
        problems.append(str(error))
    study, refused = visitor.admit(start, values, start)
    for run in query.get("runs", [])[:MOST_RUNS]:
        pinned, faults = visitor.admit(start, {"pins": [run]}, start)
        problems += faults
        if not faults:
            view = replace(view, runs=(*view.runs, *pinned.pins))
    return study, view, [*problems, *refused]


def _last(query: Mapping[str, Sequence[str]], key: str) -> str:
    return query[key][-1] if query.get(key) else ""


def _current(query: Query) -> Query:
    """Rewrites a link of any version as this version would spell it."""
    if (version := _last(query, "v")) == VERSION:
        return query
    if version == "2":
        pins = {key: query[key] for key in ("pins", "runs") if key in query}
        whole = {key: [old_defaults.whole_pin(pin, 2) for pin in own] for key, own in pins.items()}
        return _old_defaults(query, 2) | query | whole
    if version:
        raise SonglabError(f"It is of version {version}; this Songlab reads up to {VERSION}.")
    is_from_the_app = "data" in query
    current = _old_defaults(query, 1) | {"split_by": ["user"]} if is_from_the_app else {}
    for key in query:
        if key.startswith("column."):
            role = key.removeprefix("column.")
            current.setdefault("columns", []).append(f"{role}={_last(query, key)}")
        elif key.startswith("pin") and key.removeprefix("pin").isdecimal():
            current.setdefault("pins", []).append(old_defaults.whole_pin(_last(query, key), 1))
        else:
            current[key] = query[key]
    return current


def _old_defaults(query: Query, version: int) -> Query:
    """Returns what a link of that version left unsaid about the rules and the methods it names."""
    named = {*_last(query, "methods").split(","), *(key.partition(".")[0] for key in query)}
    values: dict[str, Value] = dict(old_defaults.RULES_BY_PATH)
    for method, own in old_defaults.PARAMETERS[version].items():
        if method in named or "methods" not in query:
            values |= {f"{method}.{name}": value for name, value in own.items()}
    return {path: [str(value)] for path, value in values.items()}


def _values(query: Query) -> dict[str, Any]:
    """Returns all of a link but its data files, as values for `Study.with_stored`."""
    options, values = Study.options(), dict[str, Any]()
    for key, words in query.items():
        if key == "methods":
            values[key] = _last(query, key).split(",")
        elif key in DATA_FILES:
            continue
        elif key == GIVEN_FOR or (key in options and options[key].many):
            values[key] = words
        elif "." in key or key in options:
            values[key] = _last(query, key)
    return values


def _files(query: Query, start: Study) -> dict[str, Any]:
    origin = _last(query, "data")
    names = {role: [name for name in query.get(role, []) if name] for role in DATA_FILES}
    if origin == "upload":
        raise SonglabError("It was made on uploaded data, which stays in its own browser tab.")
    if origin == "given" and not start.plays:
        raise SonglabError("It was made on the files that another Songlab was started with.")
    if origin in ("", "given"):
        return {}
    if origin == "demo":
        return dict.fromkeys(DATA_FILES)
    files: Mapping[str, Sequence[object]] = names
    if origin != "files":
        listing = folder.listing()
        is_listed = all(name in listing for own in names.values() for name in own)
        if origin != "folder" or not names["plays"] or not is_listed:
            raise SonglabError("Its data is not in the data folder.")
        files = {role: [listing[name] for name in own] for role, own in names.items()}
    return {
        role: own if Study.options()[role].many else next(iter(own), None)
        for role, own in files.items()
    }


def to_link(study: Study, address: str = "http://localhost:8501/") -> str:
    """Returns a link to a Study, for an app at `address` that has its files on offer.

    >>> recsys.to_link(recsys.Study(seed=3))
    'http://localhost:8501/?v=3&data=demo&seed=3'
    """
    expect_study(study)
    return f"{address}?{urlencode(to_query(study, View(), Study()), doseq=True)}"


def from_link(link: str, start: Study | None = None) -> Study:
    """Returns a link's Study. `start` is what the app was started with, if the link needs it.

    >>> recsys.from_link("http://localhost:8501/evaluate?v=3&data=demo&k=10")
    Study(k=10)
    """
    expect(link, str, "link", "text")
    start = Study() if start is None else start
    expect_study(start)
    text = link.partition("#")[0].partition("?")[2].strip()  # The host is of no concern.
    query = _current(parse_qs(text, keep_blank_values=True))
    study = start.with_stored(_values(query) | _files(query, start), warnings.warn)
    if kinds := ", ".join(query.get(OWN, ())):
        warnings.warn(f"The link lacks what stayed in its browser tab: {kinds}.", stacklevel=2)
    return study
