"""Keeping slow results: in memory and on disk, both bounded in bytes."""

from recsys.cache.disk import Disk
from recsys.cache.memory import Memory, Task

__all__ = ["Disk", "Memory", "Task"]
