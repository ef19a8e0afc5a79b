"""Limits what a visitor's link or settings file may ask of the app.

A visitor chooses among the files on offer and can never name another. The sliders' ranges bind
them, except where the app was started with a value beyond.
"""

import os
from collections.abc import Mapping
from typing import Any

from recsys.errors import SonglabError
from recsys.formats import folder
from recsys.formats.answers import QUESTIONS
from recsys.formats.tables.unpack import File
from recsys.params import Configurable
from recsys.study.options import FILE
from recsys.study.recall import GIVEN_FOR
from recsys.study.sources import SONG_SETS, files_of
from recsys.study.study import Study

OF_TIME = ("cut", "until", "windows")


def admit(study: Study, values: Mapping[str, Any], start: Study) -> tuple[Study, list[str]]:
    """Returns the Study with the values that are allowed, and what was wrong with the others."""
    options, rest = Study.options(), dict(values)
    stamps = rest.pop(GIVEN_FOR, None)
    lists: dict[str, Any] = {name: rest.pop(name) for name in ("lists", "trust") if name in rest}
    data: dict[str, Any] = {
        name: rest.pop(name) for name in values if name in rest and name in Study.names_of_data()
    }
    # The dates come after the share and the way of splitting, either of which would clear them.
    times: dict[str, Any] = {name: data.pop(name) for name in OF_TIME if name in data}
    # The files that are replaced leave before the answers come, or they would take those along.
    sets = [{name: rest.pop(name)} for name in SONG_SETS if name in rest]
    has_answers = bool(data.keys() & QUESTIONS)
    if has_answers and "lists" in lists:
        data["lists"] = ()
    offered = _on_offer(study, start)
    problems: list[str] = []
    for step in (*sets, data, *({name: value} for name, value in rest.items()), times, lists):
        if step is lists and problems:  # They may have been made for what was refused.
            break
        try:
            for name in step.keys() & options.keys():
                if options[name].kind is FILE:
                    step[name] = _located(options[name].read(step[name], name), offered)
            changed = study.with_values(step)
            _check_ranges(changed, start)
            study = changed
        except SonglabError as error:
            problems.append(error.problem)
            if step is data:
                has_answers = False
                times.clear()
    if has_answers and stamps:
        try:
            study = study.with_stored({GIVEN_FOR: stamps}, problems.append)
        except SonglabError as error:
            problems.append(error.problem)
    return study, problems


def _on_offer(study: Study, start: Study) -> dict[str, str | File]:
    """Returns the files that a visitor may name, by absolute path or by an upload's name."""
    files = [*map(str, folder.listing().values()), *files_of(start), *files_of(study)]
    return {file.name if isinstance(file, File) else os.path.abspath(file): file for file in files}


def _located(named: Any, offered: Mapping[str, str | File]) -> Any:
    if isinstance(named, tuple):
        return [_located(one, offered) for one in named]
    if named is None or isinstance(named, File):
        return named
    if found := offered.get(named) or offered.get(os.path.abspath(named)):
        return found
    raise SonglabError(f"{os.path.basename(named)} is neither open here nor in the data folder.")


def _check_ranges(study: Study, start: Study) -> None:
    at_start = start.settings
    check_sliders(study, start)
    check_sliders(study.rules, start.rules)
    for method in (*study.methods, *study.resting, *study.pins):
        if method not in start.pins:
            check_sliders(method, at_start[method.name])
    for name, option in Study.options().items():
        if option.many and len(getattr(study, name)) > max(
            option.most_in_app, len(getattr(start, name))
        ):
            raise SonglabError(f"In the app, there can be up to {option.most_in_app} {name}.")


def check_sliders(chosen: Configurable, start: Configurable) -> None:
    for name, value in chosen.changes_from(start).items():
        if not (param := chosen.params()[name]).is_on_slider(value):
            raise SonglabError(
                f"In the app, {chosen.path(name)} must be {param.on_slider}, not '{value}'."
            )
