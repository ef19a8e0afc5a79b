"""What each command does."""

import json
from argparse import Namespace
from contextlib import nullcontext
from pathlib import Path

import pandas as pd

from recsys.cli.console import say, working
from recsys.cli.evaluate import advise, evaluate
from recsys.cli.lists import fit, recommend
from recsys.cli.notes import say_notes
from recsys.cli.output import Output
from recsys.cli.split import split
from recsys.engine import validation
from recsys.engine.run import Run
from recsys.engine.scoring import checks_of
from recsys.errors import SonglabError
from recsys.evaluation.measure import require_held_out
from recsys.evaluation.tuning import Trials
from recsys.formats.downloads import DOWNLOADS
from recsys.formats.downloads import download as fetch
from recsys.formats.folder import data_folder
from recsys.methods.registry import lines_in, plugin_fault
from recsys.present import findings, tables
from recsys.runtime.cluster import Cluster
from recsys.runtime.disk import Disk
from recsys.runtime.tasks import Store
from recsys.saved import runs as saved
from recsys.study import file, sources, versions
from recsys.study.command import GROUPS, joined, study_of, wants_all_methods
from recsys.words import count


def dispatch(args: Namespace) -> None:
    if args.command == "download":
        download(args.name, args.output or data_folder())
        return
    if args.command == "runs":
        from recsys.cli.runs import runs

        runs(args)
        return
    study = study_of(args, GROUPS[args.command], saved.values_to_rerun, say)
    for source in sources.files_of(study):
        versions.version_of(source)  # A missing file is refused before any slow work.
    known = (app, inspect, recommend, fit, evaluate, check, tune, advise, report, split)
    commands = {command.__name__: command for command in known}
    address = vars(args).get("cluster")
    try:
        with nullcontext() if address is None else Cluster(address) as cluster:
            store = Store(disk=Disk(), cluster=cluster, watch=working)
            for_lists = args.command in ("recommend", "fit")
            run = Run(study, store, for_lists=for_lists)
            if wants_all_methods(args):
                run = Run(run.with_all_methods(), store, for_lists=for_lists)
            commands[args.command](run, args)
    except Exception as error:
        for plugin in args.plugin or []:
            if lines_in(plugin, error):
                raise plugin_fault(plugin, error) from error
        raise


def app(run: Run, args: Namespace) -> None:
    from recsys.cli.serve import serve

    _ = run.contenders  # A fault in any lists, or in the baseline's name, is best heard of here.
    _ = run.criteria
    serve(run, args)


def inspect(run: Run, args: Namespace) -> None:
    output, summary = Output(run.study, args), run.data.summary()
    if output.format == "json":
        output.text(json.dumps(summary, indent=2, ensure_ascii=False) + "\n")
        return
    notes = summary.pop("notes")
    several = len({own["file"] for own in summary["columns"]}) > 1
    uses = []
    for own in summary.pop("columns"):
        place = f"column {own['column']}"
        uses.append((f"{own['file']}, {place}" if several else place, own["use"]))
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
        covered = {"songs_with_features": summary.pop("songs_with_features")}
        columns = "; ".join(f"{column}: {use}" for column, use in uses)
        row = summary | {"notes": " ".join(notes), **dates, "columns": columns} | covered
        output.table([pd.DataFrame([row])])


def check(run: Run, args: Namespace) -> None:
    output = Output(run.study, args)
    say_notes(run)
    require_held_out(run.split)
    if not run.contenders:
        raise SonglabError("Give at least one method.")
    tasks = {c: checks_of(run.scoring, c.method, args.matched) for c in run.contenders}
    found = {c: run.store.run(task) for c, task in tasks.items()}
    chances = {c.label: own.summary["win_chance"] for c, own in found.items()}
    say(findings.separation(chances, args.matched))
    say(findings.checked(next(iter(found.values()))))
    if output.format == "table":
        output.table([tables.score_checks({c.name: own for c, own in found.items()})])
    else:
        rows = [{"method": c.name, **own.summary} for c, own in found.items()]
        output.table([pd.DataFrame(rows)])


def tune(run: Run, args: Namespace) -> None:
    output, study = Output(run.study, args), run.study
    if len(study.methods) != 1:
        raise SonglabError("Name one --method to tune.")
    say_notes(run)
    start, scoring = study.methods[0], run.validation
    with working(f"Tuning {start.label}") as progress:
        trials = Trials(validation.search(run.store, scoring, start, args.seconds, progress))
    say(
        f"Validation {scoring.noun} went from {trials[0].score.mean:.4f} to "
        f"{trials.best.score.mean:.4f} in {count(len(trials), 'trial')}. "
        "The test data was not used."
    )
    # Here --method says what to tune, and not what to compare it with.
    output.text(
        file.to_toml(study.watched().with_tuned(trials.best.method), leaving_out=["methods"])
    )


def report(run: Run, args: Namespace) -> None:
    from recsys.present.report import reporting

    output = Output(run.study, args)
    say_notes(run)
    require_held_out(run.split)
    making = reporting(run.scoring, run.contenders, run.study, run.study, run.criteria)
    output.text(run.store.run(making))


def download(name: str, folder: Path) -> None:
    wanted = DOWNLOADS[name]
    say("\n".join([f"{wanted.title}. {wanted.terms}", *(f"  {r.url}" for r in wanted.remotes)]))
    with working("Downloading") as progress:
        fetch(wanted, folder, progress)
    words = ["songlab", str(folder / wanted.plays), "--songs", str(folder / wanted.songs)]
    say(f"Done. Open it with:\n  {joined(words)}")
    if wanted.test:
        say(f"For the challenge's own test set, add: --test {joined([str(folder / wanted.test)])}")
