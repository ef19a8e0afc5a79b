"""Defines `Study`, which holds all that a result depends on. `declared.py` has its options."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import fields, replace
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, Self

from recsys.data.splitter import Splitter
from recsys.dates import END_OF_TIME, to_seconds
from recsys.errors import SonglabError, expect
from recsys.formats.answers import (
    FEATURES,
    KEYED,
    LISTENERS,
    PLAYS,
    QUESTIONS,
    Answers,
    Guidance,
    spell_answer,
)
from recsys.study.declared import RANDOM, SECTIONS, TITLE, Declared
from recsys.study.options import TEXT, Group, Option
from recsys.study.recall import GIVEN_FOR, Recall, checked
from recsys.study.slots import LISTS, Slot, owners
from recsys.study.versions import identity_of, name_of

if TYPE_CHECKING:
    from recsys.methods.method import Method

SINGLE_FILES = {
    "songs": "songs",
    "test": "test",
    "only": "only",
    "without": "without",
    LISTENERS: "listener_info",
}
"""This maps the role of each single file that can be asked about to the option that names it."""


class Study(Declared):
    """The data and how it is read, the filters, the split, the methods, and the report's text.

    It is frozen. A settings file, a link and a command line each spell all of it, and `Run`
    computes its results. `songlab report --help` describes every option.

    >>> study = recsys.Study(plays="plays.txt", seed=3, methods=["hpf", recsys.ALS(factors=8)])
    >>> study.with_values({"k": 10, "hpf.factors": 5}).methods
    (HPF(factors=5), ALS(factors=8))
    """

    def __post_init__(self) -> None:
        """Checks every value, and gives each meaning one form, so that like Studies are equal."""
        for name, declared in self.options().items():
            self._set(name, declared.read(getattr(self, name), name))
        expect(self.recall, Recall, "recall", "that of another Study")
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
        if self.features and not self.plays:
            raise SonglabError("Features go with a PLAYS file. Give one.")
        self._settle_methods()
        self._settle_rules()

    def _settle_rules(self) -> None:
        from recsys.ranking.rules import Rules

        expect(self.rules, Rules, "rules", "a recsys.Rules")
        if self.rules.only is not None or self.rules.without:
            raise SonglabError("A Study names songs by a file, as in Study(without=path).")
        for name in ("genres", "without_genres"):
            self._set(
                name, tuple(dict.fromkeys([*getattr(self, name), *getattr(self.rules, name)]))
            )
        self._set("rules", replace(self.rules, genres=(), without_genres=()))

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
        self._set("resting", tuple(method for method in resting if method != method.at_defaults()))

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

    @classmethod
    def names_of_data(cls) -> list[str]:
        """Names the options that belong to one file of plays."""
        return [name for name, declared in cls.options().items() if declared.of_data]

    def values_in(self, *groups: Group) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.names_in(*groups)}

    def changes(self) -> dict[str, Any]:
        """Returns the options that are not at their defaults."""
        usual = type(self)()
        values = {name: getattr(self, name) for name in (*self.options(), "rules")}
        return {name: value for name, value in values.items() if value != getattr(usual, name)}

    @property
    def settings(self) -> dict[str, Method]:
        """Every method that there is, by name, whether it is compared or not."""
        from recsys.methods.registry import METHODS

        defaults = {name: method.at_defaults() for name, method in METHODS.items()}
        return defaults | {method.name: method for method in (*self.resting, *self.methods)}

    @property
    def method_names(self) -> list[str]:
        return [method.name for method in self.methods]

    @property
    def division(self) -> tuple[Any, ...]:
        """The values that decide which of the plays are for training."""
        reading = (repr(self.guidance.about("plays")), self.min_seconds, self.sampling, self.items)
        hiding = (
            ()
            if self.test
            else (
                self.holdout,
                self.split_by,
                self.seed,
                self.cut,
                self.until,
                self.target,
                self.given,
            )
        )
        return (*reading, *self.values_in(Group.FILTERS).values(), hiding)

    @property
    def splitter(self) -> Splitter:
        """The rule by which the data is split."""
        cut, until = (to_seconds(own, "date") if own else None for own in (self.cut, self.until))
        repeats_only = self.score_on == "repeats"
        return Splitter(
            self.holdout,
            self.seed,
            self.split_by,
            repeats_only,
            self.target,
            cut,
            until,
            self.given,
        )

    @property
    def values_of_time(self) -> dict[str, Any]:
        """The options that are set, of those that only a split by time can have."""
        values = {name: getattr(self, name) for name in ("cut", "until", "windows")}
        return {name: value for name, value in values.items() if value != getattr(Study, name)}

    @property
    def sampling(self) -> tuple[int, int, int]:
        """How many listeners are read, by which seed, and before when they must have played."""
        if not self.listeners:
            return (0, 0, END_OF_TIME)
        return (self.listeners, self.seed, to_seconds(self.cut, "cut") if self.cut else END_OF_TIME)

    @cached_property
    def guidance(self) -> Guidance:
        return Guidance.of({name: getattr(self, name) for name in QUESTIONS}, self.min_seconds)

    @property
    def slots(self) -> list[Slot]:
        """These are the files that answers can be about."""
        files = {role: getattr(self, name) for role, name in SINGLE_FILES.items()}
        slots = [Slot(PLAYS, self.plays)] if self.plays else []
        slots += [Slot(role, (file,)) for role, file in files.items() if file]
        slots += [Slot(FEATURES, self.features)] if self.features else []
        return [*slots, *(Slot(LISTS, (file,)) for file in self.lists)]

    def answers_about(self, slots: Collection[Slot]) -> list[Answers]:
        """Returns the answers about some of its slots."""
        return [
            own
            for own in self.guidance.answers
            if any(slot in slots for slot in owners(own.target, self.slots))
        ]

    @property
    def stamps(self) -> list[str]:
        """These say which columns the answers were given for, as far as `watched` has seen."""
        return self.recall.stamps(self.slots)

    def has_plays(self, files: object) -> bool:
        """Tells whether these are its files of plays, however their paths are spelled."""
        other = self.options()["plays"].read(files, "plays")
        return list(map(identity_of, other)) == list(map(identity_of, self.plays))

    def with_settings(self, *methods: Method) -> Self:
        """Returns a copy with other settings for some methods, and the same ones compared."""
        settings = self.settings | {method.name: method for method in methods}
        compared = [settings[name] for name in self.method_names]
        return replace(self, methods=compared, resting=tuple(settings.values()))

    def with_tuned(self, method: Method) -> Self:
        """Returns a copy with a method's settings, noted as having been chosen on validation."""
        return self.with_settings(method).noting_tuned(method)

    def noting_tuned(self, method: Method) -> Self:
        in_use = (*self.settings.values(), *self.pins)
        return replace(self, tuned=[own for own in (*self.tuned, method) if own in in_use])

    def answering(self, answers: Answers) -> Self:
        """Returns a copy in which these are all the answers about one file."""
        others = [own for own in self.guidance.answers if own.target != answers.target]
        return self.with_values(spelled([*others, answers]))

    def without_idle_answers(self) -> Self:
        """Returns a copy without the answers about any role that has no file."""
        return self._with_only(self.answers_about(self.slots), self.recall)

    def watched(self) -> Self:
        """Returns a copy that knows its files' columns, and so notices when one is rewritten.

        A file that has been rewritten since the last call keeps only the answers that still hold.
        """
        recall, answers = self.recall.watching(self.guidance.answers, self.slots)
        return self._with_only(answers, recall)

    def checked(self, stamps: object) -> Self:
        """Returns a copy without the answers that, by their stamps, were for other columns."""
        texts = Option(TEXT, Group.DATA, "", many=True).read(stamps, GIVEN_FOR)
        return self._with_only(checked(self.guidance.answers, self.slots, texts), self.recall)

    def _with_only(self, answers: Sequence[Answers], recall: Recall) -> Self:
        if sorted(answers, key=lambda own: own.target) != list(self.guidance.answers):
            return replace(self, recall=recall, **spelled(answers))
        return self if recall == self.recall else replace(self, recall=recall)

    def answers_lost_since(self, before: Study) -> list[str]:
        """Returns a sentence for each role whose file has fewer answers than it had before."""
        sentences = {}
        for slot in self.slots:
            earlier = before.answers_about([own for own in before.slots if own.role == slot.role])
            now = self.answers_about([own for own in self.slots if own.role == slot.role])
            if _count(now) < _count(earlier):
                sentences[slot.role] = (
                    f"{name_of(slot.files[0])} is laid out otherwise than the file that the "
                    "answers were given for, so those that do not fit are not used."
                )
        return list(sentences.values())

    def with_stored(self, values: Mapping[str, object], say: Callable[[str], object]) -> Self:
        """Applies the values of a settings file or a link, and says if answers no longer hold."""
        stored = self.with_values({name: own for name, own in values.items() if name != GIVEN_FOR})
        study = stored.checked(values.get(GIVEN_FOR))
        for sentence in study.answers_lost_since(stored):
            say(sentence)
        return study

    def with_rules_of(self, other: Study) -> Self:
        return replace(self.with_values(other.values_in(Group.RULES)), rules=other.rules)

    def with_preset(self, preset: str) -> Self:
        return self.with_settings(*(method.preset(preset) for method in self.settings.values()))

    def with_values(self, values: Mapping[str, object]) -> Self:
        """Returns a copy with other options, and other parameters such as "hpf.factors".

        Other plays leave behind all that went with the old ones, and another split leaves behind
        the lists that were made for the old one, unless `values` gives them anew. Likewise other
        lists end the trust in the old ones, a share replaces a cut, and a random split or a test
        file all that goes by time.

        Answers leave with their file. They come back for it, or for one with the same columns,
        and to find that out the first rows of both files are read.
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
        answers = {name: options.pop(name) for name in QUESTIONS if name in options}
        if "plays" in options and not self.has_plays(options["plays"]):
            of_data = [name for name in self.names_of_data() if name not in QUESTIONS]
            options = {name: getattr(Study, name) for name in of_data} | options
        if options.get("test") or options.get("split_by") in RANDOM:
            options = {name: getattr(Study, name) for name in self.values_of_time} | options
        if "holdout" in options:
            options.setdefault("cut", "")
        study = replace(self, resting=tuple(self.settings.values()), **options)
        study = study._with_answers_from(self)
        if answers:
            study = replace(study, **answers)
        if study.lists and study.division != self.division and "lists" not in options:
            study = replace(study, lists=())._with_answers_from(study)
        if study.lists != self.lists and "trust" not in options:
            study = replace(study, trust=())
        study = replace(study, rules=study.rules.with_values(parameters.pop("rules", {})))
        settings = study.settings
        changed = [
            _settings_of(name, settings).with_values(own) for name, own in parameters.items()
        ]
        return study.with_settings(*changed)

    def _with_answers_from(self, before: Study) -> Self:
        """Returns a copy whose answers have followed the files that differ from those before."""
        answers = before.guidance.answers
        if not self.has_plays(before.plays):
            answers = tuple(before.answers_about(before.slots))
        recall, kept = before.recall.moving(answers, before.slots, self.slots)
        return self._with_only(kept, recall)


def spelled(answers: Sequence[Answers]) -> dict[str, Any]:
    """Returns answers as values for a Study: for each question, its texts."""
    texts: dict[str, list[str]] = {question: [] for question in QUESTIONS}
    for own in answers:
        for question in QUESTIONS:
            said = getattr(own, question)
            pairs = said.items() if question in KEYED else [("", said)]
            texts[question] += [
                spell_answer(question, own.target, key, value) for key, value in pairs if value
            ]
    return texts


def _count(answers: Sequence[Answers]) -> int:
    return sum(map(len, spelled(answers).values()))


def _settings_of(name: str, settings: Mapping[str, Method]) -> Method:
    from recsys.methods.registry import method_named

    return settings.get(name.lower()) or method_named(name)()


def expect_study(study: object) -> None:
    expect(study, Study, "study", "a recsys.Study")
