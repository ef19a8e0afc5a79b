"""Finds out which columns of a file of features hold the IDs, tags, numbers and vectors."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import PurePath
from typing import NamedTuple

from recsys.errors import SonglabError
from recsys.formats.answers import Answers
from recsys.formats.columns.cells import MAYBE_MISSING, MISSING
from recsys.formats.columns.choice import Choice
from recsys.formats.columns.column import Column
from recsys.formats.columns.matching import settled
from recsys.formats.roles import KNOWN, OF_FEATURES, ROLES, called, candidates, words
from recsys.formats.tables.header import Layout, find_table
from recsys.formats.tables.table import Table

NO_VALUE = ("", "-", "?", *MISSING, *MAYBE_MISSING)
AROUND_VECTOR, WITHIN_VECTOR = "[](){} \t\r\n'\"", r"""[\s,;|'"]+"""
"""These stand around and between the values of a vector that is written into one cell."""
NOT_CONTENT = {"id", "index", "unnamed"}
"""A column with such a word in its heading numbers things, and does not measure them."""

_NUMBER = re.compile(
    r"[-+\u2212]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|\d{1,3}([., ]\d{3})+([.,]\d+)?|inf(inity)?)",
    re.IGNORECASE,
)
_FRACTION = re.compile(r"-?\d*[.,]\d*[1-9]\d*(e[-+]?\d+)?", re.IGNORECASE)
_NUMBERED = re.compile(r"(.*?)[\W_]*(\d{1,9})[\])]?")


class Feature(NamedTuple):
    """Names a number or a vector, and says where a table has it."""

    name: str
    columns: list[int]
    is_in_one_cell: bool = False


def features_layout(table: Table, answers: Answers) -> Layout:
    """Finds the songs' IDs and their tags. Any other column of numbers is a feature."""
    layout = find_table(table, answers, KNOWN)
    if not (layout.has_header or answers.header) and _starts_with_headings(layout):
        layout = find_table(table, replace(answers, header="yes"), KNOWN)

    def rules(choice: Choice) -> None:
        for usual in ("songid", *ROLES["song"].headings, ROLES["song"].vague, "id ids code"):
            choice.take("song", usual)
        could_be_ids = [own for own in choice.free if not _mostly(own, _is_no_id)]
        if choice.columns[0] in could_be_ids and layout.names[0] == "1":  # It has no heading.
            choice.place({"song": 0})
        if not choice.has("song"):
            if not could_be_ids:
                raise SonglabError(f"{table.name} needs a column of song IDs.")
            choice.decided.discard("song")
            choice.ask("song", could_be_ids[0], could_be_ids[1:])
        choice.take("tags")
        texts = [own for own in choice.free if own.values and not _mostly(own, _has_numbers)]
        lists = [own for own in texts if _mostly(own, re.compile(r"[;|]|^\[").search)]
        if likely := lists or (texts if len(texts) == len(choice.free) else []):
            choice.ask("tags", likely[0], likely[1:])

    layout = settled(table, layout, answers, OF_FEATURES, rules)
    if "tags" not in layout.roles and not features_in(layout, table.name):
        raise SonglabError(f"{table.name} has no numbers, vectors or tags beside the songs' IDs.")
    return layout


def _starts_with_headings(layout: Layout) -> bool:
    """Tells whether the first row names the IDs, counts from 0, or has words above numbers."""
    top, *below = layout.sample
    if candidates("song", top) or called(top, *ROLES["song"].vague.split(), "id"):
        return True
    if len(top) > 2 and list(top[1:]) == [str(at) for at in range(len(top) - 1)]:
        return True
    return any(
        _mostly(Column(at, "", [row[at] for row in below]), _has_numbers)
        for at, cell in enumerate(top)
        if cell not in NO_VALUE and not _has_numbers(cell)
    )


def features_in(layout: Layout, file: str) -> list[Feature]:
    """Returns a table's numbers and vectors. Columns such as audio_0 and audio_1 are one vector.

    A vector whose columns have only numbers for headings is named after its file.
    """
    columns = [
        Column(place, name, layout.cells(place))
        for place, name in enumerate(layout.names)
        if place not in layout.roles.values() and NOT_CONTENT.isdisjoint(words(name))
        if not (layout.has_header and place == 0 and name == "1")  # The index that pandas writes.
    ]
    stems = [
        match[1] if (match := _NUMBERED.fullmatch(own.heading)) else own.heading for own in columns
    ]
    sizes, found, groups = Counter(stems), [], dict[str, list[Column]]()
    for column, stem in zip(columns, stems, strict=True):
        name = stem if sizes[stem] > 1 or not stem else column.heading
        name = name or PurePath(file).name.partition(".")[0]
        if _mostly(column, _is_vector):
            found.append(Feature(column.heading if stem else name, [column.place], True))
        else:
            groups.setdefault(name, []).append(column)
    for name, group in groups.items():
        is_blank = all(cell in NO_VALUE for own in group for cell in own.cells)
        if is_blank or any(_mostly(own, _NUMBER.fullmatch) for own in group):
            found.append(Feature(name, [own.place for own in sorted(group, key=_number_of)]))
    return found


def _number_of(column: Column) -> int:
    match = _NUMBERED.fullmatch(column.heading)
    return int(match[2]) if match else 0


def feature_uses(layout: Layout, file: str) -> dict[int, str]:
    """Says, by its place, what each column of numbers is taken for."""
    return {
        place: "vector" if own.is_in_one_cell or len(own.columns) > 1 else "number"
        for own in features_in(layout, file)
        for place in own.columns
    }


def _mostly(column: Column, test: Callable[[str], object]) -> bool:
    """Tells whether a column has values, of which at least half pass. Some may be broken."""
    cells = [cell for cell in column.cells if cell not in NO_VALUE and cell != "[]"]
    return bool(cells) and 2 * sum(bool(test(cell)) for cell in cells) >= len(cells)


def _is_vector(cell: str) -> bool:
    values = re.split(WITHIN_VECTOR, cell.strip(AROUND_VECTOR), maxsplit=3)[:3]
    are_numbers = all(_NUMBER.fullmatch(own) or own in NO_VALUE for own in values)
    return are_numbers and not _NUMBER.fullmatch(cell)


def _has_numbers(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell)) or _is_vector(cell)


def _is_no_id(cell: str) -> bool:
    return bool(_FRACTION.fullmatch(cell)) or _is_vector(cell)
