"""Declares what the pages remember about the current data, through `Tab.state`.

A field that is None leaves its widget at the default. `choices.py` says what the declarations mean.
"""

# ruff: noqa: RUF009 - The declarations return dataclass fields, so no default is shared.

from collections.abc import Hashable
from dataclasses import dataclass, field, fields

import numpy as np
import pandas as pd

from recsys.data.play_times import PlayTimes
from recsys.errors import SonglabError
from recsys.evaluation.result import Estimate
from recsys.evaluation.tuning import Trials
from recsys.formats.columns.reading import Preview
from recsys.methods.method import Method
from recsys.present.listener import Column
from recsys.runtime.jobs import Job
from recsys.study.slots import Slot
from recsys.study.study import Study
from recsys.study.versions import FileName
from recsys.ui.choices import NUMBER, SETTINGS, Choice, linked, private, switch
from recsys.ui.own import DATA, LISTENERS, LISTS


@dataclass(frozen=True)
class Seen:
    """Keeps a list as it was last shown, and the one before it, so that changes can be marked."""

    listener: str
    cause: Hashable
    """This key covers all that the list depends on, so it differs after any change."""
    column: Column
    before: Column | None


@dataclass(frozen=True)
class Matches:
    """Holds the listeners whose ID starts with what was typed."""

    prefix: str
    total: int
    first: list[str]


@dataclass(frozen=True, eq=False)
class Search:
    """Holds an auto-tune search, with the key of the validation that it runs on."""

    validation: Hashable
    start: Method
    trials: Trials = field(default_factory=Trials)


@dataclass(frozen=True)
class Upload:
    """Holds uploaded files that are not part of the Study, with any error in reading them."""

    slot: Slot
    error: SonglabError | None = None


@dataclass(frozen=True, eq=False)
class Matched:
    """Tells how much of an uploaded history was found in the training data."""

    sentence: str
    missing: pd.DataFrame
    notes: tuple[str, ...]
    previews: list[Preview]
    files: tuple[FileName, ...]
    times: PlayTimes | None


@dataclass(frozen=True, eq=False)
class Peers:
    """Describes the group from which an example listener was chosen."""

    who: str
    listeners: np.ndarray
    """This flags them among the scored listeners."""
    scoring: Hashable
    """This is the key of the Scoring, for which alone the flags hold."""


@dataclass(frozen=True)
class Download:
    """Stands for a report that has been asked for, and is not yet downloaded."""

    ticket: str
    study: Study
    """This is the Study as it was at the click."""


@dataclass(slots=True)
class PickerState:
    browsing: bool = switch("browse")
    order: str | None = linked("order", may_name=(LISTS,))
    artist: str = linked("artist", default="", may_name=(DATA,))
    table: int = 0
    """This counts the tables that were drawn anew in order to clear their selection."""
    matches: Matches | None = None


@dataclass(slots=True)
class CompareState:
    edits: dict[str, int] | None = private()
    """These plays, by song id, stand in place of the listener's history."""
    is_new_listener: bool = private(False)
    """Whether the edits are nobody's. The view keeps the listener to return to."""
    seen: dict[str, Seen] = field(default_factory=dict)
    why: tuple[str, str] | None = None
    """These are the method and the song that are being explained."""
    reason: str = ""
    """This sentence says why another page has sent the visitor to this listener."""
    peers: Peers | None = None
    step: int = linked("step", NUMBER, 1)
    """For radio, this is the number of the listener's step that is looked at."""
    what_if: bool = switch("what_if")
    whole_history: bool = switch("more")
    query: str = ""
    artist: str = ""
    own: Upload | None = private()
    """This is the visitor's own history."""
    matched: Matched | None = private()


@dataclass(slots=True)
class EvaluateState:
    bars: dict[tuple[str, str], Estimate] = field(default_factory=dict)
    """The last figure of each method and metric is shown while a new one is computed."""
    first: str | None = linked("first", may_name=(LISTS,))
    second: str | None = linked("second", may_name=(LISTS,))
    group: str | None = linked("among", may_name=(DATA, LISTENERS))
    breakdown: str | None = linked("breakdown", may_name=(DATA, LISTENERS))
    listener_info: Upload | None = None
    """This is a table of listeners that could not be read as it is."""
    seeds: int | None = linked("seeds", NUMBER)
    worked: str | None = linked("worked", may_name=(LISTS,))
    rule: str | None = linked("rule")


@dataclass(slots=True)
class ScoresState:
    matched: bool = switch("harder")
    rows_of: str | None = linked("rows", may_name=(LISTS,))


@dataclass(slots=True)
class TuneState:
    method: str | None = linked("tune")
    drafts: dict[str, Method] = linked("draft", SETTINGS)
    seen: dict[str, Seen] = field(default_factory=dict)
    tuned_pins: set[Method] = field(default_factory=set)
    """These pinned runs had been chosen on validation when they were pinned."""
    swept: str | None = linked("sweep")
    seconds: int = linked("seconds", NUMBER, 30)
    search: Search | None = private()


@dataclass(slots=True)
class ExploreState:
    query: str = ""
    length: int = linked("length", NUMBER, 20)
    radio_query: str = ""
    seen: dict[str, Seen] = field(default_factory=dict)
    method: str | None = linked("explore")
    fan: str | None = linked("fan")


@dataclass(slots=True)
class DataState:
    lists: Upload | None = None


@dataclass(slots=True)
class RulesState:
    refused: dict[str, Upload] = field(default_factory=dict)
    """These are the files of songs that could not be used as they are, by role."""


@dataclass(slots=True)
class ReportState:
    download: Download | None = None
    exported: str | None = linked("export")
    what: str | None = linked("take")
    run_name: str = ""
    saving: Job[str] | None = None
    """This job saves a run, and gives its name."""
    before: str | None = linked("before")
    after: str | None = linked("after")
    every_figure: bool = switch("every")
    edited: str | None = None
    new_name: str = ""
    deleting: str | None = None
    """This run is deleted if the visitor confirms it."""
    refusal: str = ""
    """This says why a run was not renamed or deleted."""


Field = tuple[type, str]
"""A field is named by its state's class and its own name."""

CHOICES: dict[Field, Choice] = {
    (kind, own.name): own.metadata["choice"]
    for name, kind in list(globals().items())
    if name.endswith("State")
    for own in fields(kind)
    if "choice" in own.metadata
}
"""These are the declared fields of every state above."""
