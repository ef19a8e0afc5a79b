"""Opens a source's tables, and works out how each is to be read."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from recsys.errors import SonglabError
from recsys.formats.answers import FEATURES, LISTENERS, Answers, Guidance, target_for
from recsys.formats.columns.features import feature_uses, features_layout
from recsys.formats.columns.matching import (
    listeners_layout,
    lists_layout,
    names_layout,
    plays_layout,
    set_layout,
)
from recsys.formats.columns.times import Clock, clock_of
from recsys.formats.layouts import known_table
from recsys.formats.layouts.files import JSON_EXPORTS, NAMES, PLAYS
from recsys.formats.questions import QuestionError, Reply
from recsys.formats.roles import KNOWN, ROLES, noun_of
from recsys.formats.tables.arrays import with_arrays_joined
from recsys.formats.tables.header import Layout, find_table
from recsys.formats.tables.opening import Source, contents_of, open_table
from recsys.formats.tables.side_files import passed_over, usual_among
from recsys.formats.tables.table import EmptyError, Table
from recsys.formats.tables.unpack import File, Part
from recsys.formats.tables.unroll import unrolled

USUAL_FILES = {"songs": NAMES, "lists": (), "only": (), "without": (), LISTENERS: (), FEATURES: ()}
"""By role, where they are not those of plays: the files to take from a folder or an archive."""
LAYOUTS = {"songs": names_layout, "lists": lists_layout, "only": set_layout, "without": set_layout}
LAYOUTS |= {LISTENERS: listeners_layout, FEATURES: features_layout}
IGNORED = "ignored"


@dataclass(frozen=True, repr=False)
class Preview:
    """Tells how far a file was understood."""

    file: str
    role: str
    answers: Answers
    layout: Layout | None = None
    encoding: str = ""
    sheets: Sequence[str] = ()
    times: str = ""
    """This says how its times are read, where there is a choice."""
    likely: Sequence[Reply] = ()
    """These are the likely answers to the file's open questions."""

    def __repr__(self) -> str:
        return f"<{self.file}: {', '.join(f'{name} as {use}' for name, use in self.uses())}>"

    def uses(self) -> list[tuple[str, str]]:
        """Returns each column's name, and what it is taken for."""
        if not self.layout:
            return []
        labels = {column: ROLES[role].label for role, column in self.layout.roles.items()}
        if "user" in self.layout.roles:
            labels[self.layout.roles["user"]] = noun_of(self.layout.names, self.layout.roles)
        if self.times:
            labels[self.layout.roles["time"]] += f", {self.times}"
        if self.role == FEATURES:
            labels |= feature_uses(self.layout, self.file)
        other = "for grouping" if self.role == LISTENERS else IGNORED
        return [(name, labels.get(at, other)) for at, name in enumerate(self.layout.names)]


def columns_of(previews: Iterable[Preview]) -> tuple[tuple[str, str, str], ...]:
    """Returns the file, the name and the use of every column."""
    return tuple((preview.file, *use) for preview in previews for use in preview.uses())


class UnreadableError(SonglabError):
    """With what was understood of the file, so that a page can ask about the rest."""

    def __init__(self, error: SonglabError, preview: Preview) -> None:
        super().__init__(error.problem, error.remedy, error.shell_remedy)
        self.preview = preview
        if isinstance(error, QuestionError):
            self.preview = replace(preview, likely=error.likely, **error.understood)


@contextmanager
def asking(preview: Preview) -> Iterator[None]:
    try:
        yield
    except EmptyError, UnreadableError:
        raise
    except SonglabError as error:
        raise UnreadableError(error, preview) from error


@dataclass(frozen=True)
class Reading:
    table: Table
    layout: Layout
    clock: Clock | None
    preview: Preview

    @property
    def answers(self) -> Answers:
        return self.preview.answers


def readings(
    sources: Sequence[Source],
    role: str,
    guidance: Guidance,
    notes: list[str],
    plays_columns: Sequence[str] = (),
) -> Iterator[Reading]:
    """Yields the tables one at a time. `notes` gets the files that are passed over.

    Answers about a role's columns go to its first file, and to others with the same columns. A
    test file or a history with `plays_columns` takes the answers about the plays, if it has none.
    """
    general, usual = guidance.about(role), USUAL_FILES.get(role, PLAYS)
    model = (plays_columns, guidance.about("plays"))
    first, empty = None, list[tuple[str, EmptyError]]()
    sources = _without_side_files(sources, notes)
    contents = (own for source in sources for own in contents_of(source, usual, notes))
    for content in with_arrays_joined(contents) if role == FEATURES else contents:
        own = guidance.about(target_for(content.name))
        if first:
            answers = own.over(replace(general, columns={}, header=""))
        else:
            answers = own.over(general) if own != Answers(own.target) else general
        try:
            reading = _reading(content, role, answers, *model)
        except EmptyError as error:
            empty.append((content.name, error))
            continue
        if first is None:
            first, model = reading, (reading.layout.names, reading.answers)
        yield reading
    if first is None:
        raise empty[0][1] if empty else SonglabError("Give at least one file.")
    notes += passed_over([name for name, _ in empty], "without rows")


def _without_side_files(sources: Sequence[Source], notes: list[str]) -> list[Source]:
    """Among an export's JSON files, given one by one, only some are the listening history."""
    files = [source for source in sources if isinstance(source, str | os.PathLike | File)]
    names = [str(file) for file in files if str(file).lower().endswith(".json")]
    history = usual_among(names, JSON_EXPORTS)
    others = [name for name in names if history and name not in history]
    if others:
        notes += passed_over(list(map(os.path.basename, others)), "of the export")
    return [
        source for source in sources if not any(source is f and str(f) in others for f in files)
    ]


def _reading(
    content: Part | Table, role: str, answers: Answers, like: Sequence[str], inherited: Answers
) -> Reading:
    preview = Preview(content.name, role, answers)
    with asking(preview):
        table = open_table(content, answers)
        table = table if role == FEATURES else unrolled(table, answers)
        table = table if role in LAYOUTS else known_table(table)
    may_inherit = inherited != Answers(inherited.target) and not answers.columns
    if like and may_inherit and _has_columns(table, like, inherited):
        answers = answers.over(replace(inherited, sheet="", encoding=""))
    preview = replace(preview, answers=answers, encoding=table.encoding, sheets=table.sheets)
    with asking(preview):
        if role in LAYOUTS:
            layout = LAYOUTS[role](table, answers)
        else:
            layout = plays_layout(table, answers, one_person=role == "history")
        clock = clock_of(table, layout, answers) if "time" in layout.roles else None
    preview = replace(preview, layout=layout, times=clock.about if clock else "")
    return Reading(table, layout, clock, preview)


def _has_columns(table: Table, names: Sequence[str], answers: Answers) -> bool:
    """Tells whether a table has these columns. Its own header counts, whatever another had."""
    header = "yes" if answers.header == "yes" else ""
    return find_table(table, replace(answers, header=header), KNOWN).names == tuple(names)
