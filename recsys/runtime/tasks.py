"""Defines `Task`, a slow call as a value, and `Store`, which runs it and keeps its result."""

import inspect
from collections.abc import Callable, Hashable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from functools import wraps
from typing import Any, Concatenate, Self

from recsys.runtime.cluster import Cluster
from recsys.runtime.disk import Disk
from recsys.runtime.keys import key_of
from recsys.runtime.memory import SHARED, Memory
from recsys.runtime.progress import Progress, silent, stage
from recsys.runtime.records import Record


@dataclass(frozen=True, eq=False)
class Task[T]:
    """A call that has not been made yet. Its key follows from its function and its arguments."""

    label: str = field(compare=False)
    function: Callable[..., T]
    arguments: tuple[Any, ...] = ()
    is_kept: bool = True
    """False for work that is done for its effect, such as a download."""

    @property
    def key(self) -> Hashable:
        return key_of(self)


def task[**P, T](label: str) -> Callable[[Callable[Concatenate[Work, P], T]], Callable[P, Task[T]]]:
    """Makes a function return a `Task` in place of its result.

    The function gets a `Work` first, and may depend on nothing but its other arguments. The label
    is shown while it runs, and can name those, as in "Fitting {method.label}".
    """

    def decorate(function: Callable[Concatenate[Work, P], T]) -> Callable[P, Task[T]]:
        signature = inspect.signature(function)

        @wraps(function)
        def describe(*args: Any, **keywords: Any) -> Task[T]:
            call = signature.bind(None, *args, **keywords)
            call.apply_defaults()
            return Task(label.format(**call.arguments), function, call.args[1:])

        return describe

    return decorate


def _unwatched(label: str) -> AbstractContextManager[Progress]:
    return nullcontext(silent)


@dataclass(frozen=True)
class Store:
    """Runs tasks, and keeps their results. Those of a private scope never reach the disk."""

    memory: Memory = field(default_factory=Memory)
    disk: Disk | None = None
    scope: str = SHARED
    cluster: Cluster | None = None
    """If there is one, it runs tuning trials, backtest windows and repeats over seeds."""
    watch: Callable[[str], AbstractContextManager[Progress]] = _unwatched
    """Shows a task's progress under its label, where the caller does not ask for that itself."""

    def __reduce__(self) -> tuple[Any, ...]:
        """Arrives empty on a cluster's worker, where it keeps results in memory alone."""
        return Store, ()

    def run[T](self, task: Task[T], progress: Progress | None = None) -> T:
        """Returns a task's result, which is computed on this thread unless it is known."""

        def compute(progress: Progress) -> T:
            return task.function(Work(self, task, progress), *task.arguments)

        if (known := self.peek(task)) is not None:
            return known
        with self.watch(task.label) if progress is None else nullcontext(progress) as step:
            if not task.is_kept:
                return compute(step)
            return self.memory.get((self.scope, task.key), compute, step)

    def peek[T](self, task: Task[T]) -> T | None:
        """Returns a task's result if it is known, and never starts any work."""
        return self.memory.peek((self.scope, task.key))


@dataclass(frozen=True)
class Work:
    """Lets a running task report its progress and run further tasks."""

    store: Store
    task: Task[Any]
    progress: Progress

    def run[T](self, task: Task[T]) -> T:
        return self.store.run(task, self.progress)

    def run_all[T](self, tasks: Sequence[Task[T]]) -> list[T]:
        """Runs tasks one after the other, each with an equal share of the progress."""
        share = 1 / max(len(tasks), 1)
        return [self.stage(at * share, (at + 1) * share).run(own) for at, own in enumerate(tasks)]

    def stage(self, start: float, end: float) -> Self:
        """Returns the `Work` of one step, which spans `start` to `end` of the progress."""
        return replace(self, progress=stage(self.progress, start, end))

    @property
    def reaches_disk(self) -> bool:
        return self.store.disk is not None and self.store.scope == SHARED

    def on_disk(self, make: Callable[[], Record]) -> Record:
        """Returns the task's record from the disk cache if it can, and else makes it."""
        disk = self.store.disk
        return disk.get(self.task.key, make) if disk and self.reaches_disk else make()
