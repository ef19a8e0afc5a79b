"""Every method's settings, the rules of an evaluation, and the settings file."""

import tomllib
from collections.abc import Iterable, Mapping
from typing import Any

import tomli_w

from recsys.data.delimited import as_utf8
from recsys.data.unpack import File
from recsys.errors import SonglabError
from recsys.methods.base import Method
from recsys.methods.registry import METHODS, method_named
from recsys.params import Configurable, choice, slider

PRESETS = {
    "recommended": "Recommended",
    "textbook": "Textbook",
    "textbook-dot": "Textbook, dot product",
}
FILE_VERSION = 1

Settings = dict[str, Method]
"""Each method's settings, by its name."""


def _minimum(label: str, help: str) -> Any:
    offers = (1, 2, 3, 4, 5, 7, 10, 15, 20, 30, 50, 100)
    return slider(1, 1, 10**9, offers=offers, label=label, help=help)


class Protocol(Configurable):
    """How the data is filtered and split, and how deep the lists are scored."""

    holdout: float = slider(
        0.2,
        0.001,
        0.999,
        offers=(0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9),
        label="Share held out",
        help="The share of songs hidden from the methods, for them to find again.",
    )
    split_by: str = choice(
        "user",
        {"user": "Each listener's songs", "row": "All rows at random"},
        label="Hold out a share of",
        help="Hiding random rows can leave a listener with no history at all.",
    )
    score_on: str = choice(
        "all",
        {"all": "All held-out songs", "repeats": "Those played more than once"},
        label="Score on",
        help="A song that was played only once may not have been liked.",
    )
    seed: int = slider(
        0,
        0,
        2**32 - 1,
        offers=tuple(range(21)),
        label="Seed",
        help="Fixes the split and every fit's random start.",
    )
    k: int = slider(
        500,
        1,
        10**9,
        offers=(1, 3, 5, 10, 20, 50, 100, 200, 300, 500, 1000),
        label="Depth scored (k)",
        help="How far down each list a hit still counts.",
    )
    min_plays: int = _minimum("Plays of a song by a listener", "Drops pairs with fewer plays.")
    min_songs: int = _minimum("Songs per listener", "Drops listeners with fewer songs.")
    min_listeners: int = _minimum("Listeners per song", "Drops songs with fewer listeners.")

    @property
    def filters(self) -> tuple[int, int, int]:
        return self.min_plays, self.min_songs, self.min_listeners


def preset(name: str = "recommended") -> Settings:
    if name not in PRESETS:
        raise SonglabError(f"There is no preset '{name}'. Choose from: {', '.join(PRESETS)}.")
    return {key: method().preset(name) for key, method in METHODS.items()}


def assign(settings: Settings, assignments: Iterable[str]) -> Settings:
    """Apply texts such as `hpf.factors=50`."""
    settings = dict(settings)
    for assignment in assignments:
        path, equals, value = assignment.partition("=")
        method, dot, name = path.strip().partition(".")
        if not equals or not dot:
            raise SonglabError(f"'{assignment}' should look like hpf.factors=50.")
        key = method_named(method).name
        settings[key] = settings[key].with_values({name.lower().replace("-", "_"): value})
    return settings


def to_toml(methods: Iterable[Method]) -> str:
    """Every value is written, so that the file means the same if a default ever changes."""
    return tomli_w.dumps({"version": FILE_VERSION, **{m.name: m.values() for m in methods}})


def from_toml(file: File, base: Mapping[str, Method]) -> Settings:
    """The methods that a file mentions. What it leaves out comes from `base`."""
    try:
        tables = tomllib.loads(as_utf8(file.name, file.content).decode())
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise SonglabError(f"{file.name} is not a settings file: {error}.") from error
    version = tables.pop("version", None)
    if version != FILE_VERSION:
        found = "has no version" if version is None else f"is of version {version!r}"
        raise SonglabError(f"{file.name} {found}; this Songlab reads version = {FILE_VERSION}.")
    settings = {}
    try:
        for name, values in tables.items():
            key = method_named(name).name
            if not isinstance(values, dict):
                raise SonglabError(f"{name} should be a table, headed [{name}].")
            settings[key] = base[key].with_values(values)
    except SonglabError as error:
        raise SonglabError(f"{file.name}: {error}") from error
    return settings
