"""Slow work as a value: to run here and now, or to hand to a background job."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from recsys.runtime.memory import Key, Memory
from recsys.runtime.progress import Progress, silent, stage

T = TypeVar("T")


@dataclass(frozen=True)
class Task(Generic[T]):
    """Slow work, known by a key that says all that its result depends on."""

    memory: Memory
    key: Key
    label: str
    make: Callable[[Progress], T]

    def run(self, progress: Progress = silent) -> T:
        return self.memory.get(self.key, self.make, progress)

    def peek(self) -> T | None:
        return self.memory.peek(self.key)


def errand(label: str, make: Callable[[Progress], T]) -> Task[T]:
    """Work that is done for its effect, such as a download. It is neither shared nor kept."""
    return Task(Memory(0), ("errand", secrets.token_hex(8)), label, make)


def run_all(tasks: Sequence[Task[T]], progress: Progress = silent) -> list[T]:
    """One after the other, each with an equal share of the progress."""
    return [
        task.run(stage(progress, done / len(tasks), (done + 1) / len(tasks)))
        for done, task in enumerate(tasks)
    ]
