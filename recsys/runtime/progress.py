"""Reporting how far some work has come, which is also how it is cancelled."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

Progress = Callable[[float], object]
"""Called with the share of the work done. It cancels the work by raising."""


def silent(done: float) -> None:
    """The progress callback of a caller who is not watching."""


def stage(progress: Progress, start: float, end: float) -> Progress:
    """Progress for one step that spans `start` to `end` of the whole."""
    return lambda done: progress(start + (end - start) * done)


@dataclass(frozen=True)
class TakingDrafts:
    """A progress callback that also wants the result so far."""

    progress: Progress
    take: Callable[[Any], object]

    def __call__(self, done: float) -> object:
        return self.progress(done)


def offer_draft(progress: Progress, make: Callable[[], object]) -> None:
    """It is made only if the watcher wants it."""
    if isinstance(progress, TakingDrafts):
        progress.take(make())


@contextmanager
def turn(gate: threading.Semaphore, progress: Progress) -> Iterator[None]:
    """Hold a place at a gate. Waiting for it can be cancelled."""
    while not gate.acquire(timeout=0.05):
        progress(0)
    try:
        yield
    finally:
        gate.release()
