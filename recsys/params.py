"""Parameters, declared once on a frozen class.

Sliders, `--set`, settings files, validation, URLs, cache keys, the tuning space and the table in
the docs all derive from these declarations.
"""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from functools import cache
from numbers import Real
from typing import Any, Self, dataclass_transform

from recsys.errors import SonglabError, expect

Value = int | float | str
LARGEST = 10**9
ROUND_NUMBERS = (1, 1.5, 2, 3, 4, 5, 7)
"""The stops in each decade of a log scale."""


@dataclass(frozen=True)
class Param:
    label: str
    help: str
    default: Value
    low: float = 0
    high: float = 0
    """`low` to `high` is the slider's range. It binds the app's visitors, and nobody else."""
    least: float | None = None
    """Below this a value makes no sense. By default, it only has to keep the sign of `low`."""
    most: float = LARGEST
    step: float = 1
    log: bool = False
    """Whether equal ratios, not equal differences, make equal steps."""
    offers: tuple[float, ...] = ()
    """The slider's stops, where far more is allowed than is usually wanted."""
    zero: str = ""
    """What the slider calls 0, if that has a meaning of its own."""
    options: Mapping[str, str] = field(default_factory=dict)
    """For a choice: each value and its label."""
    refit: bool = True
    """False if a change only alters the scoring of a fitted model."""
    tune: bool = True
    needs_times: bool = False
    """Whether it has no effect on data without times."""
    for_radio: bool | None = None
    """True if it has an effect only for radio, and False if only for the other uses."""
    only_if: tuple[str, ...] | None = None
    """The choice, and then its values, without which this parameter has no effect."""

    @property
    def _kind(self) -> str:
        return "a whole number" if isinstance(self.default, int) else "a number"

    @property
    def on_slider(self) -> str:
        """What the app offers, in words."""
        if self.options:
            return "one of " + ", ".join(self.options)
        return f"{self._kind} from {self.low:.10g} to {self.show(self.high)}"

    def is_on_slider(self, value: Value) -> bool:
        return isinstance(value, str) or self.low <= value <= self.high

    def check(self, value: object, name: str) -> Value:
        """`value`, which may be text, as this parameter's type."""
        if self.options:
            if (text := str(value).strip().lower()) not in self.options:
                raise SonglabError(f"{name} must be {self.on_slider}, not '{value}'.")
            return text
        number = _as_number(value)
        if wanted := self._unmet(number):
            raise SonglabError(f"{name} must be {self._kind}{wanted}, not '{value!s:.60}'.")
        return int(number) if isinstance(self.default, int) else number

    def _unmet(self, number: float) -> str:
        """The limit that a number breaks, in words, or else nothing."""
        most = max(self.most, self.high)
        if number > most:
            return f" of at most {self.show(most)}"
        if self.least is None and self.low > 0:
            is_enough, wanted = number > 0, " above 0"
        else:
            usual = 0 if self.low == 0 else min(self.low, -LARGEST)
            least = usual if self.least is None else self.least
            is_enough, wanted = number >= least, f" of at least {least:.10g}"
        is_right_kind = number.is_integer() or not isinstance(self.default, int)
        return "" if is_enough and is_right_kind else wanted

    def show(self, value: Value) -> str:
        if isinstance(value, str):
            return self.options[value]
        return self.zero if self.zero and not value else f"{value:.10g}"

    def stops(self) -> list[Value]:
        """The values that a slider offers: even steps, or round numbers on a log scale."""
        if self.options or self.offers:
            return [*self.options, *self.offers]
        if self.log:
            start = self.low or self.step
            decades = range(math.floor(math.log10(start)), math.ceil(math.log10(self.high)) + 1)
            values = [m * 10.0**d for d in decades for m in ROUND_NUMBERS]
            values = [v for v in values if start <= v <= self.high]
        else:
            count = round((self.high - self.low) / self.step)
            values = [self.low + self.step * i for i in range(count)]
        kind = type(self.default)
        rounded = {kind(round(v, 10)) for v in (self.low, *values, self.high)}
        return sorted(rounded | {self.default})


