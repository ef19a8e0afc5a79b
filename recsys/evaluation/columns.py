"""Turns the columns of a team's tables of listeners and of songs into criteria."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from recsys.data.arrays import arrow, index
from recsys.data.names import lead_artists
from recsys.dataset import Split
from recsys.errors import SonglabError
from recsys.evaluation.criteria import usual_criteria
from recsys.evaluation.scoring import Scoring
from recsys.evaluation.segments import Criterion, Segment, quarters, wanted_songs, within
from recsys.formats.info import Info
from recsys.formats.tables.numbers import parse_numbers

MOST_GROUPS = 8
"""So many values get a group of their own. A column with more numbers is cut into ranges."""
FEWEST_LISTENERS = 5
"""A value of fewer listeners is never named, since it could tell who they are."""
OTHERS, UNKNOWN = "Others", "Not known"
NO_NUMBER = ("", "na", "n/a", "nan", "null", "none", "-", "?")
"""Among numbers, these stand for a missing one. Among text, NA may well be Namibia."""
DETAILS = ("artist", "album", "year", "genre")


@dataclass(frozen=True, eq=False, repr=False)
class Column(Criterion):
    """A column about the listeners or about the songs."""

    name: str
    heading: str
    of_songs: bool
    values: pd.Index
    """Text for each of the split's test users, or test songs. What is unknown is empty."""

    @property
    def full_name(self) -> str:
        """The name that tells it from a column of the other table with the same heading."""
        return f"{'songs' if self.of_songs else 'listeners'}:{self.heading}"

    @property
    def title(self) -> str:  # type: ignore[override]
        return f"the {'song' if self.of_songs else 'listener'}'s {self.heading}"

    @property
    def about(self) -> str:  # type: ignore[override]
        return (
            f"At most {MOST_GROUPS} groups are named, and none with fewer than "
            f"{FEWEST_LISTENERS} listeners. Any rest is under “{OTHERS}”."
        )

    def segments(self, scoring: Scoring) -> list[Segment]:
        members = wanted_songs(scoring) if self.of_songs else scoring.users
        groups = groups_of(self.values[members], self.owners(scoring))
        whose = "listeners with a held-out song whose" if self.of_songs else "listeners whose"
        words = {OTHERS: f"under “{OTHERS}”", UNKNOWN: "not known"}
        return [
            Segment(
                label,
                f"{self.name}: {label}",
                f"{whose} {self.heading} is {words.get(label, label)}",
                inside,
            )
            for label, inside in groups.items()
        ]


def groups_of(values: pd.Index, owners: np.ndarray) -> dict[str, np.ndarray]:
    """Flags the members of each group by its label. `owners` has each member's listener."""
    codes, texts = pd.factorize(values)
    if (numbers := _as_numbers(texts)) is None:
        is_missing = np.asarray(texts.isin(["", UNKNOWN]))[codes]
        named = _largest(codes, texts, owners)
    else:
        is_missing = np.isnan(numbers[codes])
        named = _ranges(numbers[codes])
    named = {label: own for label, own in named.items() if _is_nameable(owners[own])}
    is_placed = np.logical_or.reduce([is_missing, *named.values()])
    return named | {OTHERS: ~is_placed, UNKNOWN: is_missing}


def _is_nameable(owners: np.ndarray) -> bool:
    return len(np.unique(owners)) >= FEWEST_LISTENERS


def _as_numbers(texts: pd.Index) -> np.ndarray | None:
    """Returns a column's values as numbers, with NaN for a missing one, or None if it is text."""
    is_missing = np.asarray(texts.str.lower().isin(NO_NUMBER))
    if is_missing.all() or texts.str.match(r"0\d|.*:").any():  # Postcodes and times are text.
        return None
    numbers, _ = parse_numbers(pc.if_else(is_missing, "", arrow(texts)), "decimal")
    return numbers if np.isfinite(numbers[~is_missing]).all() else None


