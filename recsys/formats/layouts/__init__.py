"""Recognises the files of known services and data sets, which `known.py` declares."""

from recsys.formats.layouts.kinds import Export
from recsys.formats.layouts.known import LAYOUTS
from recsys.formats.layouts.mending import mended
from recsys.formats.layouts.spotify import with_exports_joined
from recsys.formats.roles import plain
from recsys.formats.tables.header import HEADER_WITHIN, Layout
from recsys.formats.tables.table import Table

__all__ = ["known_roles", "known_table", "with_exports_joined"]

EXPORTS = [known for known in LAYOUTS if isinstance(known, Export)]


def known_table(table: Table) -> Table:
    """Returns what is to be read of a known export. Any other table stays as it is."""
    for header, names in enumerate(table.head[: 1 if table.has_own_header else HEADER_WITHIN]):
        headings = set(map(plain, names))
        for export in EXPORTS:
            if headings.issuperset(map(plain, export.marks)):
                table.notes.append("Of this export, only the columns listed are read.")
                return mended(table, header, export.columns_in(names), export.mend)
    return table


def known_roles(table: Table, layout: Layout) -> dict[str, int]:
    """Returns each role's column if the file's layout is known, and else nothing."""
    for known in LAYOUTS:
        roles = known.roles_in(layout)
        if roles.keys() & {"song", "title"} or (roles and not layout.has_header):
            return roles
    return {}
