"""The command `split`, which writes training and test files."""

from argparse import Namespace
from contextlib import ExitStack

from recsys.cli.console import say
from recsys.cli.notes import say_notes
from recsys.cli.output import check_target
from recsys.engine.run import Run
from recsys.evaluation.measure import require_held_out
from recsys.formats import export
from recsys.runtime.atomic import replacing


def split(run: Run, args: Namespace) -> None:
    folder = args.output
    train, test, names = (folder / name for name in ("train.txt", "test.txt", "songs.txt"))
    for path in (train, test, names):
        check_target(path, run.study, args)
    say_notes(run)
    require_held_out(run.split)
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as files:  # No file is replaced until all are written.
        export.write_triplets(run.split.train, files.enter_context(replacing(train)))
        export.write_triplets(run.split.test, files.enter_context(replacing(test)))
        if run.data.catalogue.named.any():
            export.write_names(run.data, files.enter_context(replacing(names)))
    if run.split.cut is not None:
        say(f"Cut at {run.split.cut_in_words}. The files hold counts, without times or skips.")
    say(
        f"Wrote {run.split.train.plays.nnz:,} training and "
        f"{run.split.test.plays.nnz:,} test rows to {folder}."
    )
