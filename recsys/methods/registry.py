"""Every method by name: the built-in ones, and those that plug-ins add."""

import importlib.util
import os
import re
import sys
import traceback
from pathlib import Path
from pkgutil import resolve_name

from recsys.errors import SonglabError, expect
from recsys.formats.unpack import check_readable
from recsys.methods import BUILT_IN_CLASSES
from recsys.methods.method import Method
from recsys.ranking import rules
from recsys.runtime.cluster import PLUGIN_MODULES

BUILT_IN: tuple[type[Method], ...] = tuple(
    resolve_name(f"recsys.methods.{place}") for place in BUILT_IN_CLASSES.values()
)
METHODS = {method.name: method for method in BUILT_IN}
PLUGIN_FILES: dict[str, Path] = {}
"""Where each plug-in's method came from, by its name."""
RESERVED = "study"
"""A table of the settings file."""


def method_named(name: str) -> type[Method]:
    if name.lower() not in METHODS:
        raise SonglabError(
            f"There is no method '{name}'. Choose from: {', '.join(METHODS)}, or load its plug-in."
        )
    return METHODS[name.lower()]


def load_plugin(path: str | os.PathLike[str]) -> list[str]:
    """Run a Python file, so that a Study can name the methods that it defines. Returns the names.

    A file is run only once.

    >>> recsys.load_plugin("mine.py")
    ['two-steps']
    """
    expect(path, str | os.PathLike, "The plug-in", "a path")
    path = Path(path)
    check_readable(path)
    if known := [name for name, file in PLUGIN_FILES.items() if file.resolve() == path.resolve()]:
        return known
    spec = importlib.util.spec_from_file_location(f"{PLUGIN_MODULES}{len(METHODS)}", path)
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
        is_taken = method.name in METHODS or method.name in (RESERVED, rules.NAME)
        if is_taken or not re.fullmatch(r"[a-z][a-z0-9_-]*", method.name):
            raise SonglabError(
                f"{path.name}: the name '{method.name}' is taken, or has characters other than "
                "lower-case letters, digits, - and _."
            )
        method.label = vars(method).get("label", method.name)
        method.colour = vars(method).get("colour", "")
        METHODS[method.name], PLUGIN_FILES[method.name] = method, path
    return [method.name for method in found]


def lines_in(path: Path, error: Exception) -> list[int | None]:
    """The lines of a file that an error passed through."""
    frames = traceback.extract_tb(error.__traceback__)
    return [frame.lineno for frame in frames if Path(frame.filename).resolve() == path.resolve()]


def plugin_fault(path: Path, error: Exception) -> SonglabError:
    lines = lines_in(path, error)
    where = f" at line {lines[-1]}" if lines else ""
    return SonglabError(f"The plug-in {path.name} failed{where}: {type(error).__name__}: {error}")
