"""Takes the author's folders out of a Study, so that it can be passed on and run elsewhere."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from recsys.formats.answers import QUESTIONS, Guidance, target_for
from recsys.formats.load import mismatches_beside
from recsys.formats.tables.unpack import File, plain_files
from recsys.study.options import FILE
from recsys.study.recall import GIVEN_FOR, Recall
from recsys.study.study import Study, spelled
from recsys.study.versions import FileName, identity_of

HOMES = ("home", "Users")
"""The folders in these are named after people."""

type Parts = tuple[str, ...]


def without_folders(study: Study) -> Study:
    """Returns a Study that gives the same results in a folder that has copies of its files."""
    values = {name: getattr(study, name) for name in study.options()}
    values["mismatches"] = study.mismatches or mismatches_beside(study.songs)
    return replace(study, recall=Recall(), **_changes(values))


def stored_without_folders(values: Mapping[str, Any]) -> dict[str, Any]:
    """Does the same for the table `study` of a settings file, whose files need not exist."""
    changed = {name: own for name, own in _changes(values).items() if name in values}
    return {name: own for name, own in values.items() if name != GIVEN_FOR} | changed


def _changes(values: Mapping[str, Any]) -> dict[str, Any]:
    """Returns new values for the options that name files, and for the answers about them."""
    options = {name: own for name, own in Study.options().items() if own.kind is FILE}
    files = {
        name: replace(own, many=True).read(values.get(name), name) for name, own in options.items()
    }
    every_file = [file for own in files.values() for file in own]
    names = short_names(every_file)
    changes = _answers_without_folders(values, every_file)
    for name, own in files.items():
        short = [names[identity_of(file)] for file in own]
        changes[name] = short if options[name].many else next(iter(short), "")
    return changes


def short_names(files: Iterable[FileName]) -> dict[str, str]:
    """Names each file, by its identity, with only as many folders as tell it from the others."""
    groups: dict[str, dict[str, Parts]] = {}
    for file in files:
        parts = _parts_of(file)
        groups.setdefault(parts[-1].casefold(), {})[identity_of(file)] = parts
    names: dict[str, str] = {}
    for group in groups.values():
        paths = list(group.values())
        ends = _distinct_ends(paths)
        # A folder must not take the name of an input, or the file would become a part of that.
        if ends is None or any(len(end) > 1 and end[0].casefold() in groups for end in ends):
            ends = [(f"folder-{number}", path[-1]) for number, path in enumerate(paths, start=1)]
        names |= zip(group, map("/".join, ends), strict=True)
    return names


def _parts_of(file: FileName) -> Parts:
    """Splits a path at either kind of slash, since a stored one may come from another system."""
    if isinstance(file, File):
        return (file.name,)
    path = os.path.abspath(os.path.expanduser(file))
    return tuple(filter(None, path.replace("\\", "/").split("/"))) or ("root",)


def _distinct_ends(paths: Sequence[Parts]) -> list[Parts] | None:
    """Returns the shortest ends that tell paths apart, or None if they would name somebody."""
    for length in range(1, min(map(len, paths)) + 1):
        ends = [path[-length:] for path in paths]
        if any(_is_personal(path[: len(path) - length + 1]) for path in paths if length > 1):
            return None
        if len({"/".join(end).casefold() for end in ends}) == len(ends):
            return ends
    return None


def _is_personal(folder: Parts) -> bool:
    """Tells whether a folder is a home, a partition such as `user=ann`, or a drive."""
    name, is_in_homes = folder[-1], len(folder) > 1 and folder[-2] in HOMES
    return is_in_homes or name == _parts_of("~")[-1] or "=" in name or ":" in name


def _answers_without_folders(values: Mapping[str, Any], files: list[FileName]) -> dict[str, Any]:
    """Returns the answers without those whose target names a folder that is not to be shown.

    A target that does not start at one of the files is about nothing. One in a partition, such as
    `log/user=ann/plays.csv`, may name a listener, so the reader has to ask about that file again.
    """
    starts = {target_for(_parts_of(file)[-1]): target_for(_parts_of(file)[-1]) for file in files}
    in_partitions = set()
    for folder in (Path(file).expanduser() for file in files if not isinstance(file, File)):
        if os.path.isdir(folder):
            real_name = folder.resolve().name  # The reader calls a linked folder by this.
            starts[target_for(real_name)] = target_for(_parts_of(folder)[-1])
            inner = (own.relative_to(folder).as_posix() for own in plain_files(folder))
            in_partitions |= {target_for(f"{real_name}/{own}") for own in inner if "=" in own}
    kept = []
    for answers in Guidance.of({name: values.get(name) for name in QUESTIONS}).answers:
        start, slash, rest = answers.target.replace("\\", "/").partition("/")
        if not slash:
            kept.append(answers)
        elif start in starts and answers.target not in in_partitions:
            kept.append(replace(answers, target=f"{starts[start]}/{rest}"))
    return spelled(kept)
