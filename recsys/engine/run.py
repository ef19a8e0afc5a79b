"""Running a Study: the one chain from files to results, for the app, the commands and notebooks."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import pandas as pd

from recsys.data.uses import CORE, USES
from recsys.dataset import Dataset, Split
from recsys.engine import breakdowns, loading, series, validation
from recsys.engine.evaluation import Evaluation
from recsys.engine.fits import Fit, fitting
from recsys.engine.loading import DataFiles, Input, Loaded
from recsys.errors import SonglabError
from recsys.evaluation.columns import criterion_named
from recsys.evaluation.contenders import (
    Contender,
    all_methods,
    contender,
    find,
    line_up,
    sitting_out,
    taking_part,
    with_baseline,
    with_trust,
)
from recsys.evaluation.result import named_after
from recsys.evaluation.scoring import Scoring
from recsys.evaluation.segments import Criterion
from recsys.formats.answers import Answers
from recsys.formats.columns.reading import Preview
from recsys.formats.info import Info
from recsys.formats.load import Loader
from recsys.methods.given_lists import GivenLists
from recsys.methods.method import Method, expect_method
from recsys.methods.model import Model
from recsys.methods.registry import METHODS
from recsys.ranking.rules import Rules
from recsys.runtime.memory import SHARED
from recsys.runtime.tasks import Store, Task
from recsys.study import sources
from recsys.study.options import PIN, Group
from recsys.study.study import Study, expect_study
from recsys.study.versions import FileName


class Run:
    """A Study's results, each computed on the caller's thread when it is first asked for.

    store: Where results are kept. By default, in memory for as long as the Run lives.
    for_lists: Whether `model` will be asked for. For new releases that spares a second reading.

    The calls that end in "ing" return the tasks behind the results, for the app to wait on.

    >>> run = recsys.Run(recsys.Study(plays="plays.txt", methods=["popularity", "item-item"]))
    >>> run.evaluate().ranking()
    ['item-item', 'popularity']
    """

    def __init__(
        self, study: Study, store: Store | None = None, *, for_lists: bool = False
    ) -> None:
        expect_study(study)
        store, token = store or Store(), sources.upload_token(study)
        self.study, self.for_lists = study, for_lists
        self.store = replace(
            store,
            scope=store.memory.scope_of(token) if token else SHARED,
            cluster=None if sources.has_uploads(study) else store.cluster,
        )

    def __repr__(self) -> str:
        return f"<Run of {self.study!r}>"

    @cached_property
    def files(self) -> DataFiles:
        """Songs that nobody played are read only where they are the new releases."""
        needs_unplayed = self.for_lists or bool(self.study.test)
        return DataFiles.of(self.study, self.study.target == "releases" and needs_unplayed)

    def reading(self) -> Task[Loaded]:
        return loading.reading(self.files)

    def filtering(self) -> Task[Loaded]:
        minimums = self.study.values_in(Group.FILTERS)
        if set(minimums.values()) == {1}:
            return self.reading()
        return loading.filtering(self.reading(), minimums)

    def reading_for_lists(self) -> Task[Loaded]:
        """Gives the data behind `unsplit`."""
        return Run(self.study, self.store, for_lists=True).filtering()

    def splitting(self) -> Task[Split]:
        return loading.splitting(self.filtering(), self.study.splitter)

    def splitting_for_validation(self) -> Task[Split]:
        return validation.inner_split(self.split.train, self.study.seed)

    def reading_rules(self) -> Task[Rules]:
        return loading.reading_rules(self.study, self.data, self.loaded.test)

    def reading_lists(self, file: FileName) -> Task[GivenLists]:
        return loading.reading_lists(Input.of(file), self.study.guidance)

    def fitting(self, method: Method) -> Task[Fit]:
        """Fits a method on all the data, with nothing held out."""
        return fitting(method, self.unsplit, self.study.seed)

    @cached_property
    def loaded(self) -> Loaded:
        """The plays and any test file, after the filters."""
        return self.store.run(self.filtering())

    @property
    def data(self) -> Dataset:
        """The plays, after the filters."""
        return self.loaded.data

    @cached_property
    def unsplit(self) -> Dataset:
        """All the plays, for the Study's target, as `model` fits on them."""
        study = self.study
        is_at_hand = study.target != "releases" or self.files.loader.keeps_unplayed
        data = self.data if is_at_hand else self.store.run(self.reading_for_lists()).data
        return data.for_target(study.target, study.given)

    @cached_property
    def split(self) -> Split:
        """The training data, and the held-out songs."""
        _ = self.loaded  # Held here, the data is read once even if the cache has no room for it.
        return self.store.run(self.splitting())

    @cached_property
    def rules(self) -> Rules:
        """The Study's rules, with the songs that its files name."""
        return self.store.run(self.reading_rules())

    @cached_property
    def scoring(self) -> Scoring:
        study = self.study
        sample = study.sample or None
        return Scoring(self.split, study.seed, study.k, sample, self.rules, study.metric)

    @cached_property
    def validation(self) -> Scoring:
        """The Study's scoring on a split of the training data, for tuning."""
        split = self.store.run(self.splitting_for_validation())
        return replace(self.scoring, split=split, sample=validation.USERS)

    @cached_property
    def chosen(self) -> list[Contender]:
        """The methods, the lists made elsewhere, and the pinned runs."""
        study = self.study
        lists = [self.store.run(self.reading_lists(file)) for file in study.lists]
        contenders = line_up([*study.methods, *self.stand_ins, *lists])
        for number, pin in enumerate(study.pins, start=1):
            contenders.append(contender(pin, contenders, label=f"{pin.label}, pin {number}"))
        return contenders

    @property
    def stand_ins(self) -> list[Method]:
        """These take the place of the usual four methods, where those all sit out."""
        study, use = self.study, USES[self.study.splitter.use]
        is_usual = set(CORE) <= set(study.method_names)
        if not is_usual or any(method.serves(study.target) for method in study.methods):
            return []
        return [study.settings[name] for name in use.methods]

    @cached_property
    def lineup(self) -> list[Contender]:
        """Those of the chosen that can make lists for the Study's target."""
        return taking_part(self.chosen, self.study.target)

    @property
    def sitting_out(self) -> str:
        """A sentence on the chosen that cannot, or empty text."""
        return sitting_out(self.chosen, self.study.target)

    @cached_property
    def contenders(self) -> list[Contender]:
        """The lineup and what runs today, with that and any trusted lists marked."""
        return self.with_baseline(with_trust(self.lineup, self.study.trust))

    @cached_property
    def listener_info(self) -> Info | None:
        """The Study's table of listeners, if it has one."""
        reading = breakdowns.reading_listeners(self.study, self.split)
        return self.store.run(reading) if reading else None

    @cached_property
    def criteria(self) -> tuple[Criterion, ...]:
        """What the Study breaks its results down by."""
        if not self.study.by:
            return ()
        offered = breakdowns.offered(self.store, self.split, self.study)
        return tuple(dict.fromkeys(criterion_named(name, offered) for name in self.study.by))

    def with_baseline(self, lineup: list[Contender]) -> list[Contender]:
        """Marks the Study's baseline, which may also be a resting method or spelled as a pin."""
        if not (name := self.study.baseline):
            return lineup
        if find(lineup, name) or name.partition(",")[0].lower() not in METHODS:
            return with_baseline(lineup, name)
        as_set = self.study.settings.get(name.lower())
        return with_baseline(lineup, as_set or PIN.read(name, "baseline"))

    def with_all_methods(self) -> Study:
        """Returns the Study with every method that the data can serve, besides the chosen ones."""
        names = [
            *all_methods(replace(self.data, splitter=self.study.splitter)),
            *self.study.method_names,
        ]
        return self.study.with_values({"methods": names})

    def evaluate(self) -> Evaluation:
        """Fits every contender on the training data, and scores it on the held-out songs."""
        if self.sitting_out and not self.contenders:
            raise SonglabError(f"{self.sitting_out} Choose another method.")
        series.require_lists(self.contenders, self.split, self.study.windows)
        criteria = self.criteria  # A wrong name is refused before the slow work.
        evaluation = Evaluation.run(self.store, self.scoring, self.contenders, self.study)
        return replace(evaluation, criteria=criteria)

    def backtest(self) -> pd.DataFrame:
        """Runs `recsys.backtest` at the Study's windows, without lists that name no cut."""
        scoring = self.scoring
        windows = self.store.run(series.backtest(scoring, self.contenders, self.study.windows))
        return named_after(scoring.metric, series.window_table(windows, scoring.k))

    def model(self, method: Method) -> Model:
        """Returns a method fitted on all the data, with nothing held out."""
        expect_method(method)
        return self.store.run(self.fitting(method)).model(method, self.unsplit, self.rules)

    def history(
        self, files: Sequence[FileName], data: Dataset, answers: Sequence[Answers] = ()
    ) -> tuple[Dataset, list[Preview]]:
        """Reads one person's plays for some data, and tells how their files were understood."""
        guidance = self.study.guidance
        guidance = replace(guidance, answers=(*answers, *guidance.answers))
        return Loader(guidance).history(files, data)
