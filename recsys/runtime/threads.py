"""Divides work into blocks and runs them on threads, and measures the free cores and memory."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from itertools import islice
from pathlib import Path

from threadpoolctl import ThreadpoolController

from recsys.runtime.progress import Progress, silent

MEMORY_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
"""The files in which a container has its memory limit, under either version of cgroups."""


def threads() -> int:
    """Returns `SONGLAB_THREADS`, or else the number of cores that this process may use."""
    chosen = os.environ.get("SONGLAB_THREADS", "")
    if chosen.isdecimal() and int(chosen):
        return int(chosen)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def free_memory() -> int:
    """Returns the bytes that are free on the machine, or under its container's limit."""
    import psutil

    free = int(psutil.virtual_memory().available)
    for name in MEMORY_LIMITS:
        with suppress(OSError, ValueError):  # No such file, or it says "max".
            free = min(free, int(Path(name).read_text()) - psutil.Process().memory_info().rss)
    return max(free, 0)


def blocks(count: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def in_parallel[T, R](
    function: Callable[[T], R], items: Iterable[T], progress: Progress = silent
) -> Iterator[R]:
    """Maps on threads, in order and only a little ahead of the reader, so results can stream.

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


def read_ahead[T](items: Iterable[T]) -> Iterator[T]:
    """Yields the items. Another thread makes the next while the reader works on one."""
    remaining = iter(items)
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(list, islice(remaining, 1))
        while made := coming.result():
            coming = pool.submit(list, islice(remaining, 1))
            yield made[0]


_blas = cache(ThreadpoolController)
_blas_lock = threading.Lock()
_blas_limit = ExitStack()
_blas_holders = 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Limits BLAS to one thread, for a method that runs threads of its own.

    The limit is the whole process's, so it is lifted only when the last holder leaves.
    """
    global _blas_holders
    with _blas_lock:
        if not _blas_holders:
            _blas_limit.enter_context(_blas().limit(limits=1, user_api="blas"))
        _blas_holders += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_holders -= 1
            if not _blas_holders:
                _blas_limit.close()
