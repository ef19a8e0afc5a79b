"""Turns a Study into a command line and back. Nothing heavy is imported until a Study is made."""

import shlex
import sys
from argparse import ArgumentError, ArgumentParser, Namespace
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Any

import mslex

from recsys.data.uses import CORE
from recsys.errors import SonglabError, expect, expect_among
from recsys.formats.answers import QUESTIONS
from recsys.study.declared import ALL
from recsys.study.options import Group, registered
from recsys.study.recall import GIVEN_FOR
from recsys.study.study import Study, expect_study

_READING = (Group.DATA, Group.FILTERS, Group.SEED)
RELEASE_FILES = ("songs", "features")
_SCORING = (*_READING, Group.SPLIT, Group.TARGET, Group.SCORING, Group.METHODS, Group.RULES)
_COMPARING = (*_SCORING, Group.BACKTEST, Group.RIVALS, Group.ADVICE, Group.BREAKDOWNS)
GROUPS = {
    "app": _COMPARING,
    "inspect": _READING,
    "recommend": (*_READING, Group.TARGET, Group.METHODS, Group.RULES, Group.RIVALS),
    "fit": (*_READING, Group.TARGET, Group.METHODS, Group.RULES),
    "evaluate": (*_COMPARING, Group.SAMPLE),
    "check": (*_SCORING, Group.SAMPLE, Group.RIVALS),
    "tune": _SCORING,
    "advise": tuple(Group),
    "report": tuple(Group),
    "split": (*_READING, Group.SPLIT, Group.TARGET, Group.BACKTEST),
}
"""The groups of options that each command takes."""
HEADINGS = {
    Group.SEED: Group.SPLIT,
    Group.TARGET: Group.SPLIT,
    Group.BACKTEST: Group.SCORING,
    Group.SAMPLE: Group.SCORING,
    Group.RIVALS: Group.METHODS,
}
"""In `--help`, small groups stand under another's heading."""


def _flag(name: str) -> str:
    return "--" + (Study.options()[name].flag or name.replace("_", "-"))


def add_flags(parser: ArgumentParser, groups: Collection[Group]) -> None:
    headings = dict.fromkeys(HEADINGS.get(group, group) for group in Group if group in groups)
    adders = {group: parser.add_argument_group(group.value).add_argument for group in headings}
    for name in Study.names_in(*groups):
        option = Study.options()[name]
        add = adders[HEADINGS.get(option.group, option.group)]
        about = option.help.replace("%", "%%")
        if name == "plays":
            add(name, nargs="*", default=None, metavar="PLAYS", help=about)
            add("--demo", action="store_true", help="Use the made-up demo even if data/ has files")
            continue
        flags = [f"-{name}", _flag(name)] if len(name) == 1 else [_flag(name)]
        action, about = ("append", f"{about}. Repeatable") if option.many else ("store", about)
        add(
            *flags,
            dest=name,
            action=action,
            metavar=option.metavar or option.kind.metavar,
            help=about,
        )
    if Group.TARGET in groups:
        add = adders[HEADINGS[Group.TARGET]]
        add("--radio", action="store_true", help="Short for --target radio")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--settings", type=Path, metavar="FILE", help="A settings file. Flags win")
    add("--rerun", metavar="NAME", help="The settings of a saved run, on its data or on PLAYS")
    add = adders[Group.METHODS if Group.METHODS in groups else Group.DATA]
    add("--plugin", action="append", type=Path, metavar="FILE", help="Add a file's methods")
    if Group.METHODS in groups:
        add("--preset", metavar="NAME", help="recommended, textbook or textbook-dot")
        add(
            "--set", action="append", metavar="M.P=VALUE", help="Such as hpf.factors=50. Repeatable"
        )


def study_of(
    args: Namespace,
    groups: Collection[Group],
    values_to_rerun: Callable[[str, bool], dict[str, Any]],
    say: Callable[[str], None],
) -> Study:
    """Loads plug-ins, then applies the preset, the settings file or saved run, and the flags."""
    from recsys.formats.tables.unpack import read_file
    from recsys.methods.registry import load_plugin
    from recsys.study import file, sources

    added = [name for path in args.plugin or [] for name in load_plugin(path)]
    study = Study().with_values({"methods": [*CORE, *added]})
    if preset := getattr(args, "preset", None):
        study = study.with_preset(preset)
    flags = flag_values(args, groups)
    if getattr(args, "model", None):  # These files then hold new releases for the model.
        flags = {name: value for name, value in flags.items() if name not in RELEASE_FILES}
    stored = file.values_of(read_file(args.settings)) if args.settings else {}
    if args.rerun:
        stored = values_to_rerun(args.rerun, "plays" in flags)
    if "plays" not in stored and "plays" not in flags:
        study = study.with_values(sources.usual_files())
    if "plays" not in stored and "plays" in flags:  # The file's other options go with those plays.
        study = study.with_values({"plays": flags["plays"]})
    from_file = study.with_stored(stored, say)
    answers = {name: flags.pop(name) for name in QUESTIONS if name in flags}
    moved = from_file.with_values(flags)
    if args.rerun:  # On other plays, it has answers about a test file and lists, but not those.
        moved = moved.checked(stored.get(GIVEN_FOR)).without_idle_answers()
    for sentence in moved.answers_lost_since(from_file):
        say(sentence)
    answers = {name: [*getattr(moved, name), *answers.get(name, [])] for name in QUESTIONS}
    study = from_file.with_values(flags | answers)
    if from_file.plays and study.plays and not study.has_plays(from_file.plays):
        title = sources.title_of(from_file)
        say(f"{args.settings} was made on {title}. Its other files are not used.")
    elif from_file.lists and not study.lists and "lists" not in flags:
        source = args.settings or args.rerun
        say(f"The lists in {source} were made for another split, so they are left out.")
    return study


