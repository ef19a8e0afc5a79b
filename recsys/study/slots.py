"""Defines `Slot`, the files that a Study has in one role, and tells which answers are theirs."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from recsys.errors import SonglabError
from recsys.formats.answers import FILE_ROLES, PLAYS, Answers, Guidance, target_for
from recsys.formats.tables.unpack import File
from recsys.study.versions import FileName, identity_of, is_pipe, name_of, version_of

if TYPE_CHECKING:
    from recsys.formats.columns.reading import Preview

LISTS = "lists"


@dataclass(frozen=True)
class Slot:
    """Holds the files that are read as one table, such as all the plays or one file of lists."""

    role: str
    files: tuple[FileName, ...]

    @property
    def key(self) -> tuple[str, ...]:
        """This tells slots apart without keeping an upload in memory."""
        return (self.role, *map(identity_of, self.files))

    @property
    def is_upload(self) -> bool:
        return any(isinstance(file, File) for file in self.files)

    def version(self) -> Hashable:
        """Returns a value that changes with the files, or None if they cannot be looked at."""
        try:
            return None if any(map(is_pipe, self.files)) else tuple(map(version_of, self.files))
        except SonglabError, OSError:
            return None

    def has_file(self, target: str) -> bool:
        """Tells whether an answer's target names one of the files, or a part of an archive."""
        return target.partition("/")[0] in (target_for(name_of(file)) for file in self.files)

    def tables(self, answers: Iterable[Answers]) -> dict[str, Preview]:
        """Reads the first rows with these answers, and gives each kind of table by its target."""
        from recsys.formats.load import Loader

        try:
            previews = Loader(Guidance(tuple(answers))).previews(self.files, self.role)
        except SonglabError, OSError:
            return {}
        return {target_of(preview): preview for preview in previews}

    def answers_among(self, answers: Iterable[Answers], slots: Sequence[Slot]) -> list[Answers]:
        """Picks the answers that are about this slot, which is one of `slots`."""
        return [own for own in answers if self in owners(own.target, slots)]

    def answers_for(self, target: str, answers: Iterable[Answers]) -> Answers:
        """Returns what was said of one table. What is said of all lists counts for each."""
        guidance = Guidance(tuple(answers))
        own = guidance.about(target)
        return own.over(guidance.about(LISTS)) if self.role == LISTS else own


def target_of(preview: Preview) -> str:
    """Returns how answers name a table. Lists go by their file, as there may be several."""
    return target_for(preview.file) if preview.role == LISTS else preview.answers.target


def owners(target: str, slots: Sequence[Slot]) -> list[Slot]:
    """Returns the slots that an answer is about. An unknown name is in a folder of plays."""
    if target in FILE_ROLES:
        return [slot for slot in slots if slot.role == target]
    named = [slot for slot in slots if slot.has_file(target)]
    return named[-1:] or [slot for slot in slots if slot.role == PLAYS]
