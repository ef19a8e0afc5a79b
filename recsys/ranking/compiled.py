"""Compiling a kernel."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

from numba import njit
from numba.core.caching import FunctionCache

F = TypeVar("F", bound=Callable[..., Any])


class _Cache(FunctionCache):
    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # A full disk.
            super().save_overload(signature, compiled)


def compiled(**options: Any) -> Callable[[F], F]:
    """As numba's `cache=True`, but where the code cannot be kept, it is compiled on every start."""

    def decorate(function: F) -> F:
        dispatcher: Any = njit(nogil=True, **options)(function)
        with suppress(RuntimeError, OSError):  # No folder is writable.
            dispatcher._cache = _Cache(function)
        return cast(F, dispatcher)

    return decorate


kernel = compiled(error_model="numpy", fastmath={"contract"})
inner = compiled(error_model="numpy", fastmath={"contract"}, forceinline=True, _nrt=False)
"""For a kernel's helper that makes no array. Threads would fight over its reference counts."""
