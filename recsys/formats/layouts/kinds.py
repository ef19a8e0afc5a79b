"""Defines the kinds of declaration by which a file is known."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from recsys.formats.roles import called, candidates, plain
from recsys.formats.tables.header import Layout

type Mend = Callable[[pd.DataFrame], pd.DataFrame]
"""Corrects a batch of an export's rows, whose cells are text. It may add columns, but no rows."""


@dataclass(frozen=True)
class Headless:
    """Declares a file without a header, which is known by what its columns look like."""

    columns: Sequence[str]
    """Each column's role, or nothing if it has none."""
    looks: Mapping[int, re.Pattern[str]]
    """Most cells of these columns must match these patterns."""

    def roles_in(self, layout: Layout) -> dict[str, int]:
        width = len(self.columns)
        if layout.has_header or len(layout.names) < width:
            return {}
        has_more = any(any(row[width:]) for row in layout.sample)
        if has_more or not all(layout.mostly(*look) for look in self.looks.items()):
            return {}
        return {role: at for at, role in enumerate(self.columns) if role}


@dataclass(frozen=True)
class Headed:
    """Declares a file that is known by its headings. With any further heading, it is not known."""

    roles: Mapping[str, str]
    """Each role's heading. Of several with `|` between them, the first that is there counts."""
    marks: Sequence[str]
    """These headings must be there."""
    others: Sequence[str] = ()
    """These headings may be there too."""

    def columns_in(self, names: Sequence[str]) -> dict[str, int]:
        """Returns the column of each declared heading, or nothing if a mark is missing."""
        if not all(called(names, plain(mark)) for mark in self.marks):
            return {}
        declared = [*"|".join(self.roles.values()).split("|"), *self.marks, *self.others]
        return {own: found[0] for own in declared if (found := called(names, plain(own)))}

    def roles_in(self, layout: Layout) -> dict[str, int]:
        columns = self.columns_in(layout.names)
        if not columns or any(
            at not in columns.values() and any(layout.cells(at)) for at in range(len(layout.names))
        ):
            return {}
        roles = {}
        for role, headings in self.roles.items():
            if found := [columns[own] for own in headings.split("|") if own in columns]:
                roles[role] = found[0]
        return roles


@dataclass(frozen=True)
class Export(Headed):
    """Declares a service's export. Its other fields, such as IP addresses, are never read."""

    mend: Mend | None = None

    def columns_in(self, names: Sequence[str]) -> dict[str, int]:
        columns = super().columns_in(names)
        return columns and columns | {names[at]: at for at in _added(names).values()}

    def roles_in(self, layout: Layout) -> dict[str, int]:
        roles = super().roles_in(layout)
        if "user" in roles and not any(layout.cells(roles["user"])):
            del roles["user"]
        added = {role: at for role, at in _added(layout.names).items() if any(layout.cells(at))}
        return roles and added | roles


def _added(names: Sequence[str]) -> dict[str, int]:
    """Returns the columns that people add when they join or sum up exports, by role."""
    return {role: found[0] for role in ("user", "plays") if (found := candidates(role, names))}
