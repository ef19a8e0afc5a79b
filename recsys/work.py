"""Running long work: in blocks, on threads, with progress."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

Progress = Callable[[float], None]
"""Called with the share of the work done. It cancels the work by raising."""


def silent(done: float) -> None:
    """The progress callback of a caller who is not watching."""


def stage(progress: Progress, start: float, end: float) -> Progress:
    """Progress for one step that spans `start` to `end` of the whole."""
    return lambda done: progress(start + (end - start) * done)


def threads() -> int:
    """`SONGLAB_THREADS`, or else the cores that this process may use."""
    chosen = os.environ.get("SONGLAB_THREADS", "")
    if chosen.isdecimal() and int(chosen):
        return int(chosen)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def free_memory() -> int:
    import psutil

    return int(psutil.virtual_memory().available)


def blocks(count: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def in_parallel(
    function: Callable[[T], R], items: Iterable[T], progress: Progress = silent
) -> Iterator[R]:
    """Map on threads, in order. It runs only a little ahead of the reader, so results can stream.

    Every call has its own pool: a short job never queues behind a long one.
    """
    todo = list(items)
    if len(todo) == 1:
        yield function(todo[0])
        return
    workers = threads()
    with ThreadPoolExecutor(workers) as pool:
        ahead: deque[Future[R]] = deque()
        for done in range(len(todo)):
            progress(done / len(todo))
            for item in todo[done + len(ahead) : done + 2 * workers]:
                ahead.append(pool.submit(function, item))
            yield ahead.popleft().result()


@contextmanager
def turn(gate: threading.Semaphore, progress: Progress) -> Iterator[None]:
    """Hold a place at a gate. Waiting for it can be cancelled."""
    while not gate.acquire(timeout=0.05):
        progress(0)
    try:
        yield
    finally:
        gate.release()
