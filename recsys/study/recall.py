"""Keeps answers with the files that they were given for, while a Study's files come and go.

A Study's own answers are always about the files that it has now. When a file leaves, its answers
go into the Study's `Recall`, and they come back for that file or for one with the same columns.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from recsys.formats.answers import Answers
from recsys.study.likeness import Answered, Look, fitting, look_of
from recsys.study.slots import LISTS, Slot, owners

GIVEN_FOR = "given_for"
"""Under this name, a settings file or a link says which columns its answers were given for."""


@dataclass(frozen=True)
class Recall:
    """Remembers what was answered about which file. It holds none of the files."""

    answered: Mapping[tuple[str, Hashable], Sequence[Answered]] = field(default_factory=dict)
    """These are the answers by the role and the version of their files, the latest last."""
    versions: Mapping[tuple[str, ...], Hashable] = field(default_factory=dict)
    """This has the version that the Study's answers are about, for each slot that is watched."""

    def knows(self, role: str) -> bool:
        return any(own == role for own, _ in self.answered)

    def answers_for(self, slot: Slot) -> list[Answers]:
        """Returns the answers about these very files, or else about any with their columns."""
        if not self.knows(slot.role) or (version := slot.version()) is None:
            return []
        if (own := self.answered.get((slot.role, version))) is not None:
            return [answered.answers for answered in own]
        groups = (group for (role, _), group in self.answered.items() if role == slot.role)
        return fitting(slot, [answered for group in groups for answered in group][::-1])

    def noting(self, slot: Slot, answers: Sequence[Answers]) -> Self:
        """Returns a copy that knows the answers about a slot, with how its tables look now."""
        if not (answers or self.knows(slot.role)) or (version := slot.version()) is None:
            return self
        key, answered = (slot.role, version), dict(self.answered)
        if slot.role == LISTS and answers:
            answers = [slot.answers_for(target, answers) for target in slot.tables(answers)]
        if list(answers) != [own.answers for own in answered.get(key, ())]:
            answered.pop(key, None)
            answered[key] = [
                Answered(own, look_of(slot, own, [other for other in answers if other != own]))
                for own in answers
            ]
        return replace(self, answered=answered, versions={**self.versions, slot.key: version})

    def is_rewritten(self, slot: Slot) -> bool:
        """Tells whether a slot's files have changed on the disk since they were noted."""
        return slot.key in self.versions and slot.version() not in (None, self.versions[slot.key])

    def moving(
        self, answers: Sequence[Answers], old: Sequence[Slot], new: Sequence[Slot]
    ) -> tuple[Self, list[Answers]]:
        """Notes the answers about the slots that go, and recalls those about the ones that come.

        Answers about a role that had no file are for the file that comes.
        """
        old_keys, new_keys = {slot.key for slot in old}, {slot.key for slot in new}
        going = [slot for slot in old if slot.key not in new_keys]
        coming = [slot for slot in new if slot.key not in old_keys]
        if any(slot.role == LISTS for slot in (*going, *coming)):
            # What was said of all lists is from now on said of each that stays.
            staying = [slot for slot in old if slot.role == LISTS and slot not in going]
            staying = [slot for slot in staying if slot.answers_among(answers, old)]
            going, coming = [*going, *staying], [*coming, *staying]
        recall = self
        for slot in going:
            if not recall.is_rewritten(slot):
                recall = recall.noting(slot, slot.answers_among(answers, old))
        kept = _without(going, answers, old)
        for slot in coming:
            if not slot.answers_among(kept, new):
                kept += recall.answers_for(slot)
        gone = {slot.key for slot in (*going, *coming)}
        versions = {key: own for key, own in recall.versions.items() if key not in gone}
        return replace(recall, versions=versions), kept

    def watching(
        self, answers: Sequence[Answers], slots: Sequence[Slot]
    ) -> tuple[Self, list[Answers]]:
        """Notes how the slots look. One that has been rewritten counts as another file."""
        rewritten = list(filter(self.is_rewritten, slots))
        recall, kept = self, _without(rewritten, answers, slots)
        for slot in rewritten:
            kept += self.answers_for(slot)
        for slot in slots:
            recall = recall.noting(slot, slot.answers_among(kept, slots))
        return recall, kept

    def stamps(self, slots: Sequence[Slot]) -> list[str]:
        """Spells the look of each answered table that is watched, for `GIVEN_FOR`.

        A stored study is meant to run again on newer rows, so the first row is left out.
        """
        return [
            f"{answers.target}:{look.columns}.{look.encoding}.{look.dates}".rstrip(".")
            for slot in slots
            for answers, look in self.answered.get((slot.role, self.versions.get(slot.key)), ())
            if look
        ]


def checked(
    answers: Sequence[Answers], slots: Sequence[Slot], stamps: Sequence[str]
) -> list[Answers]:
    """Returns stored answers without those whose table no longer looks as its stamp says."""
    looks = {}
    for stamp in stamps:
        target, _, digests = stamp.partition(":")
        columns, _, others = digests.partition(".")
        encoding, _, dates = others.partition(".")
        looks[target] = Look(columns, encoding, dates)
    kept = list(answers)
    for slot in slots:
        own = slot.answers_among(answers, slots)
        if not own or slot.version() is None:
            continue
        stamped = [
            Answered(slot.answers_for(target, own), looks[target])
            for target in looks.keys() & slot.tables(own).keys()
        ]
        holding = fitting(slot, stamped)
        if any(answered.answers not in holding for answered in stamped):
            kept = [*_without([slot], kept, slots), *holding]
    return kept


def _without(
    left_out: Sequence[Slot], answers: Sequence[Answers], slots: Sequence[Slot]
) -> list[Answers]:
    """Returns the answers that are about none of the slots that are left out."""
    return [
        own for own in answers if not any(slot in left_out for slot in owners(own.target, slots))
    ]
