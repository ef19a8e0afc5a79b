"""The Study: all that a result depends on.

An option is declared here and nowhere else. Its flag, its place in the settings file and in a
link, its slider and its part in the cache keys all follow from the declaration.
"""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from functools import cache
from typing import TYPE_CHECKING, Any, Self

from recsys.errors import SonglabError, expect
from recsys.formats.answers import MIN_SECONDS, QUESTIONS, Guidance
from recsys.formats.unpack import File
from recsys.moments import END_OF_TIME, to_seconds
from recsys.params import Configurable, choice, slider
from recsys.study.options import (
    DATE,
    FILE,
    ID,
    METHOD,
    PIN,
    TEXT,
    Group,
    Option,
    answer,
    control,
    one_of,
    option,
)

if TYPE_CHECKING:
    from recsys.methods.method import Method

CORE = ("popularity", "item-item", "user-user", "hpf")
"""Compared when no method is asked for."""
SECTIONS = {
    "accuracy": "Which method wins",
    "scores": "Score distributions",
    "segments": "Better for whom",
    "listeners": "Example listeners",
}
RANDOM = ("user", "row")
TITLE = "Which recommender wins?"

FileName = str | os.PathLike[str] | File
"""A path, or an upload."""


def _minimum(label: str, help: str) -> Any:
    offers = (1, 2, 3, 4, 5, 7, 10, 15, 20, 30, 50, 100)
    return control(slider(1, 1, 10**9, offers=offers, label=label, help=help), Group.FILTERS)