def wants_all_methods(args: Namespace) -> bool:
    """Tells whether the caller is to add the methods that the data can serve, once it is read."""
    return ALL in map(str.lower, getattr(args, "methods", None) or [])


def flag_values(args: Namespace, groups: Collection[Group]) -> dict[str, Any]:
    given = {name: getattr(args, name) for name in Study.names_in(*groups)}
    given["plays"] = given["plays"] or None
    values = {name: value for name, value in given.items() if value is not None}
    if wants_all_methods(args):
        values["methods"] = [name for name in values["methods"] if name.lower() != ALL]
    if args.demo:
        if "plays" in values:
            raise SonglabError("Give PLAYS or --demo, not both.")
        values["plays"] = None
    if getattr(args, "radio", False) and values.setdefault("target", "radio").lower() != "radio":
        raise SonglabError("--radio is short for --target radio, so give no other target.")
    if "holdout" in values:
        if "test" in values:
            raise SonglabError("Give --holdout or --test, not both.")
        if "cut" in values:
            raise SonglabError("Give --holdout or --cut, not both.")
        values["test"] = None
    for assignment in getattr(args, "set", None) or []:
        path, equals, value = assignment.partition("=")
        if not equals or "." not in path:
            raise SonglabError(f"'{assignment}' should look like hpf.factors=50.")
        values[path.strip()] = value
    return values


def to_command(study: Study, command: str = "report", folders: bool = True) -> str:
    """Returns a Study as a command line, with the options that the command takes.

    command: `report` takes every option.
    folders: If False, files are given by name, with only the folders that tell two of them apart.

    >>> recsys.to_command(recsys.Study(plays="plays.txt", k=10), "evaluate")
    'songlab evaluate plays.txt --k 10'
    """
    from recsys.methods.registry import PLUGIN_FILES
    from recsys.study.portable import short_names, without_folders

    expect_study(study)
    expect_among(command, GROUPS, "command")
    study = study if folders else without_folders(study)

    def paths(files: Iterable[object]) -> list[str]:
        return [f"./{name}" if name.startswith("-") else name for name in map(str, files)]

    usual, pairs = Study(), []
    methods = [registered(method) for method in (*study.methods, *study.resting)]
    used = {method.name for method in (*methods, *study.pins)}
    plugins = sorted({str(file) for name, file in PLUGIN_FILES.items() if name in used})
    plugins = plugins if folders else list(short_names(plugins).values())
    for name in Study.names_in(*GROUPS[command]):
        option = Study.options()[name]
        words = option.words(getattr(study, name))
        is_usual = words == option.words(getattr(usual, name))
        if name != "plays" and (not is_usual or (name == "methods" and plugins)):
            pairs += [(_flag(name), word) for word in words]
    if Group.METHODS in GROUPS[command]:
        pairs += [("--plugin", path) for path in paths(plugins)]
        for own in (*methods, study.rules):
            changes = own.changes_from(type(own)())
            pairs += [("--set", f"{own.path(key)}={value}") for key, value in changes.items()]
    flags = []
    for flag, word in pairs:
        flags += [f"{flag}={word}"] if word.startswith("-") else [flag, word]
    return joined(["songlab", command, *(paths(study.plays) or ["--demo"]), *flags])


def joined(words: list[str]) -> str:
    """Joins words into one line, quoted for this system's shell."""
    return (mslex if sys.platform == "win32" else shlex).join(words)


def parse(line: str) -> tuple[Namespace, Collection[Group]]:
    """Reads a command line's flags, and returns them with the groups that its command takes."""
    expect(line, str, "line", "a command line")
    try:
        words = (mslex if sys.platform == "win32" else shlex).split(line)
    except ValueError as error:
        raise SonglabError(f"The command line cannot be read: {error}.") from error
    if words[:1] == ["songlab"]:
        words = words[1:]
    command = words.pop(0) if words and words[0] in GROUPS else "app"
    parser = ArgumentParser(add_help=False, exit_on_error=False, allow_abbrev=False)
    add_flags(parser, GROUPS[command])
    try:
        args, _ = parser.parse_known_args(words)
    except ArgumentError as error:
        raise SonglabError(f"The command line cannot be read: {error}.") from error
    return args, GROUPS[command]
