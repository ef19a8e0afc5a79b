"""Declares the rules that any method's lists can be held to. `stage.py` applies them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cache, cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from xxhash import xxh3_128_hexdigest

from recsys.data.arrays import id_text, positions
from recsys.data.catalogue import Catalogue
from recsys.data.names import folded
from recsys.errors import SonglabError, wrong_kind
from recsys.params import Configurable, choice, slider
from recsys.ranking.fill import POPULAR, TRENDING
from recsys.words import count

NAME = "rules"
"""This names the rules in paths such as `rules.per_artist`, and their table in a settings file."""
FOR_SHIPPING = {"per_artist": 2, "versions": "one"}
YEARS = (0, *range(1920, 1980, 10), *range(1980, 2020, 5), *range(2020, 2031))
SPELLED = {1: "one song", 2: "two songs", 3: "three songs"}


@dataclass(frozen=True)
class Rule:
    """Holds all that is particular to one rule. The functions are given the rule's value."""

    words: Callable[[Any], str]
    needs: str = ""
    """The rule has no effect unless the catalogue tells this: "versions", or a detail."""
    permits: Callable[[Catalogue, Any], np.ndarray] | None = None
    """This flags the songs that may be listed. A rule without it acts inside `ListStage`."""
    steps: tuple[float, ...] = ()
    """A rule that can be tightened is tried at these values."""
    measure: tuple[str, str] = ("", "")
    """These are the column and the title of the variety that tightening the rule brings."""

    def is_served_by(self, catalogue: Catalogue) -> bool:
        if self.needs == "artists":
            return catalogue.has_artists
        if self.needs == "versions":
            return catalogue.knows("artists") and catalogue.knows("titles")
        return not self.needs or catalogue.knows(self.needs)


def rule(control: Any, **details: Any) -> Any:
    """Declares a rule from a `slider`, a `choice` or a list's `field`, and the fields of `Rule`."""
    return field(default=control.default, metadata=control.metadata | {"rule": Rule(**details)})


def _year(label: str, help: str, side: str, compare: np.ufunc) -> Any:
    def permits(catalogue: Catalogue, year: int) -> np.ndarray:
        years = pd.to_numeric(catalogue.years, errors="coerce").to_numpy(float, na_value=np.nan)
        return compare(years, year)

    help = f"{help} Songs of an unknown year are left out too. 0 is any year."
    control = slider(0, 0, 3000, offers=YEARS, zero="Any", label=label, help=help)
    return rule(control, words=lambda y: f"nothing from {side} {y}", needs="years", permits=permits)


def _has_genre(catalogue: Catalogue, names: Sequence[str]) -> np.ndarray:
    return positions(folded(catalogue.genres), folded(names)) >= 0


