"""Declares the options of a Study.

An option is declared here and nowhere else. Its flag, its place in the settings file and in a
link and its slider all follow from the declaration.
"""

from collections.abc import Sequence
from dataclasses import field
from typing import TYPE_CHECKING, Any

from recsys.data.uses import TARGETS, USES
from recsys.evaluation.metrics import METRICS, heading
from recsys.formats.answers import MIN_SECONDS
from recsys.methods import BUILT_IN_CLASSES
from recsys.params import Configurable
from recsys.study.options import (
    DATE,
    FILE,
    ID,
    METHOD,
    PIN,
    TEXT,
    Group,
    answer,
    choice_option,
    one_of,
    option,
    slider_option,
)
from recsys.study.recall import Recall
from recsys.study.versions import FileName

if TYPE_CHECKING:
    from recsys.methods.method import Method
    from recsys.ranking.rules import Rules

CORE = ("popularity", "item-item", "user-user", "hpf")
"""The methods that are compared when none is asked for."""
ALL = "all"
"""On a command line, this stands for every method that the data can serve."""
SECTIONS = {
    "accuracy": "Which method wins",
    "listeners": "Example listeners",
    "segments": "Better for whom",
    "scores": "Score checks",
}
RANDOM = ("user", "row")
TITLE = "Which recommender wins?"


def _minimum(label: str, help: str) -> Any:
    offers = (1, 2, 3, 4, 5, 7, 10, 15, 20, 30, 50, 100)
    return slider_option(Group.FILTERS, 1, 1, 10**9, offers=offers, label=label, help=help)


def _no_rules() -> Rules:
    from recsys.ranking.rules import NO_RULES

    return NO_RULES