def _as_number(value: object) -> float:
    """NaN for what is not one."""
    if isinstance(value, str | Real) and not isinstance(value, bool):
        with suppress(ValueError, OverflowError):
            return float(value)
    return math.nan


def slider(default: float, low: float, high: float, *, label: str, help: str, **more: Any) -> Any:
    """Declare a method's number, whose slider runs from `low` to `high`.

    An `int` default makes it whole. `more` may be `step`, `log`, `refit=False` for a parameter
    that only `score` reads, `tune=False`, and `least` and `most` for limits that always hold.

    >>> class Damped(recsys.Popularity):
    ...     damping: float = recsys.slider(0.5, 0, 1, label="Damping", help="Holds hits back.")
    >>> Damped(damping=2).damping
    2.0
    """
    more.setdefault("step", 1 if isinstance(default, int) else (high - low) / 100)
    param = Param(label, help, default, low, high, **more)
    return field(default=default, metadata={"param": param})


def choice(default: str, options: Mapping[str, str], *, label: str, help: str, **more: Any) -> Any:
    """Declare one of a few options, given as a mapping from value to label.

    >>> class Sided(recsys.Popularity):
    ...     side: str = recsys.choice("a", {"a": "A", "b": "B"}, label="Side", help="Which one.")
    >>> Sided(side="b").side
    'b'
    """
    param = Param(label, help, default, options=options, **more)
    return field(default=default, metadata={"param": param})


@dataclass_transform(frozen_default=True, kw_only_default=True)
@dataclass(frozen=True, repr=False)
class Configurable:
    """Subclasses become frozen dataclasses whose declared parameters are checked on creation."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        dataclass(frozen=True, kw_only=True, repr=False)(cls)

    def __post_init__(self) -> None:
        for name, param in self.params().items():
            object.__setattr__(self, name, param.check(getattr(self, name), self.path(name)))

    def __repr__(self) -> str:
        """Only what differs from the defaults."""
        changed = [n for n, param in self.params().items() if getattr(self, n) != param.default]
        return f"{type(self).__name__}({', '.join(f'{n}={getattr(self, n)!r}' for n in changed)})"

    @classmethod
    @cache
    def params(cls) -> dict[str, Param]:
        return {f.name: f.metadata["param"] for f in fields(cls) if "param" in f.metadata}

    @classmethod
    @cache
    def at_defaults(cls) -> Self:
        """Returns the instance that has every default, which is made only once."""
        return cls()

    def param(self, name: str) -> Param:
        if name not in self.params():
            known = ", ".join(self.params()) or "none"
            raise SonglabError(f"There is no parameter {self.path(name)}. Choose from: {known}.")
        return self.params()[name]

    def path(self, name: str) -> str:
        """What messages and URLs call a parameter."""
        return name

    def values(self) -> dict[str, Value]:
        return {name: getattr(self, name) for name in self.params()}

    def changes_from(self, other: Self) -> dict[str, Value]:
        return {name: v for name, v in self.values().items() if v != getattr(other, name)}

    def applies(self, name: str) -> bool:
        """Whether a parameter has any effect, given the others."""
        condition = self.param(name).only_if
        return condition is None or getattr(self, condition[0]) in condition[1:]

    def useful_params(self, has_times: bool, target: str = "new") -> dict[str, Param]:
        params = {name: self.param(name) for name in self.params()}
        params = {n: p for n, p in params.items() if p.for_radio in (None, target == "radio")}
        return {name: p for name, p in params.items() if has_times or not p.needs_times}

    def with_values(self, values: Mapping[str, object]) -> Self:
        """A copy with other values for some parameters."""
        expect(values, Mapping, "values", "a dict of parameters")
        for name in values:
            self.param(name)
        return replace(self, **values)
