"""Polling background jobs, for one run of a page."""

import time
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, TypeVar

from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from recsys.errors import SonglabError
from recsys.runtime.jobs import Job, Jobs
from recsys.runtime.tasks import Task

T = TypeVar("T")

PATIENCE = 0.12
"""Seconds for which a page waits for a new job, rather than draw itself twice."""
LONG_PATIENCE = 0.8
"""The same, for a job without which it has nothing to draw."""
URGENT, LEISURELY = 5, 15
"""A job's niceness."""


SERVER = "server"
"""The owner of jobs that outlive the tab that started them."""


def _is_open(session: str) -> bool:
    if session == SERVER:
        return True
    return not runtime.exists() or runtime.get_instance().is_active_session(session)


JOBS = Jobs(_is_open)


class NotReadyError(Exception):
    """The rest of the page has to wait for a job."""


class Lab:
    def __init__(self) -> None:
        context = get_script_run_ctx()
        self._owner = context.session_id if context else ""
        self._wanted: dict[Hashable, Job[Any]] = {}
        self.waiting: dict[Hashable, Job[Any]] = {}
        """The jobs that were unfinished when this run asked for their result."""

    def job(self, task: Task[T], urgent: bool = True) -> Job[T]:
        """Start a task, or keep it going, without waiting for it."""
        self._wanted[task.key] = JOBS.want(task, self._owner, URGENT if urgent else LEISURELY)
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

    def need(self, task: Task[T], patience: float = LONG_PATIENCE) -> T:
        if (value := self.get(task, patience=patience)) is None:
            raise NotReadyError(task.label)
        return value

    def in_turn(self, tasks: Iterable[Task[T]]) -> list[T]:
        """The results so far. Each task starts only when the one before it has finished."""
        results = []
        for task in tasks:
            if (value := self.get(task)) is None:
                break
            results.append(value)
        return results

    def gather(
        self, tasks: Mapping[str, Task[T]], urgent: bool = True
    ) -> tuple[dict[str, T], list[str]]:
        """The results that are ready, by name, and what has failed."""
        for task in tasks.values():  # All start before any is waited for.
            self.job(task, urgent)
        ready, failures = {}, []
        for name, task in tasks.items():
            try:
                if (value := self.get(task, urgent, PATIENCE if urgent else 0)) is not None:
                    ready[name] = value
            except SonglabError as error:
                failures.append(error.problem)
        return ready, failures

    def release_the_rest(self) -> None:
        JOBS.keep_only(self._owner, self._wanted)
