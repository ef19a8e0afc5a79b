"""Runs tasks in the background. Equal requests share a job, which stops once nobody wants it."""

import contextlib
import logging
import os
import sys
import threading
import time
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

from recsys.errors import SonglabError
from recsys.runtime.tasks import Store, Task


class CancelledError(BaseException):
    """Raised from a progress callback. Not an `Exception`, so that no plug-in swallows it."""


class Job[T]:
    """A task that runs on a thread of its own. It ends with a `value` or an `error`."""

    def __init__(self, key: Hashable, label: str) -> None:
        self.key, self.label = key, label
        self.started = time.monotonic()
        self.progress = 0.0
        self.value: T | None = None
        self.error: SonglabError | None = None
        self.finished = threading.Event()
        self.owners: set[Hashable] = set()


class Jobs:
    """Runs all jobs. `is_present` tells whether an owner, such as a tab, is still there."""

    def __init__(self, is_present: Callable[[Any], bool] = lambda owner: True) -> None:
        self._is_present = is_present
        self._jobs: dict[Hashable, Job[Any]] = {}
        self._lock = threading.Condition()

    def want[T](self, store: Store, task: Task[T], owner: Hashable, niceness: int = 5) -> Job[T]:
        """Returns a task's job, which is started if need be. It holds its result while wanted."""
        key = (store.scope, task.key)
        with self._lock:
            if (job := self._jobs.get(key)) is None:
                job = self._jobs[key] = Job(key, task.label)
                job.value = store.peek(task)
                if job.value is None:
                    work = (job, store, task, niceness)
                    threading.Thread(target=self._run, args=work, daemon=True).start()
                else:
                    job.finished.set()
            job.owners.add(owner)
            return job

    def keep_only(self, owner: Hashable, keys: Iterable[Hashable]) -> None:
        """Lets go of all of an owner's jobs but those with these keys."""
        wanted = set(keys)
        with self._lock:
            for job in list(self._jobs.values()):
                if job.key not in wanted:
                    job.owners.discard(owner)
                if job.finished.is_set():
                    self._drop_if_unwanted(job)

    def wait_for_any(self, jobs: Sequence[Job[Any]], seconds: float) -> bool:
        with self._lock:
            return self._lock.wait_for(lambda: any(job.finished.is_set() for job in jobs), seconds)

    def _drop_if_unwanted(self, job: Job[Any]) -> bool:
        job.owners = set(filter(self._is_present, job.owners))
        if not job.owners and self._jobs.get(job.key) is job:
            del self._jobs[job.key]
        return not job.owners

    def _run[T](self, job: Job[T], store: Store, task: Task[T], niceness: int) -> None:
        if sys.platform == "linux":  # Where each thread has its own priority, let pages go first.
            with contextlib.suppress(OSError):
                os.nice(niceness)

        def progress(done: float) -> None:
            job.progress = done
            with self._lock:
                if self._drop_if_unwanted(job):
                    raise CancelledError

        try:
            job.value = store.run(task, progress)
        except CancelledError:
            pass
        except SonglabError as error:
            job.error = error.with_traceback(None)
        except MemoryError:
            job.error = SonglabError(f"{job.label} ran out of memory. Lower its settings.")
        except OSError as error:
            job.error = SonglabError(f"{job.label} failed: {error.strerror or error}.")
        except BaseException as error:  # Whatever ends a job, its page must hear of it.
            if threading.main_thread().is_alive():  # On exit, thread pools refuse further work.
                logging.getLogger(__name__).exception("%s failed", job.label)
            job.error = SonglabError(f"{job.label} failed: {type(error).__name__}: {error}")
        finally:
            with self._lock:
                job.finished.set()
                self._lock.notify_all()
