"""Every method by name: the built-in ones, and those that plug-ins add."""

import importlib.util
import re
import sys
import traceback
from pathlib import Path

from recsys.data.unpack import check_readable
from recsys.errors import SonglabError
from recsys.methods.als import ALS
from recsys.methods.base import Method
from recsys.methods.blend import Blend
from recsys.methods.bpr import BPR
from recsys.methods.hpf import HPF
from recsys.methods.item_item import ItemItem
from recsys.methods.popularity import Popularity
from recsys.methods.same_artist import SameArtist
from recsys.methods.user_user import UserUser

BUILT_IN: tuple[type[Method], ...] = (
    Popularity,
    ItemItem,
    UserUser,
    HPF,
    SameArtist,
    ALS,
    BPR,
    Blend,
)
METHODS = {method.name: method for method in BUILT_IN}
CORE = ("popularity", "item-item", "user-user", "hpf")
"""Shown when no method is asked for."""


def method_named(name: str) -> type[Method]:
    if name.lower() not in METHODS:
        raise SonglabError(f"There is no method '{name}'. Choose from: {', '.join(METHODS)}.")
    return METHODS[name.lower()]


def load_plugin(path: Path) -> list[str]:
    """Run a Python file and register the methods that it defines. Returns their names."""
    check_readable(path)
    spec = importlib.util.spec_from_file_location(f"songlab_plugin_{len(METHODS)}", path)
    if spec is None or spec.loader is None:
        raise SonglabError(f"{path} is not a Python file.")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        raise plugin_fault(path, error) from error
    found = [
        value
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, Method)
        if value.__module__ == spec.name and "name" in vars(value)
    ]
    if not found:
        raise SonglabError(f"{path.name} defines no subclass of recsys.Method with a `name`.")
    for method in found:
        if method.name in METHODS or not re.fullmatch(r"[a-z][a-z0-9_-]*", method.name):
            raise SonglabError(
                f"{path.name}: the name '{method.name}' is taken, or has characters other than "
                "lower-case letters, digits, - and _."
            )
        method.label = vars(method).get("label", method.name)
        method.colour = vars(method).get("colour", "")
        METHODS[method.name] = method
    return [method.name for method in found]


def lines_in(path: Path, error: Exception) -> list[int | None]:
    """The lines of a file that an error passed through."""
    frames = traceback.extract_tb(error.__traceback__)
    return [frame.lineno for frame in frames if Path(frame.filename).resolve() == path.resolve()]


def plugin_fault(path: Path, error: Exception) -> SonglabError:
    where = "".join(f" at line {line}" for line in lines_in(path, error)[-1:])
    return SonglabError(f"The plug-in {path.name} failed{where}: {type(error).__name__}: {error}")
