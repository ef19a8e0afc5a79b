"""The methods in a comparison, each with a name, a label and a colour of its own."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from recsys.dataset import Dataset
from recsys.errors import SonglabError, wrong_kind
from recsys.methods.favourites import Favourites
from recsys.methods.follows import Follows
from recsys.methods.given_lists import GivenLists
from recsys.methods.method import Method, expect_method
from recsys.methods.popularity import Popularity
from recsys.methods.registry import BUILT_IN, METHODS
from recsys.methods.same_artist import SameArtist
from recsys.methods.trending import Trending
from recsys.words import listing

YARDSTICKS = (Popularity, Trending, Favourites, SameArtist)
RADIO_YARDSTICKS = (Popularity, Trending, SameArtist, Follows)
"""These are the simple methods. For a radio, playing what usually comes next is one of them."""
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
    is_baseline: bool = False
    """Whether it is what runs today."""
    is_vouched_for: bool = False
    """Whether the user has said that its lists were made from the training part alone."""
    is_simple: bool = False
    """Whether it is one of the yardsticks, which any other has to beat to be worth its cost."""

    @property
    def is_built_in(self) -> bool:
        return type(self.method) in BUILT_IN

    @property
    def is_outside(self) -> bool:
        """Whether it is lists that were made elsewhere."""
        return isinstance(self.method, GivenLists)

    @property
    def is_trusted(self) -> bool:
        """Whether it is known not to have seen the held-out songs."""
        return self.is_vouched_for or not self.is_outside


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
        is_simple=type(method) in YARDSTICKS,
    )


def _unused(wanted: str, joint: str, taken: Sequence[str]) -> str:
    text, copy = wanted, 1
    while text in taken:
        copy += 1
        text = f"{wanted}{joint}{copy}"
    return text


def line_up(methods: Methods | str) -> list[Contender]:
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


def find(lineup: Sequence[Contender], text: str) -> Contender | None:
    """Finds a contender by its name or else by its label, in any letter case if need be."""
    exact = [own for own in lineup if own.name == text]
    alike = [own for own in lineup if text.lower() in (own.name.lower(), own.label.lower())]
    return next(iter(exact or alike), None)


def with_baseline(lineup: Sequence[Contender], baseline: str | Method) -> list[Contender]:
    """Marks what runs today. A method that is not among the contenders yet joins them."""
    if isinstance(baseline, Method):
        found = next((own for own in lineup if own.method == baseline), None)
    else:
        found = find(lineup, baseline)
    if found:
        return [replace(own, is_baseline=own is found) for own in lineup]
    if isinstance(baseline, str):
        if baseline.lower() not in METHODS:
            names = ", ".join(dict.fromkeys([*(own.name for own in lineup), *METHODS]))
            raise SonglabError(f"There is no baseline '{baseline}' here. Choose from: {names}.")
        baseline = METHODS[baseline.lower()]()
    return [*lineup, replace(contender(baseline, lineup), is_baseline=True)]


def with_trust(lineup: Sequence[Contender], names: Iterable[str]) -> list[Contender]:
    """Marks the lists that the user says were made from the training part alone."""
    outside, trusted = [own for own in lineup if own.is_outside], []
    for name in names:
        if not (found := find(outside, name)):
            there = ", ".join(own.name for own in outside) or "none"
            raise SonglabError(f"There are no lists '{name}' to trust. The lists here: {there}.")
        trusted.append(found.name)
    return [replace(own, is_vouched_for=own.name in trusted) for own in lineup]


def with_yardsticks(lineup: Sequence[Contender], train: Dataset) -> list[Contender]:
    """Returns the field: the contenders, and the other simple methods that the data can serve."""
    field, kinds = list(lineup), RADIO_YARDSTICKS if train.target == "radio" else YARDSTICKS
    for kind in kinds:
        if kind.suits(train) and all(type(own.method) is not kind for own in field):
            field.append(contender(kind(), field))
    return [replace(own, is_simple=type(own.method) in kinds) for own in field]


def taking_part(lineup: Sequence[Contender], target: str) -> list[Contender]:
    """Returns the contenders that can make lists for a target. The others sit out."""
    return [own for own in lineup if own.method.serves(target)]


def sitting_out(lineup: Sequence[Contender], target: str) -> str:
    """Returns a sentence on the contenders that sit out, or empty text if none does."""
    labels = [own.label for own in lineup if not own.method.serves(target)]
    if not labels:
        return ""
    verb = "they sit" if labels[1:] else "it sits"
    return f"{listing(labels)} cannot score songs that nobody has played, so {verb} out."


def untried(lineup: Sequence[Contender], train: Dataset) -> list[type[Method]]:
    """Returns the kinds of method that the data can serve, and that take no part."""
    tried = {type(own.method) for own in lineup}
    return [kind for kind in METHODS.values() if kind.suits(train) and kind not in tried]


def all_methods(train: Dataset) -> list[str]:
    """Names every method that the data can serve."""
    return [kind.name for kind in untried([], train)]
