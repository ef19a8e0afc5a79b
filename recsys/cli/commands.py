"""What each command does."""

import json
import shlex
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, nullcontext
from pathlib import Path

import pandas as pd

from recsys import export, settings
from recsys.cli.console import say, working
from recsys.cli.request import Request
from recsys.data.downloads import DOWNLOADS
from recsys.data.downloads import download as fetch
from recsys.data.folder import data_folder
from recsys.data.history import histories_of, match
from recsys.data.load import read_plays
from recsys.data.plays import ONLY_USER
from recsys.errors import SonglabError
from recsys.evaluation import tuning
from recsys.evaluation.comparison import Comparison, line_up
from recsys.evaluation.measure import require_held_out
from recsys.experiment import Validation
from recsys.files import replacing
from recsys.methods.registry import lines_in, plugin_fault
from recsys.present import findings, tables
from recsys.work import silent


def run(args: Namespace) -> None:
    if args.command == "download":
        return download(args.name, args.output or data_folder())
    request = Request(args)
    if args.command not in ("app", "split"):
        request.check_output(args.output)
    commands = {c.__name__: c for c in (app, inspect, recommend, evaluate, tune, report, split)}
    try:
        commands[args.command](request)
    except Exception as error:
        for plugin in request.plugins:
            if lines_in(plugin, error):
                raise plugin_fault(plugin, error) from error
        raise


def app(request: Request) -> None:
    from recsys.cli.serve import serve

    serve(request)


def inspect(request: Request) -> None:
    summary = request.loaded.data.summary()
    if request.format in ("csv", "parquet"):
        return request.write([pd.DataFrame([summary | {"notes": " ".join(summary["notes"])}])])
    if request.format == "json":
        with request.output() as stream:
            stream.write(json.dumps(summary, indent=2, ensure_ascii=False).encode() + b"\n")
        return
    notes = [("note", note) for note in summary.pop("notes")]
    rows = [(name.replace("_", " "), f"{value:,}") for name, value in summary.items()]
    request.write([pd.DataFrame([*rows, *notes], columns=["file", request.sources.title])])


def recommend(request: Request) -> None:
    args = request.args
    if args.all and args.history:
        raise SonglabError("--history is one person's plays, so it does not go with --all.")
    if not (args.all or args.history or args.user is not None):
        raise SonglabError("Say whose lists: --user ID, --all or --history FILE.")
    data, history = request.loaded.data, None
    if args.history:
        history = read_plays(args.history, one_person=True)
        say(f"Matched {match(data, history)[1]:,} of the history's {len(history.songs):,} songs.")
    if not args.all:
        histories_of(data, args.user, history)  # An unknown user is refused before any fit.

    def lists() -> Iterator[pd.DataFrame]:
        for contender in line_up(request.methods):
            with working(f"Fitting {contender.label}") as progress:
                model = request.store.model(contender.method, data, request.protocol.seed, progress)
            if model.caveat:
                say(f"{contender.label}: {model.caveat}")
            if not args.all:
                part = model.recommend(args.user, args.n, history)
                part.insert(0, "user", args.user or ONLY_USER)
                part.insert(1, "method", contender.name)
                yield part.drop(columns="user") if request.format == "table" else part
                continue
            # A progress line would be mixed into lists that go to the same terminal.
            with (
                working(f"Listing {contender.label}")
                if args.output
                else nullcontext(silent) as progress
            ):
                for part in model.recommend_all(args.n, progress):
                    part.insert(1, "method", contender.name)
                    yield part

    request.write(lists())


def _compare(request: Request) -> Comparison:
    experiment, contenders, results = request.experiment, line_up(request.methods), {}
    require_held_out(experiment.split)
    for contender in contenders:
        with working(f"Fitting {contender.label}") as progress:
            fit = experiment.fit(contender.method).run(progress)
        if caveat := fit.state.get("caveat"):
            say(f"{contender.label}: {caveat}")
        with working(f"Scoring {contender.label}") as progress:
            results[contender.name] = experiment.result(contender.method).run(progress)
    return Comparison(experiment.split, contenders, results, experiment.k)


def evaluate(request: Request) -> None:
    comparison = _compare(request)
    say(f"{findings.verdict(comparison)} Scored {findings.count(len(comparison.users), 'user')}.")
    if request.args.per_user:
        request.write([comparison.per_user()])
    elif request.format == "table":
        table = tables.metrics(comparison, comparison.summary())
        request.write([table.assign(Method=list(comparison.results))])
    else:
        request.write([comparison.summary()])


def tune(request: Request) -> None:
    if len(request.names) > 1:
        raise SonglabError("Tune one --method at a time.")
    start, protocol = request.settings[request.names[0]], request.protocol
    validation = Validation(
        request.experiment.split.train, protocol.seed, protocol.k, request.store
    )
    with working(f"Tuning {start.label}") as progress:
        trials = list(validation.search(start, request.args.seconds, progress))
    best = tuning.best(trials)
    say(
        f"Validation MAP went from {trials[0].map.mean:.4f} to {best.map.mean:.4f} "
        f"in {findings.count(len(trials), 'trial')}. The test data was not used."
    )
    with request.output() as stream:
        stream.write(settings.to_toml([best.method]).encode())


def report(request: Request) -> None:
    from recsys.report import SECTIONS, Brief, Study, render

    args = request.args
    sections = tuple(section for section in SECTIONS if section in (args.section or SECTIONS))
    brief = Brief(args.title or Brief.title, args.note, sections, tuple(args.user))
    parts = (request.sources, request.loaded, request.protocol, request.experiment)
    with working("Making the report") as progress:
        page = render(Study(*parts, request.methods, request.plugins), brief, progress)
    with request.output() as stream:
        stream.write(page.encode(errors="replace"))


def split(request: Request) -> None:
    folder = request.args.output
    train, test, names = (folder / name for name in ("train.txt", "test.txt", "songs.txt"))
    for path in (train, test, names):
        request.check_output(path)
    halves = request.experiment.split
    require_held_out(halves)
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as files:  # No file is replaced until all are written.
        export.write_triplets(halves.train, files.enter_context(replacing(train)))
        export.write_triplets(halves.test, files.enter_context(replacing(test)))
        if request.loaded.data.named.any():
            export.write_names(request.loaded.data, files.enter_context(replacing(names)))
    say(
        f"Wrote {halves.train.plays.nnz:,} training and "
        f"{halves.test.plays.nnz:,} test rows to {folder}."
    )


def download(name: str, folder: Path) -> None:
    wanted = DOWNLOADS[name]
    say("\n".join([f"{wanted.title}. {wanted.terms}", *(f"  {r.url}" for r in wanted.remotes)]))
    with working("Downloading") as progress:
        fetch(wanted, folder, progress)
    words = ["songlab", str(folder / wanted.plays), "--songs", str(folder / wanted.songs)]
    say(f"Done. Open it with:\n  {shlex.join(words)}")
    if wanted.test:
        say(
            "For the challenge's own test set, add: --test "
            f"{shlex.quote(str(folder / wanted.test))}"
        )
