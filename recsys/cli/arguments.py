"""The command line's grammar."""

import math
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from pathlib import Path

from recsys import __version__

COMMANDS = {
    "app": "open the web app (the default)",
    "inspect": "say what was read",
    "recommend": "list songs, from methods fitted on all of PLAYS",
    "evaluate": "measure methods on held-out songs",
    "tune": "search for a method's best settings, without the test data",
    "report": "write a report as one HTML file",
    "split": "write training and test files",
    "download": "fetch a public data set into the data folder",
}


def _positive(kind: Callable[[str], float], most: float = 10**9) -> Callable[[str], float]:
    def convert(text: str) -> float:
        try:
            value = kind(text)
        except ValueError:
            value = math.nan
        if not 0 < value <= most:
            what = "a whole number" if kind is int else "a number"
            raise ArgumentTypeError(f"must be {what} above 0 and at most {most:,}, not '{text}'")
        return value

    return convert


def _data(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("data").add_argument
    add(
        "plays",
        nargs="?",
        type=Path,
        metavar="PLAYS",
        help="who played what (default: the Kaggle files in data/, or else the demo)",
    )
    add("--demo", action="store_true", help="use the made-up demo even if data/ has files")
    add("--songs", type=Path, metavar="FILE", help="artists and titles, such as unique_tracks.txt")
    add(
        "--column",
        action="append",
        default=[],
        metavar="ROLE=COLUMN",
        help="say which column is the user, song, artist, title or plays (repeatable)",
    )
    add("--min-plays", metavar="N", help="drop pairs with fewer plays")
    add("--min-songs", metavar="N", help="drop users with fewer songs")
    add("--min-listeners", metavar="N", help="drop songs with fewer listeners")
    add("--seed", metavar="N", help="fixes the split and the fits (default: 0)")


def _split(parser: ArgumentParser, scored: bool = True) -> None:
    group = parser.add_argument_group("split")
    either = group.add_mutually_exclusive_group()
    either.add_argument("--holdout", metavar="SHARE", help="the share to hide (default: 0.2)")
    group.add_argument("--split-by", metavar="user|row", help="hide from each user, or any rows")
    group.add_argument("--score-on", metavar="all|repeats", help="which held-out songs count")
    if scored:
        either.add_argument("--test", type=Path, metavar="FILE", help="score against this file")
        group.add_argument("-k", "--k", metavar="K", help="the depth scored (default: 500)")


def _methods(parser: ArgumentParser, only_one: bool = False) -> None:
    add = parser.add_argument_group("methods").add_argument
    add(
        "--method",
        action="append",
        default=[],
        required=only_one,
        metavar="NAME",
        help="popularity, item-item, user-user, hpf, same-artist, als, bpr or blend"
        + ("" if only_one else " (repeatable; default: the first four)"),
    )
    add(
        "--preset",
        default="recommended",
        metavar="NAME",
        help="recommended, textbook or textbook-dot",
    )
    add("--settings", type=Path, metavar="FILE", help="a settings file, applied over the preset")
    add("--set", action="append", default=[], metavar="M.P=VALUE", help="such as hpf.factors=50")
    add(
        "--plugin",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="add a file's methods",
    )
    if not only_one:
        add(
            "--lists",
            action="append",
            default=[],
            type=Path,
            metavar="FILE",
            help="add user,rank,song lists",
        )


def _output(parser: ArgumentParser, *formats: str) -> None:
    parser.add_argument("--format", choices=formats, help="default: as -o ends, or else table")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="default: standard output"
    )


def build() -> ArgumentParser:
    parser = ArgumentParser(
        prog="songlab",
        description="Compare music recommenders on listening data.",
        epilog="Run 'songlab COMMAND --help' for a command's options.",
    )
    parser.add_argument("--version", action="version", version=f"songlab {__version__}")
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND")
    made = {n: subparsers.add_parser(n, help=h, description=h) for n, h in COMMANDS.items()}
    for name, command in made.items():
        if name != "download":
            _data(command)
        if name in ("app", "evaluate", "tune", "report", "split"):
            _split(command, scored=name != "split")
        if name in ("app", "recommend", "evaluate", "tune", "report"):
            _methods(command, only_one=name == "tune")
        if name in ("evaluate", "report"):
            command.add_argument(
                "--sample", type=_positive(int), metavar="N", help="score N random users"
            )

    add = made["app"].add_argument
    add(
        "--port",
        type=_positive(int, 65535),
        metavar="N",
        help="default: 8501, or the next free one",
    )
    add("--host", default="127.0.0.1", help="the address to listen on (default: this machine only)")
    add(
        "--allow-host", action="append", default=[], metavar="NAME", help="a name that visitors use"
    )
    add("--no-browser", action="store_true", help="do not open a browser")

    _output(made["inspect"], "table", "csv", "json")

    who = made["recommend"].add_mutually_exclusive_group()
    who.add_argument("--user", metavar="ID", help="one user's lists")
    who.add_argument("--all", action="store_true", help="every user's lists, streamed")
    add = made["recommend"].add_argument
    add(
        "--history",
        type=Path,
        metavar="FILE",
        help="one person's plays; with --user, in place of theirs",
    )
    add("-n", type=_positive(int), default=20, help="songs per list (default: 20)")
    _output(made["recommend"], "table", "csv", "json", "parquet")

    made["evaluate"].add_argument(
        "--per-user", action="store_true", help="a row per user and method"
    )
    _output(made["evaluate"], "table", "csv", "json", "parquet")

    add = made["tune"].add_argument
    add("--seconds", type=_positive(float), default=60, help="how long to search (default: 60)")
    add(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help="the settings file (default: standard output)",
    )

    add = made["report"].add_argument
    add("--title", help="the report's title")
    add("--note", default="", help="a note from the author")
    add("--user", action="append", default=[], metavar="ID", help="an example user (repeatable)")
    add(
        "--section",
        action="append",
        choices=["accuracy", "scores", "segments", "listeners", "none"],
        help="a section to include (repeatable; default: all)",
    )
    add(
        "-o", "--output", type=Path, metavar="FILE", help="the HTML file (default: standard output)"
    )

    made["split"].add_argument("-o", "--output", type=Path, required=True, metavar="FOLDER")

    made["download"].add_argument("name", choices=["msd", "msd-full", "lastfm-2k"])
    made["download"].add_argument(
        "-o", "--output", type=Path, metavar="FOLDER", help="default: data/"
    )
    return parser


def parse(argv: list[str]) -> Namespace:
    if not argv or argv[0] not in (*COMMANDS, "-h", "--help", "--version"):
        argv = ["app", *argv]
    return build().parse_args(argv)