class Study(Configurable):
    """The data and how it is read, the filters, the split, the methods, and the report's text.

    It is frozen. A settings file, a link and a command line each spell all of it, and `Run`
    computes its results. `songlab report --help` describes every option.

    >>> study = recsys.Study(plays="plays.txt", seed=3, methods=["hpf", recsys.ALS(factors=8)])
    >>> study.with_values({"k": 10, "hpf.factors": 5}).methods
    (HPF(factors=5), ALS(factors=8))
    """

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
    """A tuple of files or folders; one will do. Without any, the demo."""
    songs: FileName | None = option(
        None, FILE, Group.DATA, "Artists and titles, such as unique_tracks.txt", of_data=True
    )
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
        "event, skipped, album, year or genre. Like the next five, it is about another file if it "
        "starts with test:, songs:, history:, lists: or a file's name and a colon",
    )
    """Each answer as the command line takes it. A dict will do, here and for `events`."""
    header: Any = answer("header", "yes|no", "Whether the first row is a header")
    sheet: Any = answer("sheet", "NAME", "The sheet of a workbook")
    encoding: Any = answer("encoding", "NAME", "Such as cp1251")
    time_format: Any = answer("time_format", "FORMAT", "Such as %d/%m/%Y")
    events: Any = answer(
        "events", "TYPE=MEANING", "Whether a type is play, skip, dislike or ignore"
    )
    min_seconds: float = control(
        slider(
            float(MIN_SECONDS),
            0,
            600,
            offers=(0.0, 5.0, 10.0, 15.0, 20.0, 30.0, 45.0, 60.0, 90.0, 120.0),
            label="Seconds that make a play",
            help="A shorter play is a skip.",
        ),
        Group.DATA,
    )
    listeners: int = control(
        slider(
            0,
            0,
            10**9,
            offers=(0, 100, 300, 1000, 3000, 10_000, 30_000, 100_000, 300_000),
            label="Listeners read",
            help="A random sample of this size, taken while reading; 0 is everybody.",
        ),
        Group.DATA,
        of_data=True,
    )

    min_plays: int = _minimum("Plays of a song by a listener", "Drops pairs with fewer plays.")
    min_songs: int = _minimum("Songs per listener", "Drops listeners with fewer songs.")
    min_listeners: int = _minimum("Listeners per song", "Drops songs with fewer listeners.")

    holdout: float = control(
        slider(
            0.2,
            0.001,
            0.999,
            most=0.999,
            offers=(0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9),
            label="Share held out",
            help="The share of the data hidden from the methods, for them to find again.",
        ),
        Group.SPLIT,
    )
    split_by: str = control(
        choice(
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
        ),
        Group.SPLIT,
    )
    cut: Any = option(
        "",
        DATE,
        Group.SPLIT,
        "Learn from the plays before this date or time, in UTC, and score on those from it on "
        "(default: where the last --holdout share of the plays begins)",
        of_data=True,
    )
    """Like `until`, a date or its text."""
    until: Any = option("", DATE, Group.SPLIT, "Score only on plays before this", of_data=True)
    target: str = control(
        choice(
            "new",
            {"new": "New songs", "all": "Everything, repeats too"},
            label="Recommend",
            help="Only songs that a listener has not played yet, or all that they play next.",
        ),
        Group.TARGET,
    )
    windows: int = control(
        slider(
            1,
            1,
            12,
            most=100,
            label="Cuts",
            help="Evaluate anew at so many cuts, one after the other, within the held-out time.",
        ),
        Group.BACKTEST,
        of_data=True,
    )
    score_on: str = control(
        choice(
            "all",
            {"all": "All held-out songs", "repeats": "Those played more than once"},
            label="Score on",
            help="A song that was played only once may not have been liked.",
        ),
        Group.SPLIT,
    )
    seed: int = control(
        slider(
            0,
            0,
            2**32 - 1,
            offers=tuple(range(21)),
            label="Seed",
            help="Fixes the split and every fit's random start.",
        ),
        Group.SEED,
    )
    test: FileName | None = option(
        None, FILE, Group.SCORING, "Train on everything, and score against this", of_data=True
    )
    k: int = control(
        slider(
            500,
            1,
            1000,
            offers=(1, 3, 5, 10, 20, 50, 100, 200, 300, 500, 1000),
            label="Depth scored (k)",
            help="How far down each list a hit still counts.",
        ),
        Group.SCORING,
    )
    sample: int = control(
        slider(
            0,
            0,
            10**9,
            offers=(0, 1000, 10_000),
            label="Listeners scored",
            help="A random sample of this size; 0 is everybody.",
        ),
        Group.SAMPLE,
    )

    methods: Sequence[Method] = option(
        CORE,
        METHOD,
        Group.METHODS,
        "popularity, item-item, user-user, hpf, same-artist, als, bpr, trending, favourites, "
        "follows or blend (default: the first four, and those of any plug-in)",
        flag="method",
        many=True,
        nothing="none",
    )
    """Those that are compared, with their settings. A name stands for a method's own."""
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

    tuned: Sequence[Method] = option(
        (),
        PIN,
        Group.REPORT,
        "Settings that were chosen on validation, spelled as for --pin. Tuning records them",
        many=True,
        of_data=True,
    )
    identify: str = control(
        choice(
            "no",
            {"no": "Hide them", "yes": "Show them"},
            label="Listeners' IDs and folder paths",
            help="A report is made to be passed on, and an ID can be an e-mail address.",
        ),
        Group.REPORT,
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
        "An example listener",
        flag="user",
        many=True,
        most_in_app=20,
        of_data=True,
    )

    def __post_init__(self) -> None:
        """Check every value. Each meaning gets one form, so that like Studies are equal."""
        for name, declared in self.options().items():
            self._set(name, declared.read(getattr(self, name), name))
        self._set("sections", tuple(name for name in SECTIONS if name in self.sections))
        self._set("title", self.title or TITLE)
        if self.test or self.cut:
            self._set("holdout", Study.holdout)
        if (self.test or self.split_by in RANDOM) and self.values_of_time:
            other = "a test file" if self.test else "a random split"
            raise SonglabError(f"A cut, an end date and windows go by time, and not with {other}.")
        if not self.plays and (self.songs or self.test or self.mismatches or self.listeners):
            raise SonglabError(
                "Names, a test file and a sample of listeners go with a PLAYS file. Give one."
            )
        self._settle_methods()

    def _set(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)

    def _settle_methods(self) -> None:
        from recsys.methods.registry import METHODS

        given = {
            method.name: method for method in self.options()["pins"].read(self.resting, "resting")
        }
        methods = [_settings_of(m, given) if isinstance(m, str) else m for m in self.methods]
        compared = {method.name: method for method in methods}
        if any(compared[method.name] != method for method in methods):
            raise SonglabError("A method stands once in methods. Put its other settings into pins.")
        resting = [given[name] for name in METHODS if name in given and name not in compared]
        self._set("methods", tuple(compared.values()))
        self._set("resting", tuple(method for method in resting if method != type(method)()))

    def __repr__(self) -> str:
        changed = ", ".join(f"{name}={value!r}" for name, value in self.changes().items())
        return f"Study({changed})"

    @classmethod
    @cache
    def options(cls) -> dict[str, Option]:
        return {f.name: f.metadata["option"] for f in fields(cls) if "option" in f.metadata}

    @classmethod
    def names_in(cls, *groups: Group) -> list[str]:
        return [name for name, declared in cls.options().items() if declared.group in groups]

    def values_in(self, *groups: Group) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.names_in(*groups)}

    def changes(self) -> dict[str, Any]:
        """The options that are not at their defaults."""
        usual = type(self)()
        values = {name: getattr(self, name) for name in self.options()}
        return {name: value for name, value in values.items() if value != getattr(usual, name)}

    @property
    def settings(self) -> dict[str, Method]:
        """Every method that there is, by name, whether it is compared or not."""
        from recsys.methods.registry import METHODS

        defaults = {name: method() for name, method in METHODS.items()}
        return defaults | {method.name: method for method in (*self.resting, *self.methods)}

    @property
    def method_names(self) -> list[str]:
        return [method.name for method in self.methods]

    @property
    def division(self) -> tuple[Any, ...]:
        """All that decides which of the plays are for training."""
        reading = (repr(self.guidance.about("plays")), self.min_seconds, self.sampling)
        hiding = (
            ()
            if self.test
            else (self.holdout, self.split_by, self.seed, self.cut, self.until, self.target)
        )
        return (*reading, *self.values_in(Group.FILTERS).values(), hiding)

    @property
    def values_of_time(self) -> dict[str, Any]:
        """Those that only a split by time can have."""
        values = {name: getattr(self, name) for name in ("cut", "until", "windows")}
        return {name: value for name, value in values.items() if value != getattr(Study, name)}

    @property
    def sampling(self) -> tuple[int, int, int]:
        """How many listeners are read, by which seed, and before when they must have played."""
        if not self.listeners:
            return (0, 0, END_OF_TIME)
        return (self.listeners, self.seed, to_seconds(self.cut, "cut") if self.cut else END_OF_TIME)

    @property
    def guidance(self) -> Guidance:
        return Guidance(
            {question: getattr(self, question) for question in QUESTIONS}, self.min_seconds
        )

    def has_plays(self, files: object) -> bool:
        """Whether these are its files of plays, however their paths are spelled."""
        other = self.options()["plays"].read(files, "plays")
        return list(map(_identity, other)) == list(map(_identity, self.plays))

    def with_settings(self, *methods: Method) -> Self:
        """With other settings for some methods. Which ones are compared stays as it is."""
        settings = self.settings | {method.name: method for method in methods}
        compared = [settings[name] for name in self.method_names]
        return replace(self, methods=compared, resting=tuple(settings.values()))

    def with_tuned(self, method: Method) -> Self:
        """With settings that were chosen on validation, and so do not flatter on the test data."""
        return self.with_settings(method).noting_tuned(method)

    def noting_tuned(self, method: Method) -> Self:
        in_use = (*self.settings.values(), *self.pins)
        return replace(self, tuned=[own for own in (*self.tuned, method) if own in in_use])

    def with_answers(self, answers: Mapping[str, Sequence[str]]) -> Self:
        """With further answers about its files, by question."""
        return self.with_values({q: [*getattr(self, q), *own] for q, own in answers.items()})

    def with_preset(self, preset: str) -> Self:
        return self.with_settings(*(method.preset(preset) for method in self.settings.values()))

    def with_values(self, values: Mapping[str, object]) -> Self:
        """With other options, and other parameters under names such as "hpf.factors".

        Other plays leave behind all that went with the old ones, and another split leaves behind
        the lists that were made for the old one, unless `values` gives them anew. Likewise a
        share replaces a cut, and a random split or a test file all that goes by time.
        """
        expect(values, Mapping, "values", "a dict of options")
        options: dict[str, Any] = {}
        parameters: dict[str, dict[str, object]] = {}
        for name, value in values.items():
            method, dot, parameter = str(name).lower().partition(".")
            if dot:
                parameters.setdefault(method, {})[parameter.replace("-", "_")] = value
            elif name in self.options():
                options[name] = value
            else:
                known = ", ".join(self.options())
                raise SonglabError(f"There is no option '{name}'. Choose from: {known}.")
        if "plays" in options and not self.has_plays(options["plays"]):
            bound = (name for name, declared in self.options().items() if declared.of_data)
            options = {name: getattr(Study, name) for name in bound} | options
        if options.get("test") or options.get("split_by") in RANDOM:
            options = {name: getattr(Study, name) for name in self.values_of_time} | options
        if "holdout" in options:
            options.setdefault("cut", "")
        study = replace(self, resting=tuple(self.settings.values()), **options)
        if study.division != self.division and "lists" not in options:
            study = replace(study, lists=())
        settings = study.settings
        changed = [
            _settings_of(name, settings).with_values(own) for name, own in parameters.items()
        ]
        return study.with_settings(*changed)


def _settings_of(name: str, settings: Mapping[str, Method]) -> Method:
    from recsys.methods.registry import method_named

    return settings.get(name.lower()) or method_named(name)()


def _identity(file: str | File) -> str:
    return file.token if isinstance(file, File) else os.path.abspath(file)


def expect_study(study: object) -> None:
    expect(study, Study, "study", "a recsys.Study")
