"""One run of a page: the tab's choices, and the background jobs that they call for."""

import time
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar

from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from recsys.cache import Task
from recsys.errors import SonglabError
from recsys.evaluation.comparison import Comparison, Contender
from recsys.experiment import Experiment, Store
from recsys.jobs import Job, Jobs
from recsys.methods.base import Method, Model
from recsys.present.listener import Listener, opening_user
from recsys.sources import Loaded, Sources
from recsys.ui.tab import Tab

T = TypeVar("T")

PATIENCE = 0.12
"""Seconds for which a page waits for a new job, rather than draw itself twice."""
QUICK_USERS = 4000
"""The sample behind a first estimate."""
LARGE_ROWS, LARGE_SAMPLE = 5_000_000, 10_000
"""Beyond so many rows only a sample is scored, unless the visitor asks for all."""


def _is_open(session: str) -> bool:
    return not runtime.exists() or runtime.get_instance().is_active_session(session)


JOBS = Jobs(_is_open)


class NotReadyError(Exception):
    """The rest of the page has to wait for a job."""


class Lab:
    def __init__(self, tab: Tab) -> None:
        context = get_script_run_ctx()
        self.tab, self._owner = tab, context.session_id if context else ""
        self._wanted: dict[Hashable, Job[Any]] = {}
        self.waiting: dict[Hashable, Job[Any]] = {}
        """The jobs that were unfinished when this run asked for their result."""

    def job(self, task: Task[T], urgent: bool = True) -> Job[T]:
        """Start a task, or keep it going, without waiting for it."""
        self._wanted[task.key] = JOBS.want(task, self._owner, 5 if urgent else 15)
        return self._wanted[task.key]

    def get(self, task: Task[T], urgent: bool = True, patience: float = PATIENCE) -> T | None:
        """A task's result, or None for now: the page runs again once it is there."""
        job = self.job(task, urgent)
        if not job.finished.wait(max(job.started + patience - time.monotonic(), 0)):
            self.waiting[job.key] = job
            return None
        if job.error:
            raise job.error.with_traceback(None)
        return job.value

    def need(self, task: Task[T], patience: float = 0.8) -> T:
        if (value := self.get(task, patience=patience)) is None:
            raise NotReadyError(task.label)
        return value

    def quick(self, key: tuple[Hashable, ...], make: Callable[[], T]) -> T:
        """Work of well under a second, done here and remembered."""
        return self.store.task("", key, lambda _: make()).run()

    def release_the_rest(self) -> None:
        JOBS.keep_only(self._owner, self._wanted)

    @cached_property
    def sources(self) -> Sources:
        return self.tab.data.sources(self.tab.launch)

    @cached_property
    def store(self) -> Store:
        return replace(self.tab.launch.store, scope=self.sources.scope)

    @cached_property
    def unfiltered(self) -> Loaded:
        return self.need(self.store.open(self.sources))

    @cached_property
    def loaded(self) -> Loaded:
        return self.need(self.store.filtered(self.unfiltered, self.tab.protocol))

    @property
    def is_large(self) -> bool:
        return self.loaded.data.plays.nnz > LARGE_ROWS

    @cached_property
    def experiment(self) -> Experiment:
        protocol = self.tab.protocol
        split = self.need(self.store.split(self.loaded, protocol))
        sample = LARGE_SAMPLE if self.is_large and not self.tab.score_all else None
        return Experiment(split, protocol.seed, protocol.k, sample, self.store)

    @cached_property
    def estimate(self) -> Experiment:
        """The experiment on a sample that takes a moment, unless all users take no longer."""
        if len(self.experiment.split.test.users) <= 3 * QUICK_USERS:
            return self.experiment
        return replace(self.experiment, sample=QUICK_USERS // (4 if self.is_large else 1))

    @cached_property
    def contenders(self) -> list[Contender]:
        return self.tab.contenders

    def model(self, method: Method, experiment: Experiment | None = None) -> Model | None:
        experiment = experiment or self.experiment
        return experiment.model(method) if self.get(experiment.fit(method)) else None

    def need_model(self, method: Method) -> Model:
        self.need(self.experiment.fit(method), PATIENCE)
        return self.experiment.model(method)

    def gather(
        self,
        task: Callable[[Method], Task[T]],
        contenders: Iterable[Contender],
        urgent: bool = True,
    ) -> tuple[dict[str, T], list[str]]:
        """The results that are ready, by name, and what has failed."""
        tasks = {contender.name: task(contender.method) for contender in contenders}
        for own in tasks.values():  # All start before any is waited for.
            self.job(own, urgent)
        ready: dict[str, T] = {}
        failures = []
        for name, own in tasks.items():
            try:
                value = self.get(own, urgent, PATIENCE if urgent else 0)
            except SonglabError as error:
                failures.append(str(error))
            else:
                ready |= {} if value is None else {name: value}
        return ready, failures

    def comparison(self, experiment: Experiment, urgent: bool = True) -> Comparison | None:
        """Of the contenders whose results are ready."""
        results, _ = self.gather(experiment.result, self.contenders, urgent)
        ready = [contender for contender in self.contenders if contender.name in results]
        return Comparison(experiment.split, ready, results, experiment.k) if ready else None

    def table(self, comparison: Comparison, make: Callable[[Comparison], T]) -> T:
        """A function of a comparison, remembered."""
        methods = tuple((c.name, c.label, c.method.identity()) for c in comparison.contenders)
        # Timings are in some tables, and differ if a result has been computed anew.
        results = tuple(result.evaluate_seconds for result in comparison.results.values())
        key = (make.__qualname__, self.experiment.key, comparison.k, len(comparison.users))
        return self.quick((*key, methods, results), lambda: make(comparison))

    @property
    def listener(self) -> Listener:
        """The tab's listener, who is one worth looking at until another is picked."""
        tab, split = self.tab, self.experiment.split
        if tab.user and max(split.train.find_user(tab.user), split.test.find_user(tab.user)) < 0:
            tab.messages.append(f"There is no listener '{tab.user[:80]}' here, so this is another.")
            tab.look_at(None)
        if tab.user is None and tab.edits is None:
            tab.user = self.need(opening_user(self.experiment))
        return Listener.of(split, tab.user or "", tab.edits)
