"""Defines the callback through which work reports its progress, and can be cancelled."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Progress = Callable[[float], object]
"""A callback that gets the share of the work done. It cancels the work by raising."""


def silent(done: float) -> None:
    """Takes the progress of a caller who is not watching."""


def stage(progress: Progress, start: float, end: float) -> Progress:
    """Returns the progress of one step, which spans `start` to `end` of the whole."""
    return lambda done: progress(start + (end - start) * done)


@contextmanager
def turn(gate: threading.Semaphore, progress: Progress) -> Iterator[None]:
    """Holds a semaphore. Waiting for it can be cancelled through `progress`."""
    while not gate.acquire(timeout=0.05):
        progress(0)
    try:
        yield
    finally:
        gate.release()
