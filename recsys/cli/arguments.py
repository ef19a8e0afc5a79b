"""The command line's grammar. The Study brings its own flags."""

import math
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from pathlib import Path

from recsys import __version__
from recsys.study.command import GROUPS, add_flags

COMMANDS = {
    "app": "open the web app (the default)",
    "inspect": "say what was read",
    "recommend": "list songs, from methods fitted on all of PLAYS",
    "evaluate": "measure methods on held-out songs",
    "check": "test whether held-out songs score above random ones",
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
    for name, groups in GROUPS.items():
        add_flags(made[name], groups)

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
        action="append",
        metavar="FILE",
        help="one person's plays (a file or a folder; repeatable); with --user, in place of theirs",
    )
    add("--unmatched", type=Path, metavar="FILE", help="a CSV of the history's unmatched songs")
    add("-n", type=_positive(int), default=20, help="songs per list (default: 20)")
    _output(made["recommend"], "table", "csv", "json", "parquet")

    made["evaluate"].add_argument(
        "--per-user", action="store_true", help="a row per user and method"
    )
    _output(made["evaluate"], "table", "csv", "json", "parquet")

    made["check"].add_argument(
        "--matched", action="store_true", help="against random songs that are as popular"
    )
    _output(made["check"], "table", "csv", "json", "parquet")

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
