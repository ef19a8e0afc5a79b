"""The command `split`, which writes training and test files."""

from argparse import Namespace
from collections.abc import Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import pandas as pd

from recsys.cli.console import say, working
from recsys.cli.notes import say_notes
from recsys.cli.output import check_target
from recsys.data.splitter import Splitter
from recsys.dates import iso_time
from recsys.engine.run import Run
from recsys.engine.series import span_of
from recsys.evaluation.measure import require_held_out
from recsys.formats import export
from recsys.formats.export.split_files import Writer, split_files
from recsys.runtime.atomic import replacing
from recsys.words import count

INDEX = "windows.csv"


def split(run: Run, args: Namespace) -> None:
    folder: Path = args.output
    for name in ("train.txt", "test.txt", "songs.txt"):  # These are known before any slow work.
        check_target(folder / name, run.study, args)
    say_notes(run)
    require_held_out(run.split)
    main, number = run.split, run.study.windows
    rules = main.windows(number) if args.windows or number > 1 else []
    index, writers = _index(run, rules), split_files(main)
    if run.data.catalogue.named.any():
        writers["songs.txt"] = partial(export.write_names, run.data)
    if rules:
        writers[INDEX] = partial(export.write_csv, [index])
    paths = [folder / name for name in writers]
    paths += [folder / own / name for own in index["folder"] for name in split_files(main)]
    for path in paths:
        check_target(path, run.study, args)
    with ExitStack() as drafts, working("Writing the split") as progress:
        _draft(drafts, folder, writers)
        for done, (rule, name) in enumerate(zip(rules, index["folder"], strict=True), start=1):
            progress(done / (len(rules) + 1))
            _draft(drafts, folder / name, split_files(main.whole.split_by(rule)))
    if main.cut is not None:
        say(f"Cut at {main.cut_in_words}, which lists give as {iso_time(main.cut)}.")
    say(
        f"Wrote {main.train.plays.nnz:,} training and "
        f"{main.test.plays.nnz:,} test rows to {folder}."
    )
    if "train.csv" in writers:
        say("train.txt and test.txt hold counts. train.csv and test.csv keep any times and skips.")
    if main.rule.given:
        say("given.txt has the songs that are given. Make a list for each of its users.")
    if rules:
        say(f"Wrote {count(len(rules), 'window')}, each to a folder that {INDEX} names.")


def _index(run: Run, rules: list[Splitter]) -> pd.DataFrame:
    """Returns a row per window. A folder is named after its cut, without the colons."""
    spans = [tuple(map(iso_time, span_of(rule, run.split.whole))) for rule in rules]
    rows = [(cut, until, cut.replace(":", "")) for cut, until in spans]
    return pd.DataFrame(rows, columns=["cut", "until", "folder"])


def _draft(drafts: ExitStack, folder: Path, writers: Mapping[str, Writer]) -> None:
    """Writes files that take their places only when `drafts` ends, and so when all are written."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, write in writers.items():
        with drafts.enter_context(replacing(folder / name)) as stream:
            write(stream)
