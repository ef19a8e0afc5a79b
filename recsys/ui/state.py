"""What the pages remember about the current data. None leaves a widget at its default."""

from dataclasses import dataclass, field

from recsys.evaluation.result import Estimate
from recsys.evaluation.tuning import Trials
from recsys.methods.method import Method
from recsys.present.listener import Column


@dataclass(frozen=True)
class Seen:
    """A list as it was last shown, and the list before the change that led to it."""

    listener: str
    cause: tuple[object, ...]
    column: Column
    before: Column | None


@dataclass(frozen=True)
class Matches:
    """The listeners whose ID starts with what was typed."""

    prefix: str
    total: int
    first: list[str]


@dataclass(frozen=True)
class Search:
    validation: tuple[object, ...]
    start: Method
    trials: Trials = field(default_factory=Trials)


@dataclass(slots=True)
class PickerState:
    browsing: bool = False
    order: str | None = None
    artist: str = ""
    matches: Matches | None = None


@dataclass(slots=True)
class CompareState:
    edits: dict[str, int] | None = None
    """Plays by song id that stand in place of the listener's history."""
    seen: dict[str, Seen] = field(default_factory=dict)
    why: tuple[str, str] | None = None
    """The method and the song that are being explained."""
    what_if: bool = False
    whole_history: bool = False
    query: str = ""
    matched: str = ""
    """How much of an uploaded history was found."""


@dataclass(slots=True)
class EvaluateState:
    bars: dict[str, Estimate] = field(default_factory=dict)
    """Each method's last MAP, to show while the next is on its way."""
    first: str | None = None
    second: str | None = None
    group: str | None = None
    seeds: int | None = None
    worked: str | None = None


@dataclass(slots=True)
class ScoresState:
    matched: bool = False
    rows_of: str | None = None


@dataclass(slots=True)
class TuneState:
    method: str | None = None
    drafts: dict[str, Method] = field(default_factory=dict)
    runs: list[Method] = field(default_factory=list)
    """Pinned, whether they stand in the comparison or not."""
    seen: dict[str, Seen] = field(default_factory=dict)
    swept: str | None = None
    seconds: int = 30
    search: Search | None = None


@dataclass(slots=True)
class ExploreState:
    query: str = ""
    song: str | None = None
    length: int = 20
    method: str | None = None
    neighbour: str | None = None


@dataclass(slots=True)
class ReportState:
    exported: str | None = None
    format: str = "csv"


@dataclass(slots=True)
class State:
    picker: PickerState = field(default_factory=PickerState)
    compare: CompareState = field(default_factory=CompareState)
    evaluate: EvaluateState = field(default_factory=EvaluateState)
    scores: ScoresState = field(default_factory=ScoresState)
    tune: TuneState = field(default_factory=TuneState)
    explore: ExploreState = field(default_factory=ExploreState)
    report: ReportState = field(default_factory=ReportState)
