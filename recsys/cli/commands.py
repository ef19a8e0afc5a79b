"""What each command does."""

import json
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, nullcontext
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd

from recsys.cli.console import say, working
from recsys.cli.output import Output, check_target
from recsys.data.history import Histories, match, unmatched
from recsys.errors import SonglabError
from recsys.evaluation.measure import require_held_out
from recsys.evaluation.tuning import Trials
from recsys.formats import export
from recsys.formats.downloads import DOWNLOADS
from recsys.formats.downloads import download as fetch
from recsys.formats.folder import data_folder
from recsys.formats.log import ONLY_USER
from recsys.methods.model import Model
from recsys.methods.registry import lines_in, plugin_fault
from recsys.present import findings, tables
from recsys.runtime.atomic import replacing
from recsys.runtime.disk import Disk
from recsys.runtime.progress import silent
from recsys.runtime.store import Store
from recsys.runtime.tasks import Task
from recsys.study import file, sources
from recsys.study.command import GROUPS, joined, study_of
from recsys.study.run import Run
from recsys.words import count

T = TypeVar("T")

MOST_UNMATCHED = 20


def dispatch(args: Namespace) -> None:
    if args.command == "download":
        download(args.name, args.output or data_folder())
        return
    study = study_of(args, GROUPS[args.command], say)
    for source in sources.files_of(study):
        sources.stamp(source)  # A missing file is refused before any slow work.
    commands = {
        c.__name__: c for c in (app, inspect, recommend, evaluate, check, tune, report, split)
    }
    try:
        commands[args.command](Run(study, Store(disk=Disk()), _with_progress), args)
    except Exception as error:
        for plugin in args.plugin or []:
            if lines_in(plugin, error):
                raise plugin_fault(plugin, error) from error
        raise


def _with_progress(task: Task[T]) -> T:
    with working(task.label) as progress:
        return task.run(progress)


def _say_notes(run: Run, of_split: bool = True) -> None:
    for note in run.loaded.notes:
        say(note)
    for note in run.split.notes if of_split else ():
        say(note)


def app(run: Run, args: Namespace) -> None:
    from recsys.cli.serve import serve

    for lists in run.study.lists:  # A fault in one is best heard of here.
        run.reading_lists(lists).run()
    serve(run, args)


def inspect(run: Run, args: Namespace) -> None:
    output, summary = Output(run.study, args), run.data.summary()
    if output.format == "json":
        output.text(json.dumps(summary, indent=2, ensure_ascii=False) + "\n")
        return
    notes = summary.pop("notes")
    several = len({own["file"] for own in summary["columns"]}) > 1
    uses = [
        (
            f"{own['file']}, column {own['column']}" if several else f"column {own['column']}",
            own["use"],
        )
        for own in summary.pop("columns")
    ]
    if output.format == "table":
        facts = {
            name: f"{v:,}" if isinstance(v, int) else v
            for name, v in summary.items()
            if v is not None
        }
        rows = [*((name.replace("_", " "), text) for name, text in facts.items()), *uses]
        rows += [("note", note) for note in notes]
        output.table([pd.DataFrame(rows, columns=["file", sources.title_of(run.study)])])
    else:
        dates = {name: summary.pop(name) for name in ("first_time", "last_time")}
        columns = "; ".join(f"{column}: {use}" for column, use in uses)
        output.table(
            [pd.DataFrame([summary | {"notes": " ".join(notes), **dates, "columns": columns}])]
        )


def recommend(run: Run, args: Namespace) -> None:
    output = Output(run.study, args)
    if args.unmatched:
        check_target(args.unmatched, run.study, args)
    if args.all and args.history:
        raise SonglabError("--history is one person's plays, so it does not go with --all.")
    if not (args.all or args.history or args.user is not None):
        raise SonglabError("Say whose lists: --user ID, --all or --history FILE.")
    if not run.contenders:
        raise SonglabError("Give at least one method.")
    _say_notes(run, of_split=False)
    listener = None if args.all else _listener(run, args)

    def lists_of(model: Model, label: str) -> Iterator[pd.DataFrame]:
        if listener:
            table = model.table(model.top(listener, args.n)).drop(columns="row")
            table.insert(0, "user", args.user or ONLY_USER)
            yield table
            return
        # A progress line would be mixed into lists that go to the same terminal.
        with working(f"Listing {label}") if output.path else nullcontext(silent) as progress:
            yield from model.recommend_all(args.n, progress)

    def every_list() -> Iterator[pd.DataFrame]:
        for contender in run.contenders:
            model = run.model(contender.method)
            if model.caveat:
                say(f"{contender.label}: {model.caveat}")
            for part in lists_of(model, contender.label):
                part.insert(1, "method", contender.name)
                yield part.drop(columns="user") if listener and output.format == "table" else part

    output.table(every_list())


