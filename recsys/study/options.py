"""Defines the kinds of option that a Study has, and how each is read and spelled.

This module and `study.py` import nothing heavy, so that `songlab --help` is quick.
"""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import Enum
from typing import TYPE_CHECKING, Any

from recsys.dates import short_iso_time, to_seconds
from recsys.errors import SonglabError, expect, wrong_kind
from recsys.formats.answers import QUESTIONS, as_texts
from recsys.formats.tables.unpack import File
from recsys.params import Param, Value, choice, slider

if TYPE_CHECKING:
    from recsys.methods.method import Method

Spelled = Value | list[Value]


class Group(Enum):
    """What an option is about. That decides which commands and which panel offer it."""

    DATA = "data"
    FILTERS = "filters"
    SEED = "seed"
    SPLIT = "split"
    TARGET = "target"
    BACKTEST = "backtest"
    SCORING = "scoring"
    SAMPLE = "sample"
    METHODS = "methods"
    RIVALS = "further contenders"
    ADVICE = "advice"
    BREAKDOWNS = "breakdowns"
    RULES = "rules"
    REPORT = "report"


@dataclass(frozen=True)
class Kind:
    read: Callable[[Any, str], Any]
    """Checks a value or its spelling, and gets the option's name for its message."""
    spell: Callable[[Any], Value] = lambda value: value
    metavar: str = "TEXT"


@dataclass(frozen=True)
class Option:
    kind: Kind
    group: Group
    help: str
    flag: str = ""
    """The flag's name, if it is not the option's."""
    metavar: str = ""
    """The value's name in `--help`, if it is not that of the option's kind."""
    many: bool = False
    """Whether it holds a tuple of values, each given once."""
    nothing: str = ""
    """The word that spells an empty tuple."""
    most_in_app: int = 100
    of_data: bool = False
    """Whether it belongs to one file of plays: it goes when that does, and is as private."""

    def read(self, given: Any, name: str) -> Any:
        if not self.many:
            return self.kind.read(given, name)
        if self.kind is ANSWER:
            return tuple(_read_text(text, name) for text in as_texts(name, given))
        if given is None:
            given = []
        elif (
            isinstance(given, str)
            or not isinstance(given, Iterable)
            or getattr(given, "ndim", 1) > 1
        ):
            given = [given]
        real = (one for one in given if not (isinstance(one, str) and one == self.nothing))
        values = [self.kind.read(one, name) for one in real]
        return tuple(value for at, value in enumerate(values) if value not in values[:at])

    def spell(self, value: Any) -> Spelled:
        return [self.kind.spell(one) for one in value] if self.many else self.kind.spell(value)

    def words(self, value: Any) -> list[str]:
        """Spells a value as words, for a link or a command line."""
        spelled = self.spell(value)
        if isinstance(spelled, list):
            return [str(one) for one in spelled] or [self.nothing]
        return [str(spelled)]


def option(default: Any, kind: Kind, group: Group, help: str, **more: Any) -> Any:
    """Declares an option of the Study. `more` are fields of `Option`."""
    return field(default=default, metadata={"option": Option(kind, group, help, **more)})


def answer(question: str, metavar: str, help: str) -> Any:
    """Declares the answers to one of the questions about a file."""
    flag = QUESTIONS[question].removeprefix("--")
    return option((), ANSWER, Group.DATA, help, flag=flag, metavar=metavar, many=True, of_data=True)


def slider_option(group: Group, *numbers: float, of_data: bool = False, **more: Any) -> Any:
    """Declares an option that is a number. The other arguments are those of `slider`."""
    return _control(slider(*numbers, **more), group, of_data)


def choice_option(
    group: Group, default: str, options: dict[str, str], of_data: bool = False, **more: Any
) -> Any:
    """Declares an option that is one of a few. The other arguments are those of `choice`."""
    return _control(choice(default, options, **more), group, of_data)


def _control(declared: Any, group: Group, of_data: bool = False) -> Any:
    param: Param = declared.metadata["param"]
    metavar = "|".join(param.options) or "N"
    about = f"{param.label}. {param.help} (default: {param.default})"
    own = Option(Kind(param.check, metavar=metavar), group, about, of_data=of_data)
    return field(default=param.default, metadata={"param": param, "option": own})


def _read_text(value: object, name: str) -> str:
    if not isinstance(value, str):
        raise wrong_kind(value, name, "text")
    if any(letter == "\0" or "\ud800" <= letter <= "\udfff" for letter in value):
        raise SonglabError(f"{name} is not valid text.")
    return value


def _read_id(value: object, name: str) -> str:
    from recsys.data.arrays import id_text

    return _read_text(id_text(value, name), name)


def _read_date(value: object, name: str) -> str:
    is_none = value is None or (isinstance(value, str) and not value)
    return "" if is_none else short_iso_time(to_seconds(value, name))


def _read_file(value: Any, name: str) -> str | File | None:
    expect(value, str | os.PathLike | File | None, name, "a file's path")
    if value is None or isinstance(value, File):
        return value
    path = os.fspath(value)
    return f"./{path}" if path.startswith("-") else path or None  # Never to be taken for a flag.


def registered(method: Method) -> Method:
    """Returns the method, or refuses one that its name and parameters cannot make again."""
    from recsys.methods.registry import METHODS

    if method.name not in METHODS or METHODS[method.name](**method.values()) != method:
        raise SonglabError(
            f"{method!r} cannot be written down. Put its class into a plug-in file, under a name "
            "of its own and with all its settings declared, and load it with recsys.load_plugin."
        )
    return method


def _read_method(value: object, name: str) -> Method | str:
    from recsys.methods.method import Method

    if not isinstance(value, Method | str):
        raise wrong_kind(value, f"Each of {name}", "a method or its name")
    return value


def _read_pin(value: object, name: str) -> Method:
    from recsys.methods.registry import method_named

    given = _read_method(value, name)
    if not isinstance(given, str):
        return given
    method, *settings = given.split(",")
    pairs = (setting.partition(":") for setting in settings)
    return method_named(method)().with_values({key.strip(): text for key, _, text in pairs})


def _spell_pin(method: Method) -> str:
    settings = (f"{name}:{value}" for name, value in registered(method).values().items())
    return ",".join([method.name, *settings])


def one_of(options: Iterable[str]) -> Kind:
    param = Param("", "", "", options=dict.fromkeys(options, ""))
    return Kind(param.check, metavar="|".join(param.options))


TEXT = Kind(_read_text)
ID = Kind(_read_id, metavar="ID")
DATE = Kind(_read_date, metavar="DATE")
FILE = Kind(_read_file, lambda file: str(file or ""), "FILE")
ANSWER = Kind(_read_text, metavar="")
METHOD = Kind(_read_method, lambda method: registered(method).name, "NAME")
PIN = Kind(_read_pin, _spell_pin, "METHOD,P:VALUE,...")
