"""Parameters, declared once on a frozen class.

Sliders, `--set`, settings files, validation, URLs, cache keys, the tuning space and the table in
the docs all derive from these declarations.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cache
from numbers import Real
from typing import Any, Self, dataclass_transform

from recsys.errors import SonglabError

Value = int | float | str


@dataclass(frozen=True)
class Param:
    label: str
    help: str
    default: Value
    low: float = 0
    high: float = 0
    step: float = 1
    log: bool = False
    """Whether equal ratios, not equal differences, make equal steps."""
    offers: tuple[float, ...] = ()
    """The slider's stops, where far more is allowed than is usually wanted."""
    options: Mapping[str, str] = field(default_factory=dict)
    """For a choice: each value and its label."""
    refit: bool = True
    """False if a change only alters the scoring of a fitted model."""
    tune: bool = True
    only_if: tuple[str, str] | None = None
    """The choice, and its value, without which this parameter has no effect."""

    @property
    def allowed(self) -> str:
        if self.options:
            return "one of " + ", ".join(self.options)
        kind = "a whole number" if isinstance(self.default, int) else "a number"
        return f"{kind} from {self.show(self.low)} to {self.show(self.high)}"

    def check(self, value: object, name: str) -> Value:
        """`value`, which may be text, as this parameter's type."""
        if self.options:
            if (text := str(value).strip().lower()) in self.options:
                return text
        elif isinstance(value, str | Real) and not isinstance(value, bool):
            try:
                number = float(value)
            except (ValueError, OverflowError):
                number = math.nan
            if self.low <= number <= self.high:
                if not isinstance(self.default, int):
                    return number
                if number.is_integer():
                    return int(number)
        raise SonglabError(f"{name} must be {self.allowed}, not '{value}'.")

    def show(self, value: Value) -> str:
        return self.options[value] if isinstance(value, str) else f"{value:.10g}"

    def stops(self) -> list[Value]:
        """The values that a slider offers: even steps, or round numbers on a log scale."""
        if self.options or self.offers:
            return [*self.options, *self.offers]
        if self.log:
            start = self.low or self.step
            decades = range(math.floor(math.log10(start)), math.ceil(math.log10(self.high)) + 1)
            values = [m * 10.0**d for d in decades for m in (1, 1.5, 2, 3, 4, 5, 7)]
            values = [v for v in values if start <= v <= self.high]
        else:
            count = round((self.high - self.low) / self.step)
            values = [self.low + self.step * i for i in range(count)]
        kind = type(self.default)
        rounded = {kind(round(v, 10)) for v in (self.low, *values, self.high)}
        return sorted(rounded | {self.default})


def slider(default: float, low: float, high: float, *, label: str, help: str, **more: Any) -> Any:
    """Declare a number. An `int` default makes it whole. `more` are fields of `Param`."""
    more.setdefault("step", 1 if isinstance(default, int) else (high - low) / 100)
    param = Param(label, help, default, low, high, **more)
    return field(default=default, metadata={"param": param})


def choice(default: str, options: Mapping[str, str], *, label: str, help: str, **more: Any) -> Any:
    """Declare one of a few options, given as a mapping from value to label."""
    param = Param(label, help, default, options=options, **more)
    return field(default=default, metadata={"param": param})


@dataclass_transform(frozen_default=True, kw_only_default=True)
@dataclass(frozen=True)
class Configurable:
    """Subclasses become frozen dataclasses whose declared parameters are checked on creation."""

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, kw_only=True)(cls)

    def __post_init__(self) -> None:
        for name, param in self.params().items():
            object.__setattr__(self, name, param.check(getattr(self, name), self.path(name)))

    @classmethod
    @cache
    def params(cls) -> dict[str, Param]:
        return {f.name: f.metadata["param"] for f in fields(cls) if "param" in f.metadata}

    def path(self, name: str) -> str:
        """What messages and URLs call a parameter."""
        return name

    def values(self) -> dict[str, Value]:
        return {name: getattr(self, name) for name in self.params()}

    def changes_from(self, other: Self) -> dict[str, Value]:
        return {name: v for name, v in self.values().items() if v != getattr(other, name)}

    def applies(self, name: str) -> bool:
        """Whether a parameter has any effect, given the others."""
        condition = self.params()[name].only_if
        return condition is None or getattr(self, condition[0]) == condition[1]

    def with_values(self, values: Mapping[str, object]) -> Self:
        for name in values.keys() - self.params().keys():
            known = ", ".join(self.params()) or "none"
            raise SonglabError(f"There is no parameter {self.path(name)}. Choose from: {known}.")
        return replace(self, **values)
