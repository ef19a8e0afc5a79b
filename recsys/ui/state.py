"""Declares what the pages remember about the current data, through `Tab.state`.

A field that is None leaves its widget at the default.
"""

from collections.abc import Hashable
from dataclasses import dataclass, field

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


@dataclass(frozen=True)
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


@dataclass(frozen=True)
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
    browsing: bool = False
    order: str | None = None
    artist: str = ""
    matches: Matches | None = None


@dataclass(slots=True)
class CompareState:
    edits: dict[str, int] | None = None
    """These plays, by song id, stand in place of the listener's history."""
    seen: dict[str, Seen] = field(default_factory=dict)
    why: tuple[str, str] | None = None
    """These are the method and the song that are being explained."""
    reason: str = ""
    """This sentence says why another page has sent the visitor to this listener."""
    peers: Peers | None = None
    what_if: bool = False
    whole_history: bool = False
    query: str = ""
    own: Upload | None = None
    """This is the visitor's own history."""
    matched: Matched | None = None


@dataclass(slots=True)
class EvaluateState:
    bars: dict[tuple[str, str], Estimate] = field(default_factory=dict)
    """The last figure of each method and metric is shown while a new one is computed."""
    first: str | None = None
    second: str | None = None
    group: str | None = None
    breakdown: str | None = None
    listener_info: Upload | None = None
    """This is a table of listeners that could not be read as it is."""
    seeds: int | None = None
    worked: str | None = None
    rule: str | None = None


@dataclass(slots=True)
class ScoresState:
    matched: bool = False
    rows_of: str | None = None


@dataclass(slots=True)
class TuneState:
    method: str | None = None
    drafts: dict[str, Method] = field(default_factory=dict)
    seen: dict[str, Seen] = field(default_factory=dict)
    starts: dict[Method, Method] = field(default_factory=dict)
    """This maps each draft to the settings that it was moved from."""
    tuned_pins: set[Method] = field(default_factory=set)
    """These pinned runs had been chosen on validation when they were pinned."""
    swept: str | None = None
    seconds: int = 30
    search: Search | None = None


@dataclass(slots=True)
class ExploreState:
    query: str = ""
    length: int = 20
    radio_query: str = ""
    seen: dict[str, Seen] = field(default_factory=dict)
    measures_radio: bool = False
    method: str | None = None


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
    exported: str | None = None
    what: str | None = None
    run_name: str = ""
    saving: Job[str] | None = None
    """This job saves a run, and gives its name."""
    before: str | None = None
    after: str | None = None
    every_figure: bool = False
    edited: str | None = None
    new_name: str = ""
    deleting: str | None = None
    """This run is deleted if the visitor confirms it."""
    refusal: str = ""
    """This says why a run was not renamed or deleted."""
