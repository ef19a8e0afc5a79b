"""Rules that any method's lists can be held to. `stage.py` applies them."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, Self

from xxhash import xxh3_128_hexdigest

from recsys.data.arrays import id_text
from recsys.errors import SonglabError, wrong_kind
from recsys.params import Configurable, choice, slider

NAME = "rules"
"""Before the dot in `rules.per_artist`, and the table in a settings file."""
FOR_SHIPPING = {"per_artist": 2, "versions": "one"}
YEARS = (0, *range(1920, 1980, 10), *range(1980, 2020, 5), *range(2020, 2031))


def _year(label: str, help: str) -> Any:
    help = f"{help} Songs of an unknown year are left out too. 0 is any year."
    return slider(0, 0, 3000, offers=YEARS, zero="Any", label=label, help=help)


class Rules(Configurable):
    """What may stand in a list. By default, anything.

    genres, without_genres: Names, in any letter case.
    only, without: Song ids. An `only` of None permits all songs.

    >>> model = recsys.ItemItem().fit(data).with_rules(recsys.Rules(per_artist=1))
    >>> model.recommend("demo-007")["artist"].is_unique
    True
    """

    per_artist: int = slider(
        0,
        0,
        100,
        offers=(0, 1, 2, 3, 4, 5, 10),
        zero="No limit",
        label="Most songs per artist",
        help="An artist's further songs make way for the next best. 0 is no limit.",
    )
    versions: str = choice(
        "all",
        {"all": "All of them", "one": "One, and none of a played song"},
        label="Versions of a song",
        help="Live, remastered, or the same title by the same artist under another ID.",
    )
    mainstream: float = slider(
        0.0,
        -2,
        2,
        step=0.25,
        least=-10,
        most=10,
        label="Less or more mainstream",
        help="Reorders each listener's best 500 songs. Below 0, those with fewer listeners rise.",
    )
    artists: str = choice(
        "any",
        {"any": "Any", "new": "New to the listener", "known": "Already played"},
        label="Artists",
        help="With played artists alone, a list ends when their songs run out.",
    )
    from_year: int = _year("Released from", "The earliest year.")
    to_year: int = _year("Released until", "The latest year.")
    genres: Sequence[str] = ()
    without_genres: Sequence[str] = ()
    only: Sequence[str | int] | None = None
    without: Sequence[str | int] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("genres", "without_genres", "only", "without"):
            if name != "only" or self.only is not None:
                object.__setattr__(self, name, _texts(getattr(self, name), name))
        if 0 < self.to_year < self.from_year:
            raise SonglabError(f"No song is from {self.from_year} on and until {self.to_year}.")

    def path(self, name: str) -> str:
        return f"{NAME}.{name}"

    def __bool__(self) -> bool:
        return self.key != NO_RULES.key

    @cached_property
    def key(self) -> str:
        """Short, however many songs they name."""
        lists = (self.genres, self.without_genres, self.only, self.without)
        return xxh3_128_hexdigest(repr((self.values(), lists)).encode(errors="replace"))

    def for_shipping(self) -> Self:
        """With at most two songs per artist, and one version of a song.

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