def _largest(codes: np.ndarray, texts: pd.Index, owners: np.ndarray) -> dict[str, np.ndarray]:
    """Flags the members of the most frequent values that enough listeners have."""
    members = pd.Series(owners).groupby(codes).agg(["size", "nunique"]).assign(text=texts)
    can_be_named = (members["nunique"] >= FEWEST_LISTENERS) & ~texts.isin(["", OTHERS, UNKNOWN])
    ranked = members[can_be_named].sort_values(["size", "text"], ascending=[False, True])
    return {text: codes == code for code, text in ranked["text"].head(MOST_GROUPS).items()}


def _ranges(numbers: np.ndarray) -> dict[str, np.ndarray]:
    """Flags the members of each number if there are few, and else of each quarter of them."""
    known = numbers[~np.isnan(numbers)]
    distinct = np.unique(known)
    ranges = quarters(known) if len(distinct) > MOST_GROUPS else [(own, own) for own in distinct]
    labels = [_range_label(bounds, digits=4) for bounds in ranges]
    if len(set(labels)) < len(labels):
        labels = [_range_label(bounds, digits=17) for bounds in ranges]
    return {label: within(numbers, bounds) for label, bounds in zip(labels, ranges, strict=True)}


def _range_label(bounds: tuple[float, float], digits: int) -> str:
    """Writes whole numbers without separators, since they may be years."""
    first, last = (np.format_float_positional(own, digits, trim="-") for own in bounds)
    return first if first == last else f"{first} to {last}"


def criteria_on_offer(split: Split, listeners: Info | None, songs: Info | None) -> list[Criterion]:
    """Returns all that the results of a split can be broken down by."""
    of_listeners = listeners.values_for(split.test.users) if listeners else {}
    of_songs = _details(split)
    for heading, values in (songs.values_for(split.test.songs) if songs else {}).items():
        of_songs[f"{heading} (in the file)" if heading in of_songs else heading] = values
    columns = [*_columns(of_listeners, of_songs=False), *_columns(of_songs, of_songs=True)]
    usual = usual_criteria(split)
    names = [own.name.casefold() for own in (*usual, *columns)]
    return usual + [
        replace(own, name=own.full_name) if names.count(own.name.casefold()) > 1 else own
        for own in columns
    ]


def _columns(values: Mapping[str, pd.Index], of_songs: bool) -> list[Column]:
    return [Column(heading, heading, of_songs, own) for heading, own in values.items()]


def _details(split: Split) -> dict[str, pd.Index]:
    """Returns the details that any test song has, in the test data or else in training."""
    trained, found = split.questions.train_songs, {}
    for detail in DETAILS:
        own, known = (getattr(part.catalogue, f"{detail}s") for part in (split.test, split.train))
        values = own.where((own != "") | (trained < 0), known[trained])
        if (values != "").any():
            found[detail] = _without_guests(values) if detail == "artist" else values
    return found


def _without_guests(artists: pd.Index) -> pd.Index:
    """Gives all of a lead artist's songs the name that most of them carry."""
    names = pd.DataFrame({"lead": index(lead_artists(artists)), "name": artists})
    usual = names.value_counts().reset_index().drop_duplicates("lead").set_index("lead")["name"]
    return index(names["lead"].map(usual).where(names["lead"] != "", names["name"]))


def criterion_named(name: str, offered: Sequence[Criterion]) -> Criterion:
    """Finds a criterion in any letter case. A column goes before a usual one of the same name."""
    columns = [own for own in offered if isinstance(own, Column)]
    wanted = name.strip().casefold()
    found: Sequence[Criterion] = [
        own for own in columns if wanted in (own.heading.casefold(), own.full_name.casefold())
    ] or [own for own in offered if own.name == wanted]
    found = [own for own in found if own.name == name] or found
    if len(found) == 1:
        return found[0]
    choices = ", ".join(own.name for own in found or offered)
    problem = "is the name of several columns" if found else "is nothing to break results down by"
    raise SonglabError(f"'{name:.60}' {problem}. Choose from: {choices}.")
