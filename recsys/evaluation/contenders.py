"""The methods in a comparison, each with a name, a label and a colour of its own."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from recsys.dataset import Split
from recsys.errors import wrong_kind
from recsys.methods.favourites import Favourites
from recsys.methods.method import Method, expect_method
from recsys.methods.popularity import Popularity
from recsys.methods.trending import Trending

SPARE_COLOURS = ("#a3a017", "#9c6b4e", "#5d7f9c", "#b8496f", "#6d9b3c")

type Methods = Method | Iterable[Method] | Mapping[str, Method]
"""One method, several, or several under names of the caller's choice."""


@dataclass(frozen=True)
class Contender:
    """A method in a comparison, where it may stand more than once with other settings."""

    name: str
    label: str
    colour: str
    method: Method


def contender(
    method: Method, others: Sequence[Contender], name: str = "", label: str = ""
) -> Contender:
    """Gives a method a name, a label and a colour that none of the others has."""
    taken = {other.colour for other in others}
    colours = [
        colour for colour in (method.colour, *SPARE_COLOURS) if colour and colour not in taken
    ]
    return Contender(
        name=_unused(name or method.name, "-", [other.name for other in others]),
        label=_unused(label or name or method.label or method.name, " ", [o.label for o in others]),
        colour=colours[0] if colours else SPARE_COLOURS[len(others) % len(SPARE_COLOURS)],
        method=method,
    )


def _unused(wanted: str, joint: str, taken: Sequence[str]) -> str:
    text, copy = wanted, 1
    while text in taken:
        copy += 1
        text = f"{wanted}{joint}{copy}"
    return text


def line_up(methods: Methods) -> list[Contender]:
    if isinstance(methods, Method):
        named = [("", methods)]
    elif isinstance(methods, Mapping):
        named = list(methods.items())
    elif isinstance(methods, Iterable) and not isinstance(methods, str):
        named = [("", method) for method in methods]
    else:
        raise wrong_kind(methods, "methods", "a list, such as [recsys.Popularity(), recsys.HPF()]")
    contenders: list[Contender] = []
    for name, method in named:
        expect_method(method, "Each of the methods")
        contenders.append(contender(method, contenders, str(name)))
    return contenders


def baseline_of(contenders: Iterable[Contender]) -> Contender | None:
    """Finds popularity, the bar that the others have to clear."""
    return next((c for c in contenders if type(c.method) is Popularity), None)


def yardsticks_for(split: Split) -> list[Contender]:
    """Returns the further methods that know nothing of taste, but may beat popularity."""
    methods: list[Method] = [Trending()] if split.train.has_times else []
    return line_up([*methods, Favourites()] if split.train.target == "all" else methods)


def with_baseline(contenders: Sequence[Contender]) -> list[Contender]:
    if baseline_of(contenders):
        return list(contenders)
    return [contender(Popularity(), contenders), *contenders]
