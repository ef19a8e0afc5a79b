"""Running a Study: the one chain from files to results, for the app, the commands and notebooks."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Self, TypeVar

import pandas as pd

from recsys.data.dataset import Dataset
from recsys.data.profile import Profile, profile
from recsys.data.split import Split
from recsys.errors import SonglabError
from recsys.evaluation.comparison import Contender, contender, line_up
from recsys.evaluation.measure import require_held_out
from recsys.formats.answers import target_for
from recsys.formats.reading import Preview
from recsys.methods.given_lists import GivenLists, lists_from
from recsys.methods.method import Method, expect_method
from recsys.methods.model import Model
from recsys.ranking.rules import Rules
from recsys.runtime.progress import Progress
from recsys.runtime.store import Store
from recsys.runtime.tasks import Task
from recsys.study import sources
from recsys.study.declared import FileName
from recsys.study.dossier import Dossier, compile_dossier
from recsys.study.evaluation import Evaluation
from recsys.study.experiment import Experiment, key_of
from recsys.study.fits import Fit, fitting
from recsys.study.options import Group
from recsys.study.sources import Loaded
from recsys.study.study import Study, expect_study
from recsys.study.validation import Validation

T = TypeVar("T")

LARGE_SAMPLE = 10_000


class Run:
    """A Study's results, each computed when it is first asked for.

    store: Where results are kept. By default, in memory for as long as the Run lives.
    wait: Gets a task's result. The commands show progress there, and the app polls a job.

    >>> run = recsys.Run(recsys.Study(plays="plays.txt", methods=["popularity", "item-item"]))
    >>> run.evaluate().ranking()
    ['item-item', 'popularity']
    """

    def __init__(
        self, study: Study, store: Store | None = None, wait: Callable[[Task[Any]], Any] = Task.run
    ) -> None:
        expect_study(study)
        self.study, self._wait = study, wait
        self.store = replace(store or Store(), scope=sources.scope_of(study))
        if sources.has_uploads(study):
            self.store = replace(self.store, cluster=None)

    def __repr__(self) -> str:
        return f"<Run of {self.study!r}>"

    @cached_property
    def _opening(self) -> Task[Loaded]:
        return sources.opening(self.study, self.store)

    @cached_property
    def loaded(self) -> Loaded:
        """The plays and any test file, after the filters."""
        whole: Loaded = self._wait(self._opening)
        minimums = self.study.values_in(Group.FILTERS)
        if set(minimums.values()) == {1}:
            return whole
        key = ("filter", whole.key, *minimums.items())
        return self._wait(self.store.task("Filtering", key, lambda _: whole.filtered(**minimums)))

    @property
    def data(self) -> Dataset:
        """The plays, after the filters."""
        return self.loaded.data

    @cached_property
    def unsplit(self) -> Dataset:
        """All the plays, as `model` fits on them."""
        return self.data.for_target(self.study.target)

    @cached_property
    def split(self) -> Split:
        """The training data, and the held-out songs."""
        study, loaded = self.study, self.loaded

        def make(progress: Progress) -> Split:
            repeats_only = study.score_on == "repeats"
            return loaded.data.split(
                study.holdout,
                study.seed,
                by=study.split_by,
                cut=study.cut or None,
                until=study.until or None,
                target=study.target,
                repeats_only=repeats_only,
                test=loaded.test,
            )

        key = ("split", loaded.key, *study.values_in(Group.SEED, Group.SPLIT, Group.TARGET).items())
        return self._wait(self.store.task("Splitting", key, make))

    @cached_property
    def rules(self) -> Rules:
        """The Study's, with the songs that its files name."""
        study = self.study
        if not (study.only or study.without):
            return sources.rules_of(study, self.data)
        files = [sources.stamp(file) if file else None for file in (study.only, study.without)]
        answers = repr(study.guidance.texts)
        key = ("rules", self.data.fingerprint, study.rules, study.genres, study.without_genres)
        data = self.data  # A job must not ask for it.
        task = self.store.task(
            "Reading the rules", (*key, *files, answers), lambda _: sources.rules_of(study, data)
        )
        return self._wait(task)

    @cached_property
    def experiment(self) -> Experiment:
        study = self.study
        return Experiment(
            self.split, study.seed, study.k, study.sample or None, self.store, self.rules
        )

    @cached_property
    def validation(self) -> Validation:
        return Validation(self.split.train, self.study.seed, self.study.k, self.store, self.rules)

    @cached_property
    def contenders(self) -> list[Contender]:
        """The methods, the lists made elsewhere, and the pinned runs."""
        lists = [self._wait(self.reading_lists(file)) for file in self.study.lists]
        contenders = line_up([*self.study.methods, *lists])
        for number, pin in enumerate(self.study.pins, start=1):
            contenders.append(contender(pin, contenders, label=f"{pin.label}, pin {number}"))
        return contenders

    def sampled_if_huge(self) -> Self:
        """A log that is too large to explore whole, cut down to a sample of its listeners."""
        if self.study.listeners or not self.study.plays:
            return self
        listeners = self._wait(sources.sizing(self.study, self.store))
        return type(self)(replace(self.study, listeners=listeners), self.store, self._wait)

    def sampled_if_large(self) -> Self:
        """Scoring everybody in large data takes minutes."""
        if self.study.sample or not self.experiment.is_large:
            return self
        return type(self)(replace(self.study, sample=LARGE_SAMPLE), self.store, self._wait)

    def evaluate(self) -> Evaluation:
        """Fit every contender on the training data, and score it on the held-out songs."""
        if not self.contenders:
            raise SonglabError("Give at least one method to evaluate.")
        require_held_out(self.split)
        results = {c.name: self._wait(self.experiment.result(c.method)) for c in self.contenders}
        return Evaluation.of(self.experiment, self.contenders, results, self.study)

    def backtest(self) -> pd.DataFrame:
        """As `recsys.backtest`, at the Study's windows. Lists made elsewhere are left out."""
        return self.experiment.backtests(self.contenders, self.study.windows, self._wait)

    def model(self, method: Method) -> Model:
        """A method fitted on all the data, with nothing held out."""
        expect_method(method)
        fit: Fit = self._wait(self.fitting(method))
        return fit.model(method, self.unsplit, self.rules)

    def fitting(self, method: Method) -> Task[Fit]:
        return fitting(method, self.unsplit, self.study.seed, self.store)

    def reading_lists(self, file: FileName) -> Task[GivenLists]:
        guidance, name = self.study.guidance, sources.name_of(file)
        answers = (guidance.about(target) for target in ("lists", target_for(name)))
        key = ("lists", sources.stamp(file), *map(repr, answers))
        return self.store.task(f"Reading {name}", key, lambda _: lists_from(file, guidance))

    def history(
        self, files: Sequence[FileName], answers: Mapping[str, Sequence[str]] | None = None
    ) -> tuple[Dataset, list[Preview]]:
        """One person's own plays, and how their files were understood. `answers` are extra."""
        return sources.loader_of(self.study.with_answers(answers or {})).history(files, self.data)

    def previewing(self) -> Task[list[Preview]]:
        """How each of the data's files is understood, as far as it is."""
        study, loader = self.study, sources.loader_of(self.study)

        def make(progress: Progress) -> list[Preview]:
            previews = loader.previews(study.plays, "plays")
            columns = previews[0].layout.names if previews[0].layout else ()
            previews += loader.previews([study.songs], "songs") if study.songs else []
            return previews + (loader.previews([study.test], "test", columns) if study.test else [])

        return self.store.task("Looking at the columns", ("columns", self._opening.key), make)

    def profiling(self) -> Task[Profile]:
        data = self.data
        return self.store.task("Profiling", ("profile", data.fingerprint), lambda _: profile(data))

    def reporting(self, lay_out: Callable[[Dossier], T]) -> Task[T]:
        study, experiment, contenders = self.study, self.experiment, self.contenders
        require_held_out(experiment.split)
        unscored = Evaluation(
            experiment.split, contenders, {}, study.k, experiment=experiment, study=study
        )

        def make(progress: Progress) -> T:
            return lay_out(compile_dossier(unscored, study, progress))

        others = [name for name in Study.options() if name not in ("methods", "pins")]
        words = tuple(tuple(Study.options()[name].words(getattr(study, name))) for name in others)
        key = (
            "report",
            lay_out,
            self._opening.key,
            words,
            experiment.key,
            key_of(contenders),
            repr(study.methods),
        )
        return self.store.task("Making the report", key, make)
