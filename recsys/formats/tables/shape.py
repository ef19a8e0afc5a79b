"""Finds the fields of JSON records, and which of their lists could be the rows of a table."""

from collections import defaultdict
from typing import Any

from recsys.formats.roles import candidates

type Keys = tuple[str, ...]
"""The keys that lead to a field or a list. Without any, they stand for the file's own records."""

SONG_KEYS = ("song", "songs", "track", "tracks", "item", "items")
"""These keys hold one song or several, whether as IDs, as titles or as records."""
MAX_DEPTH = 8
MAX_FIELDS = 500
"""Only records that use data as keys have more. The most deeply nested are left out."""
NO_VALUE = {"NULL", "JSON"}
"""DuckDB's types for a field that is null, an empty record, or of several kinds."""


class Shape:
    """Collects what DuckDB's `json_structure` says about a file's records."""

    def __init__(self) -> None:
        self.types: dict[Keys, set[str]] = defaultdict(set)
        self.lists: set[Keys] = set()
        self.records: set[Keys] = set()

    def add(self, structure: Any, keys: Keys = ()) -> None:
        if len(keys) == MAX_DEPTH:
            self.types[keys].add("JSON")
        elif isinstance(structure, list):
            self.lists.add(keys)
            self.add(structure[0], keys)
        elif isinstance(structure, dict):
            self.records.add(keys)
            for key, inner in structure.items():
                self.add(inner, (*keys, key))
        elif keys:
            self.types[keys].add(structure)

    @property
    def levels(self) -> list[Keys]:
        """Returns the places that hold records: the file itself, and every list of records."""
        return [(), *sorted(self.lists & self.records)]

    def fields(self, level: Keys, with_inner_lists: bool = False) -> list[Keys]:
        """Returns the fields of the records in a list, in the order of the file."""
        inner = [own for own in self.levels if own != level and is_within(own, level)]
        found = [
            keys
            for keys, types in self.types.items()
            if keys != level and is_within(keys, level)
            if keys not in self.records or types - NO_VALUE
            if with_inner_lists or not any(is_within(keys, own) for own in inner)
        ]
        shallowest = set(sorted(found, key=len)[:MAX_FIELDS])
        return [keys for keys in found if keys in shallowest]

    def possible_rows(self, is_one_record: bool) -> list[Keys]:
        """Returns the levels that could be the table's rows, the likeliest first."""
        with_songs = [level for level in self.levels if self._mentions(level, "song", "title")]

        def is_possible(level: Keys) -> bool:
            if level in with_songs:
                return True
            if any(is_within(own, level) for own in with_songs):  # It only wraps the songs.
                return False
            if any(is_within(level, own) for own in with_songs):  # Such as a song's images.
                return self._mentions(level, "user", "time", "plays")
            return bool(level) or not is_one_record or len(self.levels) == 1

        def likelihood(level: Keys) -> tuple[bool, bool, int]:
            is_called_plays = bool(candidates("plays", level[-1:]))
            return is_called_plays, level in with_songs, len(self.fields(level))

        return sorted(filter(is_possible, self.levels), key=likelihood, reverse=True)

    def _mentions(self, level: Keys, *roles: str) -> bool:
        """Says whether the records in a list have a key with a usual name for any of the roles."""
        keys = [*level[-1:], *(key for own in self.fields(level) for key in own[len(level) :])]
        is_song = "song" in roles and any(key.lower() in SONG_KEYS for key in keys)
        return is_song or any(candidates(role, keys) for role in roles)

    def pointer(self, keys: Keys, level: Keys) -> str:
        """Returns a field's JSON pointer from a level. It takes the first of a list on its way."""
        steps = []
        for at in range(len(level), len(keys)):
            if at > len(level) and keys[:at] in self.lists:
                steps.append("0")
            steps.append(keys[at].replace("~", "~0").replace("/", "~1"))
        return "/" + "/".join(steps)


def is_within(keys: Keys, outer: Keys) -> bool:
    return keys[: len(outer)] == outer
