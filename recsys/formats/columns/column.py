"""Judges from a column's heading and first values how likely it is to have a role."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from statistics import median

from recsys.formats.columns.cells import MISSING
from recsys.formats.columns.feedback import NO, USUAL_EVENTS, YES
from recsys.formats.roles import IRRELEVANT, KNOWN, ROLES, plain, words
from recsys.formats.tables.header import MOMENT, NUMBER

SMALL = 20
"""Play counts and track numbers have a median below this, and IDs and lengths seldom do."""
FEW_ROWS = 10
"""Among so few rows, even a listener's ID need not repeat."""

_WHOLE = re.compile(r"\d+([.,' \u00a0\u202f]\d{3})*([.,]0+)?")
_CLOCK = re.compile(r"\d+:\d\d(:\d\d(\.\d+)?)?( ?[ap]m)?", re.IGNORECASE)
_DATE = re.compile(
    r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d([T ]?\d{2,6}Z?)?"  # 20240301T1000
    r"|1\d{15}(\d{3})?"  # Microseconds or nanoseconds since 1970.
    r"|.*\d.*[ T]\d\d?:\d\d.*"  # Fri, 1 Mar 24 10:00
    r"|.*\w \d\d?\w*,? (19|20)\d\d"  # March 1st, 2024
)
KINDS: dict[str, Callable[[str], object]] = {
    "number": NUMBER.fullmatch,
    "whole": _WHOLE.fullmatch,
    "clock": _CLOCK.fullmatch,
    "date": lambda cell: MOMENT.fullmatch(cell) or _DATE.fullmatch(cell),
    "text": lambda cell: not any(own.fullmatch(cell) for own in (NUMBER, MOMENT, _CLOCK)),
    "flag": lambda cell: cell.lower() in YES + NO,
}


class Odds(IntEnum):
    """Says how likely a left-over column is to have a role."""

    NONE = 0
    LOW = 1
    """Something in its heading or its values speaks against it."""
    EVEN = 2
    """Its heading is unknown, and its values are typical of the role."""
    HIGH = 3
    """A word of its heading hints at the role, and its values fit."""


@dataclass(frozen=True)
class Column:
    place: int
    heading: str
    """This is empty in a file without a header."""
    cells: Sequence[str]

    @cached_property
    def values(self) -> list[str]:
        return [cell for cell in self.cells if cell and cell not in MISSING]

    @cached_property
    def numbers(self) -> list[int]:
        """Returns the whole part of each value that starts with a digit."""
        return [int(found[0]) for cell in self.values if (found := re.match(r"\d{1,18}", cell))]

    @property
    def is_small(self) -> bool:
        return self.holds("whole") and min(self.numbers) <= 2 and median(self.numbers) < SMALL

    @property
    def has_spaces(self) -> bool:
        return any(" " in value for value in self.values)

    def varies_within(self, groups: Sequence[object]) -> bool:
        """Tells whether some rows of one group, such as a song, have different values."""
        return len(set(zip(groups, self.cells, strict=True))) > len(set(groups))

    def has_word(self, listed: str) -> bool:
        return not set(listed.split()).isdisjoint(words(self.heading))

    def holds(self, *kinds: str) -> bool:
        """Tells whether at least half of the values are of the kinds, since some may be broken."""
        if not self.values:
            return "empty" in kinds
        if "event" in kinds:
            return any(USUAL_EVENTS.get(plain(own)) in ("play", "skip") for own in set(self.values))
        tests = [KINDS[kind] for kind in kinds if kind != "empty"]
        fitting = sum(any(test(value) for test in tests) for value in self.values)
        return 2 * fitting >= len(self.values)

    def odds(self, name: str) -> Odds:
        """Judges a column that no heading has settled. With any odds, it is worth a question."""
        role, key = ROLES[name], plain(self.heading)
        if not self.values or self.has_word(role.unlike):
            return Odds.NONE
        if key in " ".join(role.headings).split():  # Its values did not fit.
            return Odds.LOW
        is_hinted = self.has_word(role.hints) or key in role.vague.split()
        is_other = self.has_word(IRRELEVANT) or key in KNOWN - {"id", "name", "code", "artistid"}
        if is_hinted and self.holds(*role.typical or role.fits):
            # "Plays this year" are still plays, but a "user country" is no user.
            is_aside = self.has_word(IRRELEVANT) and name not in ("plays", "time")
            return Odds.LOW if is_aside or self._is_unlike(name) else Odds.HIGH
        if is_other or not self.holds(*role.typical):
            return Odds.NONE
        hints_at_other = any(self.has_word(other.hints) for other in ROLES.values())
        return Odds.LOW if hints_at_other or self._is_unlike(name) else Odds.EVEN

    def _is_unlike(self, role: str) -> bool:
        if role == "user":
            return len(set(self.values)) == len(self.values) > FEW_ROWS
        return role == "song" and (self.has_spaces or self.is_small)

    def likeness(self, role: str) -> int:
        """Orders columns whose odds are equal: the higher, the more like the role."""
        is_like_counts = self.is_small and self.numbers != sorted(self.numbers)
        if role in ("user", "song") and not self.heading:  # The listener usually comes first.
            return -1 if is_like_counts else len(set(self.values)) if role == "song" else 0
        if role in ("user", "song"):
            return self.has_word("id key code") + (len(set(self.values)) > 2) - 2 * is_like_counts
        if role == "title":
            return len(set(self.values))
        return role == "plays" and is_like_counts
