"""Hands independent work to a Dask scheduler. Dask is imported only once one is named."""

import io
import logging
import pickle
import secrets
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any, Self
from weakref import WeakKeyDictionary

from recsys.errors import SonglabError, expect
from recsys.runtime.disk import code_version
from recsys.runtime.progress import Progress, silent

Spread = Callable[[Callable[[Any, Progress], Any], Iterable[Any], Progress], Iterator[Any]]
"""A function of this type does some work on each item, and yields the results in order."""

PLUGIN_MODULES = "songlab_plugin_"
"""Plug-in modules' names begin with this. Workers cannot import them, so their code is sent."""
PATIENCE = 10
"""A call waits this many seconds for the scheduler to answer, or for a worker to appear."""
POLL_SECONDS = 0.2
OTHER_VERSION = (
    "The scheduler and every worker need the same Songlab as this machine has, with the same "
    "NumPy, pandas and implicit."
)


def one_by_one[T, R](
    work: Callable[[T, Progress], R], items: Iterable[T], progress: Progress
) -> Iterator[R]:
    """Yields the result of `work` for each item, computed in this process."""
    return (work(item, progress) for item in items)


class Cluster:
    """Connects to a Dask scheduler, for calls that take a `cluster`. It needs the extra `cluster`.

    >>> with recsys.Cluster("tcp://127.0.0.1:8786") as cluster:  # doctest: +SKIP
    ...     recsys.repeat(split, [recsys.HPF()], seeds=10, cluster=cluster)
    >>> recsys.Cluster("")  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    recsys.errors.SonglabError: No Dask scheduler answers at ''. ...
    """

    def __init__(self, address: str) -> None:
        expect(address, str, "The cluster's address", "text, such as tcp://host:8786")
        try:
            from distributed import Client
        except ImportError:
            raise SonglabError("A cluster needs Dask. Install Songlab's extra `cluster`.") from None
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # Faults are raised.
        self.address, self._lock = address, threading.Lock()
        self._sent: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()
        missing = SonglabError(
            f"No Dask scheduler answers at '{address}'. An address is like tcp://host:8786."
        )
        if not address:  # Dask would start a cluster of its own.
            raise missing
        try:
            self._client = Client(address, timeout=PATIENCE, set_as_default=False)
        except OSError, ValueError, RuntimeError:
            raise missing from None
        try:
            self._client.run_on_scheduler(_require_version, code_version())
            with suppress(OSError):  # A worker is just dying. Each task checks again.
                self._client.run(_require_version, code_version())
        except ImportError, SonglabError:
            self.close()
            raise SonglabError(OTHER_VERSION) from None

    def __repr__(self) -> str:
        return f"<Cluster at {self.address}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Disconnects, after which the scheduler and the workers drop the data that was sent."""
        self._client.close()

    def map[R, T](
        self,
        data: object,
        work: Callable[[T, Progress], R],
        items: Iterable[T],
        progress: Progress = silent,
    ) -> Iterator[R]:
        """Yields the result of `work` for each item, in order. It reads only a few items ahead.

        `work` may refer to `data`, which is sent only once, however many maps use it.
        """
        total, remaining = len(items) if isinstance(items, Sized) else 0, iter(items)
        ahead: deque[Any] = deque()
        with self._named_faults():
            with self._lock:
                if data not in self._sent:
                    self._sent[data] = self._send(data)
            parcels, done = (self._sent[data], self._send(work, without=data)), 0
            try:
                while True:
                    for item in islice(remaining, max(2 * self._slots(progress) - len(ahead), 0)):
                        task = (_do, code_version(), *parcels, _Parcel(_pickled(item)))
                        ahead.append(self._client.submit(*task, pure=False))
                    if not ahead:
                        return
                    progress(done / total if total else 0)
                    with suppress(TimeoutError):
                        ahead[0].exception(timeout=POLL_SECONDS)
                    if ahead[0].done():
                        yield ahead.popleft().result()
                        done += 1
            finally:
                for future in ahead:
                    future.release()

    def _send(self, value: object, without: object = None) -> Any:
        """Sends a value as a task, which unlike scattered data is restored if its workers die."""
        import dask

        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
            key = f"parcel-{secrets.token_hex(8)}"
            return self._client.submit(_Parcel, _pickled(value, without), key=key)

    def _slots(self, progress: Progress) -> int:
        """Returns how many tasks can run at once. If there is no worker, it waits a while first."""
        deadline = time.monotonic() + PATIENCE
        while not (slots := sum(self._client.nthreads().values())):
            if time.monotonic() > deadline:
                raise SonglabError(f"The Dask scheduler at {self.address} has no workers.")
            progress(0)
            time.sleep(POLL_SECONDS)
        return int(slots)

    @contextmanager
    def _named_faults(self) -> Iterator[None]:
        from distributed import KilledWorker

        try:
            yield
        except KilledWorker:
            raise SonglabError(
                "Several workers died on the same task. They may need more memory."
            ) from None
        except Exception:  # A lost connection shows in many ways.
            try:
                self._client.nthreads()
            except Exception:
                raise SonglabError(f"The Dask scheduler at {self.address} is gone.") from None
            raise


def expect_cluster(cluster: object) -> None:
    expect(cluster, Cluster | None, "cluster", "a recsys.Cluster")


def _require_version(version: str) -> None:
    if version != code_version():
        raise SonglabError(OTHER_VERSION)


def _pickled(value: object, without: object = None) -> bytes:
    import cloudpickle

    class Pickler(cloudpickle.Pickler):
        def persistent_id(self, own: object) -> str | None:
            return "data" if own is without and own is not None else None

    for name in [name for name in sys.modules if name.startswith(PLUGIN_MODULES)]:
        cloudpickle.register_pickle_by_value(sys.modules[name])
    stream = io.BytesIO()
    Pickler(stream).dump(value)
    return stream.getvalue()


class _Parcel:
    """Carries a pickled value, which each worker unpickles only once."""

    def __init__(self, pickled: bytes) -> None:
        self._pickled, self._lock = pickled, threading.Lock()
        self._value: Any = None

    def __reduce__(self) -> tuple[Any, ...]:
        return _Parcel, (self._pickled,)

    def opened(self, data: object = None) -> Any:
        class Unpickler(pickle.Unpickler):
            def persistent_load(self, _: object) -> object:
                return data

        with self._lock:
            if self._value is None:
                self._value = Unpickler(io.BytesIO(self._pickled)).load()
            return self._value


def _do(version: str, data: _Parcel, work: _Parcel, item: _Parcel) -> Any:
    """Runs one item on a worker, and stops once the scheduler no longer wants the result."""
    from distributed import get_client, get_worker

    _require_version(version)
    client, worker = get_client(), get_worker()
    task, asked_at = worker.get_current_task(), time.monotonic()

    def progress(_: float) -> None:
        nonlocal asked_at
        if time.monotonic() > asked_at + POLL_SECONDS:
            if task not in client.processing([worker.address])[worker.address]:
                raise CancelledError
            asked_at = time.monotonic()

    return work.opened(data.opened())(item.opened(), progress)