class Rules(Configurable):
    """Rules say which songs may stand in a list. By default, all may.

    genres, without_genres: These take names of genres, in any letter case.
    only, without: These take song ids. An `only` of None permits all songs.
    fill: This is no rule, but says which songs top up the lists on a log: "trending" or "popular".
    idle: Models and evaluations switch off any rule that their data cannot serve, and name it here.

    >>> model = recsys.ItemItem().fit(data).with_rules(recsys.Rules(per_artist=1))
    >>> model.recommend("demo-007")["artist"].is_unique
    True
    """

    per_artist: int = rule(
        slider(
            0,
            0,
            100,
            offers=(0, 1, 2, 3, 4, 5, 10),
            zero="No limit",
            label="Most songs per artist",
            help="An artist's further songs make way for the next best. 0 is no limit.",
        ),
        words=lambda most: f"at most {SPELLED.get(most, f'{most} songs')} per artist",
        needs="artists",
        steps=(1, 2, 3, 5, 0),
        measure=("artists_per_list", "Artists per top {top}"),
    )
    versions: str = rule(
        choice(
            "all",
            {"all": "All of them", "one": "One, and none of a played song"},
            label="Versions of a song",
            help="Live, remastered, or the same title by the same artist under another ID.",
        ),
        words=lambda _: "one version of a song",
        needs="versions",
    )
    mainstream: float = rule(
        slider(
            0.0,
            -2,
            2,
            step=0.25,
            least=-10,
            most=10,
            label="Less or more mainstream",
            help="Reorders each listener's best 500 songs. "
            "Below 0, those with fewer listeners rise.",
        ),
        words=lambda lean: f"{'more' if lean > 0 else 'less'} mainstream ({lean:+g})",
        steps=(-2.0, -1.0, -0.5, 0.0, 0.5, 1.0),
        measure=("evenness", "How evenly the songs are shown"),
    )
    artists: str = rule(
        choice(
            "any",
            {"any": "Any", "new": "New to the listener", "known": "Already played"},
            label="Artists",
            help="With played artists alone, a list ends when their songs run out.",
        ),
        words=lambda which: "only new artists" if which == "new" else "only artists already played",
        needs="artists",
    )
    genres: Sequence[str] = rule(
        field(default=()),
        words=lambda names: f"only {' or '.join(names)}",
        needs="genres",
        permits=_has_genre,
    )
    without_genres: Sequence[str] = rule(
        field(default=()),
        words=lambda names: f"no {' or '.join(names)}",
        needs="genres",
        permits=lambda catalogue, names: ~_has_genre(catalogue, names),
    )
    from_year: int = _year("Released from", "The earliest year.", "before", np.greater_equal)
    to_year: int = _year("Released until", "The latest year.", "after", np.less_equal)
    only: Sequence[str | int] | None = rule(
        field(default=None),
        words=lambda ids: f"only {count(len(ids), 'listed song')}",
        permits=lambda catalogue, ids: positions(catalogue.songs, ids) >= 0,
    )
    without: Sequence[str | int] = rule(
        field(default=()),
        words=lambda ids: f"leaving out {count(len(ids), 'listed song')}",
        permits=lambda catalogue, ids: positions(catalogue.songs, ids) < 0,
    )
    fill: str = choice(
        TRENDING,
        {TRENDING: "Trending songs", POPULAR: "The all-time charts"},
        label="Fill short lists with",
        help="Listeners with no history get these songs too. Without times, the two are the same.",
        needs_times=True,
    )
    idle: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, given in self._lists().items():
            if given is not getattr(type(self), name):
                object.__setattr__(self, name, _texts(given, name))
        if 0 < self.to_year < self.from_year:
            raise SonglabError(f"No song is from {self.from_year} on and until {self.to_year}.")

    def path(self, name: str) -> str:
        return f"{NAME}.{name}"

    def __bool__(self) -> bool:
        return any(map(self._is_on, self.declared()))

    @classmethod
    @cache
    def declared(cls) -> dict[str, Rule]:
        return {own.name: own.metadata["rule"] for own in fields(cls) if "rule" in own.metadata}

    def _is_on(self, name: str) -> bool:
        return bool(getattr(self, name) != getattr(type(self), name))

    def active(self) -> list[tuple[Rule, Any]]:
        """Returns the declaration and the value of each rule that is not at its default."""
        return [(own, getattr(self, n)) for n, own in self.declared().items() if self._is_on(n)]

    def offered(self, catalogue: Catalogue) -> list[str]:
        """Returns the names of the rules that are on, or that this catalogue can serve."""
        declared = self.declared().items()
        return [name for name, own in declared if self._is_on(name) or own.is_served_by(catalogue)]

    def _without(self, names: Iterable[str]) -> Self:
        return replace(self, **{name: getattr(type(self), name) for name in names})

    def lifted(self) -> Self:
        """Returns no rules at all, with the same fill.

        >>> recsys.Rules(per_artist=2, fill="popular").lifted()
        Rules(fill='popular')
        """
        return self._without([*self.declared(), "idle"])

    def served_by(self, catalogue: Catalogue) -> Self:
        """Returns the rules that are in force for these songs. The others are off, and `idle`."""
        idle = tuple(
            name
            for name, own in self.declared().items()
            if (self._is_on(name) or name in self.idle) and not own.is_served_by(catalogue)
        )
        return replace(self._without(idle), idle=idle) if idle or self.idle else self

    def notes(self) -> list[str]:
        """Returns sentences that name the idle rules."""
        subjects = dict.fromkeys(self.declared()[name].needs for name in self.idle)
        return [
            f"The rule about {subject} has no effect, as this data does not tell them."
            for subject in subjects
        ]

    def _lists(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.declared() if name not in self.params()}

    def as_dict(self) -> dict[str, Any]:
        """Returns the value of every rule, including the lists that `values` leaves out."""
        return self.values() | self._lists()

    @cached_property
    def fingerprint(self) -> str:
        """This hash identifies the rules in saved runs. The fill is no part of it."""
        values = {name: value for name, value in self.values().items() if name in self.declared()}
        lists = tuple(self._lists().values())
        return xxh3_128_hexdigest(repr((values, lists)).encode(errors="replace"))

    @property
    def cache_key(self) -> str:
        return " ".join([self.fingerprint, self.fill, *self.idle])

    def for_shipping(self) -> Self:
        """Returns these rules with at most two songs per artist, and one version of a song.

        >>> recsys.Rules().for_shipping()
        Rules(per_artist=2, versions='one')
        """
        return self.with_values(FOR_SHIPPING)


def _texts(given: Any, name: str) -> tuple[str, ...]:
    if isinstance(given, str):
        return (given,)
    if not isinstance(given, Iterable) or getattr(given, "ndim", 1) > 1:
        raise wrong_kind(given, name, "a list")
    return tuple(sorted({id_text(one, f"Each of {name}") for one in given}))


NO_RULES = Rules()
WHILE_LEARNING = Rules(fill=POPULAR)
"""Methods rank by these while they learn, so that no fit depends on the fill."""
