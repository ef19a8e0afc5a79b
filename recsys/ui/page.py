"""What every part of a page gets: the tab, the jobs, and the tab's Study as far as it has run."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from recsys.errors import SonglabError
from recsys.evaluation.comparison import Contender
from recsys.evaluation.listener import Listener, is_known
from recsys.evaluation.result import Result
from recsys.methods.method import Method, can_learn_for_few
from recsys.methods.model import Model
from recsys.study.evaluation import Evaluation
from recsys.study.experiment import Experiment
from recsys.study.run import Run
from recsys.ui.lab import LONG_PATIENCE, PATIENCE, Lab, NotReadyError
from recsys.ui.tab import Tab


class Page:
    """Asking for what is not there yet raises `NotReadyError`."""

    def __init__(self, tab: Tab) -> None:
        self.tab, self.lab = tab, Lab()
        self.as_chosen = Run(tab.study, tab.store, self.lab.need)

    @cached_property
    def run(self) -> Run:
        """Of a huge log, on a sample of listeners, unless the visitor asks for all."""
        return self.as_chosen if self.tab.view.read_all else self.as_chosen.sampled_if_huge()

    @cached_property
    def scored(self) -> Run:
        """The run as it is scored: for large data on a sample, unless the visitor asks for all."""
        return self.run if self.tab.view.score_all else self.run.sampled_if_large()

    @cached_property
    def has_times(self) -> bool:
        """As far as is known yet. Asked once, since each asking waits for data that is loading."""
        with suppress(SonglabError, NotReadyError):
            return self.run.data.has_times
        return False

    def offers(self, method: Method) -> bool:
        study = self.tab.study
        is_there = {"times": self.has_times, "repeats": study.target == "all"}
        return is_there.get(method.needs, True) or method.name in study.method_names

    def sliders_of(self, method: Method) -> list[str]:
        """Those that can matter for the data, and any that have been moved."""
        useful, moved = method.useful_params(self.has_times), method.changes_from(type(method)())
        return [name for name in method.params() if name in useful or name in moved]

    @property
    def experiment(self) -> Experiment:
        return self.scored.experiment

    @property
    def contenders(self) -> list[Contender]:
        return self.run.contenders

    def model(self, method: Method, experiment: Experiment | None = None) -> Model | None:
        experiment = experiment or self.experiment
        return experiment.model(method) if self.lab.get(experiment.fit(method)) else None

    def model_for(
        self, listener: Listener, method: Method, experiment: Experiment | None = None
    ) -> Model | None:
        """While the whole fit runs, one that gives this listener just the same scores."""
        experiment = experiment or self.experiment
        if experiment.fit(method).peek() or not can_learn_for_few(method):
            return self.model(method, experiment)
        self.lab.get(experiment.fit(method), patience=0)
        patience = LONG_PATIENCE / 2 if self.tab.state.compare.seen.get(method.name) else 0
        part = self.lab.get(experiment.fit_for(method, listener), patience=patience)
        return part.model(method, experiment.split.train, experiment.rules) if part else None

    def need_model(self, method: Method) -> Model:
        self.lab.need(self.experiment.fit(method), PATIENCE)
        return self.experiment.model(method)

    def results(
        self, experiment: Experiment, contenders: Sequence[Contender], urgent: bool = True
    ) -> tuple[dict[str, Result], list[str]]:
        """Those that are ready, by name, and what has failed."""
        return self.lab.gather({c.name: experiment.result(c.method) for c in contenders}, urgent)

    def evaluation(self, experiment: Experiment, urgent: bool = True) -> Evaluation | None:
        """Of the contenders whose results are ready."""
        results, _ = self.results(experiment, self.contenders, urgent)
        return Evaluation.of(experiment, self.contenders, results) if results else None

    @cached_property
    def listener(self) -> Listener:
        self.choose_listener()
        return Listener.of(self.run.split, self.tab.view.user or "", self.tab.state.compare.edits)

    def choose_listener(self) -> None:
        """The tab's listener is one worth looking at, until another is picked."""
        tab, split = self.tab, self.run.split
        if (user := tab.view.user) and not is_known(split, user):
            tab.errors.append(f"There is no listener '{user[:80]}' here, so this is another.")
            tab.look_at(None)
        if tab.view.user is None and tab.state.compare.edits is None:
            tab.look(user=self.lab.need(self.experiment.opening_user()))
