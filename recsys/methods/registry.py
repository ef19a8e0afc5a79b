"""Finds methods by name, and loads the plug-ins that add to the built-in ones."""

import importlib.util
import os
import re
import sys
import traceback
from pathlib import Path
from pkgutil import resolve_name
from types import GeneratorType
from typing import Any

from recsys.errors import SonglabError, expect
from recsys.formats.tables.unpack import check_readable
from recsys.methods import BUILT_IN_CLASSES
from recsys.methods.method import Method
from recsys.ranking import rules
from recsys.runtime.cluster import PLUGIN_MODULES

BUILT_IN: tuple[type[Method], ...] = tuple(
    resolve_name(f"recsys.methods.{place}") for place in BUILT_IN_CLASSES.values()
)
METHODS = {method.name: method for method in BUILT_IN}
PLUGIN_FILES: dict[str, Path] = {}
"""This maps the name of each plug-in's method to its file."""
RESERVED = "study"
"""No method may have this name, as the settings file uses it for a table of its own."""
HOOKS = {"__post_init__", *(name for name in dir(Method) if not name.startswith("_"))}
"""Songlab enters a plug-in's code through these names."""


def method_named(name: str) -> type[Method]:
    if name.lower() not in METHODS:
        raise SonglabError(
            f"There is no method '{name}'. Choose from: {', '.join(METHODS)}, or load its plug-in."
        )
    return METHODS[name.lower()]


def methods_from(path: Path) -> list[str]:
    """Returns the names of the methods that have been loaded from a file."""
    return [name for name, file in PLUGIN_FILES.items() if file.resolve() == path.resolve()]


def load_plugin(path: str | os.PathLike[str]) -> list[str]:
    """Runs a Python file, so that a Study can name the methods in it. Returns their names.

    A file is run only once.

    >>> recsys.load_plugin("mine.py")
    ['two-steps']
    """
    expect(path, str | os.PathLike, "The plug-in", "a path")
    path = Path(path)
    check_readable(path)
    if known := methods_from(path):
        return known
    spec = importlib.util.spec_from_file_location(f"{PLUGIN_MODULES}{len(METHODS)}", path)
    if spec is None or spec.loader is None:
        raise SonglabError(f"{path} is not a Python file.")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except (Exception, SystemExit) as error:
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
        _turn_exits_into_errors(method, path)
        METHODS[method.name], PLUGIN_FILES[method.name] = method, path
    return [method.name for method in found]


def _turn_exits_into_errors(method: type[Method], path: Path) -> None:
    """Makes `sys.exit` in any hook a SonglabError, where it would end a thread without a word.

    Hooks are wrapped as they are looked up on an instance. That covers inherited ones, and leaves
    the class's own attributes as they are for `Method.can` and `can_learn_for_few`.
    """

    def look_up(self: Method, name: str) -> Any:
        value = object.__getattribute__(self, name)

        def guarded(*args: Any, **kwargs: Any) -> Any:
            try:
                result = value(*args, **kwargs)
                return list(result) if isinstance(result, GeneratorType) else result
            except SystemExit as error:
                raise plugin_fault(path, error) from error

        return guarded if name in HOOKS and callable(value) else value

    method.__getattribute__ = look_up  # type: ignore[method-assign, assignment]


def lines_in(path: Path, error: BaseException) -> list[int]:
    """Returns the lines of a file that an error passed through."""
    lines = []
    for frame, line in traceback.walk_tb(error.__traceback__):
        file = frame.f_code.co_filename
        if file == "<dynamic-code>":  # Code that was sent to a worker has lost its file's name.
            file = frame.f_globals.get("__file__", file)
        if Path(file).resolve() == path.resolve():
            lines.append(line)
    return lines


def plugin_fault(path: Path, error: BaseException) -> SonglabError:
    """Returns an error that names the plug-in and the line at which it failed."""
    if isinstance(error.__cause__, SystemExit):  # One hook called another, which exited.
        error = error.__cause__
    lines = lines_in(path, error)
    where = f" at line {lines[-1]}" if lines else ""
    cause = f"{type(error).__name__}: {error}"
    if isinstance(error, SystemExit):
        cause = f"it called sys.exit({error.code!r})."
    return SonglabError(f"The plug-in {path.name} failed{where}: {cause}")
