"""The failures that are a user's to fix, as opposed to bugs."""

from collections.abc import Collection
from numbers import Integral
from typing import Any


class SonglabError(ValueError):
    """Bad input. The message names the cause, and is shown without a traceback.

    >>> recsys.ALS(factors=0)
    Traceback (most recent call last):
    recsys.errors.SonglabError: als.factors must be a whole number above 0, not '0'.
    """

    def __init__(self, problem: str, remedy: str = "", shell_remedy: str = "") -> None:
        super().__init__(f"{problem} {remedy}".strip())
        self.problem, self.remedy = problem, remedy
        """A browser shows only the problem, since the remedy names keywords."""
        self.shell_remedy = shell_remedy or remedy
        """The remedy for the command line, with flags in place of keywords."""


class NotANumberError(SonglabError):
    """Scores that cannot be put in order."""

    def __init__(self, method: str = "A method") -> None:
        super().__init__(f"{method} gave scores that are not numbers (NaN), or infinite factors.")
        self.args = (method,)  # From which a pickle makes it again.

    def __str__(self) -> str:
        return self.problem


def wrong_kind(value: object, name: str, wanted: str) -> SonglabError:
    """For an argument called `name`, which should have been what `wanted` describes."""
    if isinstance(value, type):
        given = f"the class {value.__name__} itself"
    elif value is None or isinstance(value, str | int | float):
        given = f"{value!r:.60}"
    else:
        given = f"an object of type {type(value).__name__}"
    return SonglabError(f"{name} must be {wanted}, not {given}.")


def expect(value: object, kind: Any, name: str, wanted: str) -> None:
    if not isinstance(value, kind):
        raise wrong_kind(value, name, wanted)


def expect_among(value: object, known: Collection[str], noun: str) -> None:
    if not isinstance(value, str) or value not in known:
        raise SonglabError(f"There is no {noun} '{value!s:.60}'. Choose from: {', '.join(known)}.")


def whole_number(value: Any, name: str, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise wrong_kind(value, name, f"a whole number of at least {least}")
    return int(value)
