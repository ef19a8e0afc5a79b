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
    "fit": "write one method, fitted on all of PLAYS, as a model file",
    "evaluate": "measure methods on held-out songs",
    "check": "test whether held-out songs score above random ones",
    "tune": "search for a method's best settings, without the test data",
    "advise": "say what to run, and why",
    "report": "write a report as one HTML file",
    "runs": "list the saved runs, put two side by side, or rename or delete one",
    "split": "write training and test files",
    "download": "fetch a public data set into the data folder",
}
CLUSTER_WORK = {
    "app": "tuning, windows and seeds",
    "recommend": "--all",
    "evaluate": "--windows",
    "tune": "the trials",
    "advise": "--windows",
    "report": "--windows",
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


def _output_file(parser: ArgumentParser, about: str) -> None:
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help=about)


def _output(parser: ArgumentParser, *formats: str) -> None:
    parser.add_argument("--format", choices=formats, help="default: as -o ends, or else table")
    _output_file(parser, "default: standard output")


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
    for name, what in CLUSTER_WORK.items():
        made[name].add_argument(
            "--cluster", metavar="ADDRESS", help=f"a Dask scheduler, for {what}"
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
        "--allow-host",
        action="append",
        default=[],
        metavar="NAME",
        help="a name that visitors use; they are asked for a token",
    )
    add("--no-browser", action="store_true", help="do not open a browser")

    _output(made["inspect"], "table", "csv", "json")

    who = made["recommend"].add_mutually_exclusive_group()
    who.add_argument("--user", metavar="ID", help="one user's lists")
    who.add_argument("--all", action="store_true", help="every user's lists, streamed")
    who.add_argument(
        "--steps", type=Path, metavar="FILE", help="radio: the lists at each step of a later log"
    )
    add = made["recommend"].add_argument
    add(
        "--song",
        action="append",
        metavar="ID",
        help="a song just played, by a newcomer or by --user (repeatable, the latest last)",
    )
    add(
        "--history",
        type=Path,
        action="append",
        metavar="FILE",
        help="one person's plays (a file or a folder; repeatable); with --user, in place of theirs",
    )
    add("--unmatched", type=Path, metavar="FILE", help="a CSV of the history's unmatched songs")
    add("-n", type=_positive(int), help="songs per list (default: 20, or 500 for kaggle)")
    add("--model", type=Path, metavar="FILE", help="a file from songlab fit, in place of PLAYS")
    _output(made["recommend"], "table", "csv", "json", "parquet", "kaggle")

    add = made["fit"].add_argument
    add("-o", "--output", type=Path, required=True, metavar="FILE", help="the model file")
    add("--similar", type=Path, metavar="FILE", help="also every song's similar songs, as Parquet")
    add("-n", type=_positive(int), default=20, help="similar songs per song (default: 20)")
    add("--vectors", type=Path, metavar="FILE", help="also a factor model's vectors, as Parquet")

    made["runs"].add_argument("names", nargs="*", metavar="NAME", help="an earlier and a later run")
    add = made["runs"].add_mutually_exclusive_group().add_argument
    add("--rename", nargs=2, metavar=("OLD", "NEW"), help="give a run another name")
    add("--delete", action="append", metavar="NAME", help="delete a run for good")
    _output(made["runs"], "table", "csv", "json")

    made["evaluate"].add_argument("--save", metavar="NAME", help="keep this run, under a new name")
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
    _output_file(made["tune"], "the settings file (default: standard output)")

    made["advise"].add_argument(
        "--format", choices=["text", "json"], help="default: json if -o ends so, or else text"
    )
    _output_file(made["advise"], "default: standard output")

    _output_file(made["report"], "the HTML file (default: standard output)")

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