def _listener(run: Run, args: Namespace) -> Histories:
    row = -1 if args.user is None else run.data.user_index(args.user)
    if not args.history:
        return Histories.of(run.unsplit, np.array([row]))
    history, _ = run.history(args.history)
    found = match(run.data, history)
    for note in history.notes:
        say(f"History: {note}")
    say(f"Matched {found.found:,} of the history's {len(history.songs):,} songs.")
    if len(missing := unmatched(history, found)):
        say("Not matched:")
        for song in missing[:MOST_UNMATCHED].itertuples():
            name = history.catalogue.label(history.song_index(song.song))
            say(f"  {name} ({count(song.plays, 'play')})")
        if len(missing) > MOST_UNMATCHED:
            say(f"  and {len(missing) - MOST_UNMATCHED:,} more; --unmatched FILE writes them all.")
    if args.unmatched:
        with replacing(args.unmatched) as stream:
            export.write_csv([missing], stream)
    return Histories.edited(run.unsplit, found.plays, row)


def evaluate(run: Run, args: Namespace) -> None:
    output = Output(run.study, args)
    _say_notes(run)
    evaluation = run.evaluate()
    for label, caveat in evaluation.caveats().items():
        say(f"{label}: {caveat}")
    if run.split.cut is not None:
        say(findings.how_split(run.split))
    say(f"{findings.verdict(evaluation)} Scored {count(len(evaluation.users), 'user')}.")
    if (novelty := evaluation.by_novelty())["segment"].nunique() > 1:
        say(findings.by_novelty(novelty, evaluation))
    if run.split.cut is not None:
        say(findings.by_loyalty(evaluation.by_loyalty(), evaluation))
    summary, windows = evaluation.summary(), None
    if args.windows or run.study.windows > 1:
        windows = run.backtest()
        say(findings.over_windows(windows, evaluation))
    if args.per_user:
        output.table([evaluation.per_user()])
    elif output.format == "table":
        table = tables.metrics(evaluation, summary).assign(Method=list(evaluation.results))
        output.table([table] if windows is None else [table, tables.by_window(windows)])
    elif windows is None:
        output.table([summary])
    else:
        output.table([tables.with_windows(summary, windows, flat=output.format == "csv")])


def check(run: Run, args: Namespace) -> None:
    output = Output(run.study, args)
    _say_notes(run)
    require_held_out(run.split)
    if not run.contenders:
        raise SonglabError("Give at least one method.")
    tasks = {c: run.experiment.checks(c.method, args.matched) for c in run.contenders}
    found = {c: _with_progress(task) for c, task in tasks.items()}
    say(
        findings.separation(
            {c.label: f.summary["win_chance"] for c, f in found.items()}, args.matched
        )
    )
    if output.format == "table":
        output.table([tables.score_checks({c.name: own for c, own in found.items()})])
    else:
        output.table(
            [pd.DataFrame([{"method": c.name, **own.summary} for c, own in found.items()])]
        )


def tune(run: Run, args: Namespace) -> None:
    output, study = Output(run.study, args), run.study
    if len(study.methods) != 1:
        raise SonglabError("Name one --method to tune.")
    _say_notes(run)
    with working(f"Tuning {study.methods[0].label}") as progress:
        trials = Trials(run.validation.search(study.methods[0], args.seconds, progress))
    say(
        f"Validation MAP went from {trials[0].map.mean:.4f} to {trials.best.map.mean:.4f} "
        f"in {count(len(trials), 'trial')}. The test data was not used."
    )
    # Here --method says what to tune, and not what to compare it with.
    output.text(file.to_toml(study.with_tuned(trials.best.method), leaving_out=["methods"]))


def report(run: Run, args: Namespace) -> None:
    from recsys.present.report import render

    output = Output(run.study, args)
    _say_notes(run)
    output.text(_with_progress(run.reporting(render)))


def split(run: Run, args: Namespace) -> None:
    folder = args.output
    train, test, names = (folder / name for name in ("train.txt", "test.txt", "songs.txt"))
    for path in (train, test, names):
        check_target(path, run.study, args)
    _say_notes(run)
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


def download(name: str, folder: Path) -> None:
    wanted = DOWNLOADS[name]
    say("\n".join([f"{wanted.title}. {wanted.terms}", *(f"  {r.url}" for r in wanted.remotes)]))
    with working("Downloading") as progress:
        fetch(wanted, folder, progress)
    words = ["songlab", str(folder / wanted.plays), "--songs", str(folder / wanted.songs)]
    say(f"Done. Open it with:\n  {joined(words)}")
    if wanted.test:
        say(f"For the challenge's own test set, add: --test {joined([str(folder / wanted.test)])}")
