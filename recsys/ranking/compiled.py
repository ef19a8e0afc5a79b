"""Compiles kernels with numba. No other module uses numba's private parts."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from inspect import getfile, ismodule
from numbers import Number
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic, is_jitted


def compiled[F: Callable[..., Any]](**options: Any) -> Callable[[F], F]:
    """Returns a decorator that compiles a function and, if it can, keeps the code on disk."""

    def decorate(function: F) -> F:
        try:
            # numba names the cache's files after the function, and checks only its own source.
            function.__qualname__ += f"_{_fingerprint(function)}"
            dispatcher: Any = njit(nogil=True, cache=True, **options)(function)
        except RuntimeError, OSError:  # No folder is writable.
            return cast(F, njit(nogil=True, **options)(function))

        def save_if_there_is_room(*arguments: Any) -> None:
            with suppress(OSError):
                save(*arguments)

        with suppress(AttributeError):  # The cache is private.
            save = dispatcher._cache.save_overload
            dispatcher._cache.save_overload = save_if_there_is_room
        return cast(F, dispatcher)

    return decorate


def _fingerprint(function: Callable[..., Any]) -> str:
    """Hashes a function's file, the kernels and constants that it imports, and this file."""
    spaces = [function.__globals__, *map(vars, filter(ismodule, function.__globals__.values()))]
    values = tuple(own[name] for own in spaces for name in list(own) if not name.startswith("__"))
    sources = Path(getfile(function)).read_bytes() + Path(__file__).read_bytes()
    return hashlib.sha256(sources + _describe(values).encode()).hexdigest()[:12]


def _describe(value: Any) -> str:
    """Describes a value that numba would build into machine code. Any other gives empty text."""
    if is_jitted(value):
        return value.py_func.__qualname__  # It ends in that kernel's own fingerprint.
    if isinstance(value, tuple):
        return f"({''.join(map(_describe, value))})"
    if isinstance(value, np.ndarray):
        return f"{value.dtype}{value.tolist()}"
    return f"{value!r}," if isinstance(value, Number | str) else ""


def _prefetch(_: Any, array: Any, at: Any) -> Any:
    """Returns the signature of `prefetch`, and what generates its one instruction."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        start = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(start, [arguments[1]]), ir.IntType(8).as_pointer())
        to_read, into_every_cache, as_data = map(ir.IntType(32), (0, 3, 1))
        values = [address, to_read, into_every_cache, as_data]
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in values])
        builder.call(builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind), values)

    return types.void(array, types.uint64), generate


prefetch: Any = intrinsic(_prefetch)
"""`prefetch(array, at)` starts loading `array[at]`. A place beyond the array does no harm."""
kernel = inner = compiled(error_model="numpy", fastmath={"contract"})
"""`inner` is for a helper that makes no array. Threads would fight over its reference counts."""
with suppress(ImportError, AttributeError):  # These two options are private, and only add speed.
    if {"forceinline", "_nrt"} <= set(dir(resolve_name("numba.core.cpu:CPUTargetOptions"))):
        inner = compiled(error_model="numpy", fastmath={"contract"}, forceinline=True, _nrt=False)
