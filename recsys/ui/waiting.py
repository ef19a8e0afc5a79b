"""Lets one run of a page's script start background jobs and wait for their results."""

import time
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

from recsys.errors import SonglabError
from recsys.runtime.jobs import Job, Jobs
from recsys.runtime.tasks import Store, Task
from recsys.ui.server import Connection, this_connection

PATIENCE = 0.12
"""The seconds for which a page waits for a new job, rather than draw itself twice."""
LONG_PATIENCE = 0.8
"""The seconds for which it waits for a job without which it has nothing to draw."""
URGENT, LEISURELY = 5, 15
"""The niceness of a job's thread, when a visitor is waiting for it and when not."""
SERVER = Connection()
"""The owner of jobs that outlive the tab that started them."""

JOBS = Jobs(Connection.is_open)


class NotReadyError(Exception):
    """Ends the drawing of a page, which runs again once the job that it needs is done."""


class Waiter:
    """Asks for tasks' results on a tab's behalf. Jobs that it did not ask for again are stopped."""

    def __init__(self, store: Store) -> None:
        self.store, self._owner = store, this_connection()
        self._wanted: set[Hashable] = set()
        self.waiting: dict[Hashable, Job[Any]] = {}
        """The jobs that were unfinished when their result was asked for."""

    def start[T](self, task: Task[T], urgent: bool = True) -> Job[T]:
        """Starts a task, or keeps it going, without waiting for it."""
        job = JOBS.want(self.store, task, self._owner, URGENT if urgent else LEISURELY)
        self._wanted.add(job.key)
        return job

    def poll[T](self, task: Task[T], urgent: bool = True, patience: float = PATIENCE) -> T | None:
        """Returns a task's result, or None for now. The page runs again once it is there."""
        job = self.start(task, urgent)
        if not job.finished.wait(max(job.started + patience - time.monotonic(), 0)):
            self.waiting[job.key] = job
            return None
        if job.error:
            raise job.error.with_traceback(None)
        return job.value

    def need[T](self, task: Task[T], patience: float = LONG_PATIENCE) -> T:
        """Returns a task's result, or raises `NotReadyError`."""
        if (value := self.poll(task, patience=patience)) is None:
            raise NotReadyError(task.label)
        return value

    def in_turn[T](self, tasks: Iterable[Task[T]]) -> list[T]:
        """Returns the results so far. Each task starts only when the one before it has finished."""
        results = []
        for task in tasks:
            if (value := self.poll(task)) is None:
                break
            results.append(value)
        return results

    def gather[T](
        self, tasks: Mapping[str, Task[T]], urgent: bool = True
    ) -> tuple[dict[str, T], list[str]]:
        """Runs tasks side by side. Returns the results so far by name, and what has failed."""
        for task in tasks.values():
            self.start(task, urgent)
        ready, failures = {}, []
        for name, task in tasks.items():
            try:
                if (value := self.poll(task, urgent, PATIENCE if urgent else 0)) is not None:
                    ready[name] = value
            except SonglabError as error:
                failures.append(error.problem)
        return ready, failures

    def release_the_rest(self) -> None:
        JOBS.keep_only(self._owner, self._wanted)
