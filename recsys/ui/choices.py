"""Lets a field of a page's state declare that it is part of the tab's value.

A `linked` field is in the address. A `private` one stays in the tab, and the address says only that
it exists. Back and Forward restore both kinds, and return any other field to its default.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from recsys.errors import SonglabError
from recsys.methods.method import Method
from recsys.study import visitor
from recsys.study.study import Study

LONGEST_TEXT = 200


@dataclass(frozen=True)
class Spelling:
    """Turns a choice into the words of a link, and back. Reading gets the Study at the start."""

    write: Callable[[Any], list[str]]
    read: Callable[[list[str], Study], Any]


@dataclass(frozen=True)
class Choice:
    """Describes a field that is part of the tab's value."""

    key: str = ""
    """This is its name in the address. A private field has none."""
    spelling: Spelling | None = None
    may_name: tuple[str, ...] = ()
    """While the tab holds one of these uploads, the choice could give away a name from it."""


def _read_number(words: list[str], _: Study) -> int:
    if not words[-1].isdecimal() or len(words[-1]) > len("999999"):
        raise SonglabError(f"'{words[-1][:LONGEST_TEXT]}' is not a number that is on offer.")
    return int(words[-1])


def _write_settings(methods: Mapping[str, Method]) -> list[str]:
    words = []
    for name, method in methods.items():
        changes = method.changes_from(method.at_defaults())
        words.append(",".join([name, *(f"{key}:{value}" for key, value in changes.items())]))
    return words


def _read_settings(words: list[str], start: Study) -> dict[str, Method]:
    methods: dict[str, Method] = {}
    for word in words[: len(start.settings)]:
        study, problems = visitor.admit(start, {"pins": [word]}, start)
        if problems:
            raise SonglabError(problems[0])
        methods |= {method.name: method for method in study.pins}
    return methods


TEXT = Spelling(lambda text: [text], lambda words, _: words[-1][:LONGEST_TEXT])
SWITCH = Spelling(lambda is_on: [str(int(is_on))], lambda words, _: words[-1] == "1")
NUMBER = Spelling(lambda number: [str(number)], _read_number)
SETTINGS = Spelling(_write_settings, _read_settings)
"""This spells a dict of methods by their names."""


def linked(
    key: str, spelling: Spelling = TEXT, default: Any = None, may_name: tuple[str, ...] = ()
) -> Any:
    """Declares a choice that the address holds as `key`, unless it is at its default."""
    metadata = {"choice": Choice(key, spelling, may_name)}
    if spelling is SETTINGS:
        return field(default_factory=dict, metadata=metadata)
    return field(default=default, metadata=metadata)


def switch(key: str) -> Any:
    """Declares a linked choice that is on or off, and starts off."""
    return linked(key, SWITCH, False)


def private(default: Any = None) -> Any:
    """Declares a field that Back restores, but that no link holds."""
    return field(default=default, metadata={"choice": Choice()})