class Declared(Configurable):
    plays: Any = option(
        (),
        FILE,
        Group.DATA,
        "Who played what: a file, several, or a folder "
        "(default: the Kaggle files in data/, or else the demo)",
        many=True,
        most_in_app=1000,
        of_data=True,
    )
    """The files or folders of plays, as a tuple. One will do, and none means the demo."""
    songs: FileName | None = option(
        None, FILE, Group.DATA, "Artists and titles, such as unique_tracks.txt", of_data=True
    )
    features: Any = option(
        (),
        FILE,
        Group.DATA,
        "A row per song, with its ID and numbers, a vector or tags. Or an .npy file, "
        "with the IDs beside it in NAME.ids.txt",
        many=True,
        of_data=True,
    )
    """The files of features, as a tuple. One will do."""
    mismatches: FileName | None = option(
        None,
        FILE,
        Group.DATA,
        "The MSD's list of suspect names (default: sid_mismatches.txt beside the names)",
        of_data=True,
    )
    columns: Any = answer(
        "columns",
        "ROLE=COLUMN",
        "Say which column is the user, song, artist, title, plays, time, seconds, milliseconds, "
        "event, skipped, album, year, genre or tags. Like the next five, it is about another file "
        "if it starts with test:, songs:, features:, history:, lists:, listeners: or a file's name "
        "and a colon",
    )
    """Each answer is text, as on the command line. A dict will do, here and for `events`."""
    header: Any = answer("header", "yes|no", "Whether the first row is a header")
    sheet: Any = answer("sheet", "NAME", "The sheet of a workbook")
    encoding: Any = answer("encoding", "NAME", "Such as cp1251")
    time_format: Any = answer("time_format", "FORMAT", "Such as %d/%m/%Y")
    events: Any = answer(
        "events", "TYPE=MEANING", "Whether a type is play, skip, dislike or ignore"
    )
    recall: Recall = field(default_factory=Recall, compare=False)
    """This has the answers about earlier files. It affects no result, and is never spelled."""
    items: str = choice_option(
        Group.DATA,
        "songs",
        {"songs": "Songs", "artists": "Artists"},
        label="Recommend",
        help="With artists, the plays of each lead artist's songs are added up.",
        of_data=True,
    )
    min_seconds: float = slider_option(
        Group.DATA,
        float(MIN_SECONDS),
        0,
        600,
        offers=(0.0, 5.0, 10.0, 15.0, 20.0, 30.0, 45.0, 60.0, 90.0, 120.0),
        label="Seconds that make a play",
        help="A shorter play is a skip.",
    )
    listeners: int = slider_option(
        Group.DATA,
        0,
        0,
        10**9,
        offers=(0, 100, 300, 1000, 3000, 10_000, 30_000, 100_000, 300_000),
        label="Listeners read",
        help="A random sample of this size, taken while reading; 0 is everybody.",
        of_data=True,
    )

    min_plays: int = _minimum("Plays of a song by a listener", "Drops pairs with fewer plays.")
    min_songs: int = _minimum("Songs per listener", "Drops listeners with fewer songs.")
    min_listeners: int = _minimum("Listeners per song", "Drops songs with fewer listeners.")

    holdout: float = slider_option(
        Group.SPLIT,
        0.2,
        0.001,
        0.999,
        most=0.999,
        offers=(0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9),
        label="Share held out",
        help="The share of the data hidden from the methods, for them to find again.",
    )
    split_by: str = choice_option(
        Group.SPLIT,
        "auto",
        {
            "auto": "By time, if there are times",
            "time": "The latest plays",
            "user": "Each listener's songs",
            "row": "All rows at random",
        },
        label="Hold out a share of",
        help="Data with times is cut by time, and other data split by listener. Hiding random "
        "rows can leave a listener with no history at all. "
        "With a test file, this decides only how tuning validates.",
    )
    cut: Any = option(
        "",
        DATE,
        Group.SPLIT,
        "Learn from the plays before this date or time, in UTC, and score on those from it on "
        "(default: where the last --holdout share of the plays begins)",
        of_data=True,
    )
    """The cut, like `until`, is a date or its text."""
    until: Any = option("", DATE, Group.SPLIT, "Score only on plays before this", of_data=True)
    target: str = choice_option(
        Group.TARGET,
        "new",
        {name: USES[name].label for name in TARGETS},
        label="What is the list for?",
        help=" ".join(f"{USES[name].label}: {USES[name].about}" for name in TARGETS),
    )
    given: int = slider_option(
        Group.TARGET,
        0,
        0,
        100,
        offers=(0, 1, 2, 3, 5, 10, 25),
        label="Songs given",
        help="Held-out listeners or playlists show only so many of their first songs.",
    )
    windows: int = slider_option(
        Group.BACKTEST,
        1,
        1,
        12,
        most=100,
        label="Cuts",
        help="Evaluate anew at so many cuts, one after the other, within the held-out time.",
        of_data=True,
    )
    score_on: str = choice_option(
        Group.SPLIT,
        "all",
        {"all": "All held-out songs", "repeats": "Those played more than once"},
        label="Score on",
        help="A song that was played only once may not have been liked.",
    )
    seed: int = slider_option(
        Group.SEED,
        0,
        0,
        2**32 - 1,
        offers=tuple(range(21)),
        label="Seed",
        help="Fixes the split and every fit's random start.",
    )
    test: FileName | None = option(
        None, FILE, Group.SCORING, "Train on everything, and score against this", of_data=True
    )
    k: int = slider_option(
        Group.SCORING,
        0,
        0,
        1000,
        offers=(0, 1, 3, 5, 10, 20, 50, 100, 200, 300, 500, 1000),
        zero="Automatic",
        label="Depth scored (k)",
        help="How far down each list a hit still counts. 0 is automatic: 20 for radio, 100 for "
        "new releases, and otherwise 500.",
    )
    metric: str = choice_option(
        Group.SCORING,
        "map",
        {name: heading(name) for name in METRICS},
        label="Judge by",
        help="The metric, at depth k, that ranks the methods and drives tuning and the advice.",
    )
    sample: int = slider_option(
        Group.SAMPLE,
        0,
        0,
        10**9,
        offers=(0, 1000, 10_000),
        label="Listeners scored",
        help="A random sample of this size; 0 is everybody.",
    )

    methods: Sequence[Method] = option(
        CORE,
        METHOD,
        Group.METHODS,
        f"One of {', '.join(BUILT_IN_CLASSES)}; or {ALL}, for every one that the data can serve "
        "(default: the first four, and any plug-in's)",
        flag="method",
        many=True,
        nothing="none",
    )
    """The methods that are compared. A name stands for that method with its defaults."""
    resting: Sequence[Method] = ()
    """The settings of methods that are not compared just now, where they are not the defaults."""
    pins: Sequence[Method] = option(
        (),
        PIN,
        Group.RIVALS,
        "A method once more, with other settings, such as item-item,neighbours:50",
        flag="pin",
        many=True,
        most_in_app=6,
    )
    lists: Sequence[FileName] = option(
        (),
        FILE,
        Group.RIVALS,
        "Lists made elsewhere from this split's training data: user, rank and song",
        many=True,
        of_data=True,
    )
    baseline: str = option(
        "",
        TEXT,
        Group.ADVICE,
        "What runs today: a method, the name of some lists, or a pin as it is spelled for --pin",
        metavar="NAME",
    )
    trust: Sequence[str] = option(
        (),
        TEXT,
        Group.ADVICE,
        "These lists were made from the training part alone, however well they score",
        metavar="NAME",
        many=True,
        of_data=True,
    )

    listener_info: FileName | None = option(
        None,
        FILE,
        Group.BREAKDOWNS,
        "A table with a row per listener, whose columns --by can name. No method sees it",
        of_data=True,
    )
    by: Sequence[str] = option(
        (),
        TEXT,
        Group.BREAKDOWNS,
        "Break the results down by a column of the listeners or of the songs, or by history, "
        "loyalty, novelty, popularity or artist-size",
        metavar="COLUMN",
        many=True,
        of_data=True,
    )

    rules: Rules = field(default_factory=_no_rules)
    """The rules' sliders, spelled as in `rules.per_artist`. The next four options add to them."""
    genres: Sequence[str] = option(
        (), TEXT, Group.RULES, "Recommend only this genre", flag="genre", many=True
    )
    without_genres: Sequence[str] = option(
        (), TEXT, Group.RULES, "Never this genre", flag="without-genre", many=True
    )
    only: FileName | None = option(
        None,
        FILE,
        Group.RULES,
        "The songs that may be recommended: an ID per line, or columns of song, artist or title. "
        "For further rules, use --set with rules.per_artist, rules.versions, rules.mainstream, "
        "rules.artists, rules.from_year or rules.to_year",
    )
    without: FileName | None = option(None, FILE, Group.RULES, "The songs that may not, likewise")

    tuned: Sequence[Method] = option(
        (),
        PIN,
        Group.REPORT,
        "Settings that were chosen on validation, spelled as for --pin. Tuning records them",
        many=True,
        of_data=True,
    )
    identify: str = choice_option(
        Group.REPORT,
        "no",
        {"no": "Hide them", "yes": "Show them"},
        label="Listeners' IDs and folder paths",
        help="A report is made to be passed on, and an ID can be an e-mail address.",
    )
    title: str = option(TITLE, TEXT, Group.REPORT, "The report's title")
    note: str = option("", TEXT, Group.REPORT, "A note from the author")
    sections: Sequence[str] = option(
        tuple(SECTIONS),
        one_of(SECTIONS),
        Group.REPORT,
        "A section to include, or none (default: all)",
        flag="section",
        many=True,
        nothing="none",
    )
    examples: Sequence[str | int] = option(
        (),
        ID,
        Group.REPORT,
        "An example listener, by ID or by the alias in a report's command",
        flag="user",
        many=True,
        most_in_app=20,
        of_data=True,
    )
