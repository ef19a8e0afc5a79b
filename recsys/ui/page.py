"""Defines `Page`, which gives a page's parts the tab, its Run, and ways to wait for results."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from recsys.dataset import Dataset, Split
from recsys.engine.evaluation import Evaluation
from recsys.engine.fits import fitting_for
from recsys.engine.loading import sizing
from recsys.engine.run import Run
from recsys.engine.scoring import fit_of, model_of, opening_listener, result_of
from recsys.engine.series import backtest
from recsys.errors import SonglabError
from recsys.evaluation.contenders import Contender, find, line_up, sitting_out, with_yardsticks
from recsys.evaluation.listener import Listener, is_known
from recsys.evaluation.scoring import Scoring, is_large
from recsys.evaluation.verdict import Verdict
from recsys.methods.method import Method, can_learn_for_few
from recsys.methods.model import Model
from recsys.ui.own import SONG_FILES, named
from recsys.ui.state import CompareState
from recsys.ui.tab import Tab
from recsys.ui.waiting import LONG_PATIENCE, PATIENCE, NotReadyError, Waiter
from recsys.words import count

LARGE_SAMPLE = 10_000
"""How many listeners of large data are scored, unless the visitor asks for all."""


class Page(Waiter):
    """Stands for a tab during one run of a page's script.

    `prepare` waits for the data, the split, the rules and any lists. Once `require_run` has passed,
    `run` has them all at hand. Parts that can do without look at `data` and `split`.
    """

    def __init__(self, tab: Tab) -> None:
        self.tab, self.run = tab, Run(tab.study, tab.store)
        super().__init__(self.run.store)
        self.data: Dataset | None = None
        self.split: Split | None = None
        self.obstacle: SonglabError | NotReadyError | None = None
        """The error or the unfinished job that stopped `prepare`."""

    def prepare(self) -> None:
        """Takes the Run as far as it gets now. Large data is sampled unless all is asked for."""
        self._take_stand_ins()
        try:
            view, study = self.tab.view, self.run.study
            if study.plays and not (view.read_all or study.listeners):
                self._sample(listeners=self.need(sizing(self.run.files)))
            self.need(self.run.reading())  # Held, it need not be read again for another filter.
            self.data = self.need(self.run.filtering()).data
            if is_large(self.data) and not (view.score_all or study.sample):
                self._sample(sample=LARGE_SAMPLE)
            self.split = self.need(self.run.splitting())
            self.need(self.run.reading_rules())
            for file in study.lists:
                self.need(self.run.reading_lists(file))
            self._drop_absent_names()
        except (SonglabError, NotReadyError) as obstacle:
            self.obstacle = obstacle

    def _take_stand_ins(self) -> None:
        """Chooses the methods that stand in for the usual ones, so that the sidebar shows them."""
        if stand_ins := self.run.stand_ins:
            study = self.tab.study
            self.tab.notices.append(sitting_out(line_up(study.methods), study.target))
            self.tab.study = study.with_values({"methods": [own.name for own in stand_ins]})
            self.run = Run(self.tab.study, self.tab.store)

    def _drop_absent_names(self) -> None:
        """Drops a baseline that is not here, and says so. Trust in absent lists lapses too."""
        study, lineup = self.run.study, self.run.lineup
        if not (study.baseline or study.trust):
            return
        outside = [own for own in lineup if own.is_outside]
        trust = [name for name in study.trust if find(outside, name)]
        try:
            self.run.with_baseline(lineup)
        except SonglabError:
            self.tab.drop_baseline()
        if (kept := replace(study, trust=trust, baseline=self.tab.study.baseline)) != study:
            self.tab.study = replace(self.tab.study, trust=trust)
            self.run = Run(kept, self.tab.store)

    def _sample(self, **sizes: Any) -> None:
        if any(sizes.values()):
            self.run = Run(replace(self.run.study, **sizes), self.tab.store)

    def require_run(self) -> None:
        """Ends the drawing of the page unless `prepare` got through."""
        if self.obstacle:
            raise self.obstacle

    def require_song_files(self) -> None:
        """Ends the drawing of downloads while a rule's file of songs is lost."""
        if lost := self.tab.lost.intersection(SONG_FILES) - self.tab.value.held:
            raise NotReadyError(
                f"To download, add {named(lost)} again under “Rules for the lists”, "
                "or choose “Go on without”"
            )

    @property
    def has_times(self) -> bool:
        """Whether the data has times, as far as that is known yet."""
        return self.data is not None and self.data.has_times

    def offers(self, method: Method) -> bool:
        """Tells whether a method can be chosen: it suits the data, or is chosen already."""
        study = self.tab.study
        suits = method.suits(self.split.train) if self.split else not method.needs
        return suits or method.name in study.method_names

    def sliders_of(self, method: Method) -> list[str]:
        """Names a method's parameters that can matter for the data, and any that were moved."""
        useful = method.useful_params(self.has_times, self.tab.study.target)
        moved = method.changes_from(type(method)())
        return [name for name in method.params() if name in useful or name in moved]

    def poll_model(self, scoring: Scoring, method: Method) -> Model | None:
        fit = self.poll(fit_of(scoring, method))
        return model_of(scoring, method, fit) if fit else None

    def need_model(self, method: Method) -> Model:
        scoring = self.run.scoring
        return model_of(scoring, method, self.need(fit_of(scoring, method), PATIENCE))

    def poll_model_for(self, listener: Listener, scoring: Scoring, method: Method) -> Model | None:
        """Returns the model or, while it is fitted, one that gives this listener the same list."""
        if self.store.peek(fit_of(scoring, method)) or not can_learn_for_few(method):
            return self.poll_model(scoring, method)
        self.poll(fit_of(scoring, method), patience=0)
        has_old_list = method.name in self.tab.state(CompareState).seen
        task = fitting_for(method, scoring.split.train, listener.history)
        part = self.poll(task, patience=LONG_PATIENCE / 2 if has_old_list else 0)
        return model_of(scoring, method, part) if part else None

    def poll_evaluation(
        self, scoring: Scoring, lineup: Sequence[Contender], urgent: bool = True
    ) -> tuple[Evaluation, list[str]]:
        """Returns an evaluation of the contenders that are ready so far, and what has failed."""
        tasks = {own.name: result_of(scoring, own.method) for own in lineup}
        results, failures = self.gather(tasks, urgent)
        ready = [own for own in lineup if own.name in results]
        return Evaluation(scoring, ready, results, self.store), failures

    @cached_property
    def field(self) -> list[Contender]:
        """The contenders, and the simple methods that the advice weighs them against."""
        return with_yardsticks(self.run.contenders, self.run.split.train)

    def poll_verdict(self, field: Evaluation) -> tuple[Verdict, bool]:
        """Returns the verdict on the results so far, and whether that is the final one."""
        scoring, cuts = self.run.scoring, self.run.study.windows
        is_final = field.scoring == scoring and not self.waiting
        windows = None
        if cuts > 1 and is_final:
            try:
                windows = self.poll(backtest(scoring, field.contenders, cuts), urgent=False)
                is_final = windows is not None
            except SonglabError as error:
                self.tab.errors.append(f"The advice has no backtest. {error.problem}")
        return field.verdict(windows or ()), is_final

    def need_listener(self) -> Listener:
        """Returns the tab's listener, who is one worth looking at until another is picked."""
        tab, split, state = self.tab, self.run.split, self.tab.state(CompareState)
        times = state.matched.times if state.matched else None
        if state.is_new_listener:
            return self._edited(Listener.of(split, "", state.edits, times))
        if (user := tab.view.user) and not is_known(split, user):
            edits = "" if state.edits is None else " The edits to their history are not used."
            tab.errors.append(
                f"There is no listener '{user[:80]}' here, so this is another.{edits}"
            )
            tab.look_at(None)
        if tab.view.user is None:
            tab.look(user=self.need(opening_listener(split, self.run.study.seed)))
        listener = Listener.of(split, tab.view.user or "", state.edits, times, state.step)
        if listener.step and listener.step.number != state.step:
            tab.notices.append(f"This listener has no step {state.step:,}, so this is the nearest.")
            state.step = listener.step.number
        return self._edited(listener)

    def _edited(self, listener: Listener) -> Listener:
        """Returns a listener, and says if the training data lacks songs of an edited history."""
        edits = self.tab.state(CompareState).edits
        if edits is not None and (absent := len(edits) - listener.history.plays.nnz) > 0:
            self.tab.notices.append(
                f"The methods do not see {count(absent, 'song')} of this history, "
                "which nobody plays in the training data as it is now."
            )
        return listener
