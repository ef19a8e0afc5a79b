"""Caches results in memory, up to a budget in bytes."""

import contextlib
import os
import secrets
import sys
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import is_dataclass
from typing import Any
from weakref import WeakValueDictionary

import pandas as pd
from scipy.sparse import csr_matrix

from recsys.runtime.progress import Progress, silent, turn

Key = tuple[str, Hashable]
"""A scope, and a key within it."""

SHARED = "shared"
"""The scope that any visitor may use. An upload has a private one."""
ARRAY_OVERHEAD = 100


def megabytes(variable: str, default: int) -> int:
    """Reads a size in megabytes from the environment, and returns it in bytes."""
    text = os.environ.get(variable, "")
    return (int(text) if text.isdecimal() else default) * 10**6


def size_of(value: object) -> int:
    if isinstance(value, csr_matrix):
        return size_of((value.data, value.indices, value.indptr))
    if isinstance(value, pd.DataFrame):
        return int(value.memory_usage().sum())
    if isinstance(value, dict):
        return size_of(tuple(value.values()))
    if isinstance(value, tuple | list):
        return sum(map(size_of, value))
    if hasattr(value, "nbytes"):
        return int(value.nbytes) + ARRAY_OVERHEAD
    if is_dataclass(value):
        return size_of(vars(value))
    return sys.getsizeof(value)


class Memory:
    """Holds the most recently used values up to a budget, and any others that are still in use."""

    def __init__(self, budget: int | None = None) -> None:
        self.budget = megabytes("SONGLAB_MEMORY_MB", 600) if budget is None else budget
        self.used = 0
        self._recent: OrderedDict[Key, tuple[Any, int]] = OrderedDict()
        self._in_use: WeakValueDictionary[Key, Any] = WeakValueDictionary()
        self._makers: WeakValueDictionary[Key, threading.Semaphore] = WeakValueDictionary()
        self._scopes = {SHARED: SHARED}
        self._lock = threading.RLock()

    def peek(self, key: Key) -> Any:
        """Returns the value if it is held, and else None."""
        with self._lock:
            if key not in self._recent:
                return self._in_use.get(key)
            self._recent.move_to_end(key)
            return self._recent[key][0]

    def get[T](self, key: Key, make: Callable[[Progress], T], progress: Progress = silent) -> T:
        """Returns the value, which is made at most once however many threads ask for it."""
        with self._lock:
            maker = self._makers.setdefault(key, threading.Semaphore())
        with turn(maker, progress):
            if (value := self.peek(key)) is None:
                value = make(progress)
                self._keep(key, value)
            return value

    def scope_of(self, owner: str) -> str:
        """Returns the scope for an owner's entries, such as those of an upload."""
        with self._lock:
            return self._scopes.setdefault(owner, secrets.token_hex(16))

    def forget(self, owner: str) -> None:
        """Drops an owner's entries and ends their scope, so that no running job puts one back."""
        with self._lock:
            scope = self._scopes.pop(owner, None)
            for key in [key for key in self._recent if key[0] == scope]:
                self.used -= self._recent.pop(key)[1]

    def _keep(self, key: Key, value: object) -> None:
        size = size_of(value)
        with self._lock:
            with contextlib.suppress(TypeError):  # Plain tuples and dicts have no weak references.
                self._in_use[key] = value
            if size <= self.budget and key[0] in self._scopes.values():
                self._recent[key] = (value, size)
                self.used += size
            while self.used > self.budget:
                self.used -= self._recent.popitem(last=False)[1][1]
