"""Where the results of tasks are kept, and for whom."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from recsys.runtime.cluster import Cluster
from recsys.runtime.disk import Disk
from recsys.runtime.memory import Key, Memory
from recsys.runtime.progress import Progress
from recsys.runtime.records import Record
from recsys.runtime.tasks import Task

T = TypeVar("T")

SHARED = "shared"
"""The scope that any visitor may use. An upload has a scope of its own."""


@dataclass(frozen=True)
class Store:
    """The results of a private scope never reach the disk or another scope."""

    memory: Memory = field(default_factory=Memory)
    disk: Disk | None = None
    scope: str = SHARED
    cluster: Cluster | None = None
    """For trials, windows and seeds."""

    def __reduce__(self) -> tuple[Any, ...]:
        """On a cluster's worker it begins anew, in memory alone."""
        return Store, ()

    @property
    def reaches_disk(self) -> bool:
        return self.disk is not None and self.scope == SHARED

    def task(self, label: str, key: Key, make: Callable[[Progress], T]) -> Task[T]:
        return Task(self.memory, (self.scope, *key), label, make)

    def kept(self, key: Key, make: Callable[[], Record]) -> Record:
        """A record that outlives the process, if this store reaches the disk."""
        return self.disk.get(key, make) if self.disk and self.reaches_disk else make()
