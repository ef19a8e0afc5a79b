"""Derives cache keys from values. None is written by hand, so none can leave an input out."""

from collections.abc import Hashable, Mapping
from dataclasses import fields, is_dataclass
from inspect import isfunction
from pathlib import PurePath
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix
from xxhash import xxh3_128

from recsys.data.arrays import feed

_known: WeakKeyDictionary[Any, Hashable] = WeakKeyDictionary()
"""The keys of large frozen values, which are hashed once in their life."""


def key_of(value: Any) -> Hashable:
    """Returns a key that is equal only for values with the same content.

    A frozen dataclass counts by all its fields, except those with `compare=False`. A value can
    stand in for itself with a `cache_key`. Any other object is equal only to itself.
    """
    if value is None or isinstance(value, bool | int | float | str):
        return repr(value)
    if isinstance(value, type | PurePath):
        return value
    if hasattr(value, "cache_key"):
        return value.cache_key
    if isinstance(value, tuple | list):
        return tuple(map(key_of, value))
    if isinstance(value, Mapping):
        return (dict, *map(key_of, value.items()))
    if isinstance(value, csr_matrix):
        return key_of((value.shape, value.indptr, value.indices, value.data))
    if isinstance(value, pd.Index) or (isinstance(value, np.ndarray) and not value.dtype.hasobject):
        return _digest(value)
    if not is_dataclass(value):
        return _SameObject(value)
    if type(value).__hash__ is not object.__hash__:
        return _key_of_fields(value)
    if value not in _known:
        _known[value] = _key_of_fields(value)
    return _known[value]


def _key_of_fields(value: Any) -> Hashable:
    return (type(value), *(key_of(getattr(value, f.name)) for f in fields(value) if f.compare))


def _digest(values: pd.Index | np.ndarray) -> str:
    digest = xxh3_128(f"{values.dtype} {values.shape}".encode())
    if isinstance(values, pd.Index) and values.dtype.kind not in "iu":
        feed(digest, values)
    else:
        digest.update(np.ascontiguousarray(values).reshape(-1).view(np.uint8).data)
    return digest.hexdigest()


class _SameObject:
    """Equals only the very object that it wraps. It keeps that alive, so its id stays its own."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __hash__(self) -> int:
        return id(self.value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _SameObject) and other.value is self.value

    def __repr__(self) -> str:
        """Names a task's function alike in every process, as the disk cache needs."""
        if not isfunction(self.value):
            return repr(self.value)
        return f"{self.value.__module__}.{self.value.__qualname__}"
