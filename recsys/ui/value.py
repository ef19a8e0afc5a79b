"""Defines `TabValue`, which is all that a tab holds, and turns it into an address and back."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from recsys.errors import SonglabError
from recsys.formats.tables.unpack import File
from recsys.study import link, sources
from recsys.study.study import Study
from recsys.study.versions import FileName
from recsys.ui import own
from recsys.ui.state import CHOICES, CompareState, Field, TuneState, Upload


@dataclass(frozen=True)
class TabValue:
    """Holds the Study, the view, the pages' choices, and all that was uploaded or edited."""

    study: Study
    view: link.View
    choices: Mapping[Field, Any]
    """These are the declared fields of the pages' states that are not at their defaults."""
    lost: frozenset[str]
    """These kinds of things were in a link's tab, and the visitor has yet to do without them."""
    made_for: Mapping[FileName, Hashable] = field(default_factory=dict)

    @property
    def uploads(self) -> list[File]:
        files = [*sources.files_of(self.study), *self.made_for]
        for choice in self.choices.values():
            if isinstance(choice, Upload):
                files += choice.slot.files
        return [file for file in files if isinstance(file, File)]

    @property
    def held(self) -> frozenset[str]:
        """These are the kinds of things in it that no link can hold."""
        study = self.study
        has_history = (CompareState, "matched") in self.choices
        is_held = {
            own.DATA: bool(sources.upload_token(study)),
            **{k: isinstance(getattr(study, name), File) for k, name in own.SONG_FILES.items()},
            own.LISTS: any(isinstance(file, File) for file in self.made_for),
            own.BASELINE: link.hides_baseline(study),
            own.LISTENERS: isinstance(study.listener_info, File),
            own.HISTORY: has_history,
            own.EDITS: (CompareState, "edits") in self.choices and not has_history,
            own.SEARCH: (TuneState, "search") in self.choices,
        }
        return frozenset(kind for kind, is_so in is_held.items() if is_so)

    def to_query(self, start: Study) -> link.Query:
        """Spells all that may leave the tab, and says which kinds of things may not."""
        query, held = link.to_query(self.study, self.view, start), self.held
        for place, value in self.choices.items():
            choice = CHOICES[place]
            is_secret = held.intersection(choice.may_name) and value not in self.study.settings
            if choice.spelling and not is_secret:
                query[choice.key] = choice.spelling.write(value)
        if kinds := held | self.lost:
            query[link.OWN] = sorted(kinds)
        return query

    @classmethod
    def from_query(cls, query: link.Query, start: Study) -> tuple[Self, list[str]]:
        """Returns as much of a value as a link can give, and what was wrong with the link."""
        lost = frozenset(query.get(link.OWN, ())).intersection(own.KINDS)
        if own.DATA in lost and query.get("data") == ["upload"]:
            query = query | {"data": [""]}  # It is named as lost, and so is no fault of the link.
        study, view, problems = link.from_query(query, start)
        choices = {}
        for place, choice in CHOICES.items():
            if choice.spelling and (words := query.get(choice.key)):
                try:
                    choices[place] = choice.spelling.read(words, start)
                except SonglabError as error:
                    problems.append(error.problem)
        return cls(study, view, choices, lost), problems
