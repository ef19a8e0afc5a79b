"""What each command does."""

import json
from argparse import Namespace
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from pathlib import Path

import pandas as pd

from recsys.cli.console import say, working
from recsys.cli.lists import fit, recommend
from recsys.cli.notes import say_notes
from recsys.cli.output import Output, check_target
from recsys.engine import validation
from recsys.engine.evaluation import Evaluation, radio_table
from recsys.engine.run import Run
from recsys.engine.scoring import checks_of, radio_result_of
from recsys.errors import SonglabError
from recsys.evaluation.measure import require_held_out
from recsys.evaluation.tuning import Trials
from recsys.formats import export
from recsys.formats.downloads import DOWNLOADS
from recsys.formats.downloads import download as fetch
from recsys.formats.folder import data_folder
from recsys.methods.registry import lines_in, plugin_fault
from recsys.present import findings, rules, tables
from recsys.ranking.rules import NO_RULES
from recsys.runtime.atomic import replacing
from recsys.runtime.cluster import Cluster
from recsys.runtime.disk import Disk
from recsys.runtime.tasks import Store
from recsys.saved import runs as saved
from recsys.study import file, sources
from recsys.study.command import GROUPS, joined, study_of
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
        sources.version_of(source)  # A missing file is refused before any slow work.
    commands = {
        c.__name__: c for c in (app, inspect, recommend, fit, evaluate, check, tune, report, split)
    }
    address = vars(args).get("cluster")
    try:
        with nullcontext() if address is None else Cluster(address) as cluster:
            store = Store(disk=Disk(), cluster=cluster, watch=working)
            commands[args.command](Run(study, store), args)
    except Exception as error:
        for plugin in args.plugin or []:
            if lines_in(plugin, error):
                raise plugin_fault(plugin, error) from error
        raise


def app(run: Run, args: Namespace) -> None:
    from recsys.cli.serve import serve

    for lists in run.study.lists:  # A fault in one is best heard of here.
        run.store.run(run.reading_lists(lists))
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
        columns = "; ".join(f"{column}: {use}" for column, use in uses)
        row = summary | {"notes": " ".join(notes), **dates, "columns": columns}
        output.table([pd.DataFrame([row])])


def evaluate(run: Run, args: Namespace) -> None:
    output = Output(run.study, args)
    if args.save is not None:
        saved.check_name(args.save)
    say_notes(run)
    if args.radio:
        _radio(run, args, output)
        return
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
    if evaluation.rules:
        say(_cost_of_rules(evaluation))
    if args.save is not None:
        say(f"Saved in {saved.save_run(evaluation, args.save).folder}.")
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


def _cost_of_rules(evaluation: Evaluation) -> str:
    """Words the rules' cost, which takes a second pass and so is on a sample of large data."""
    ruled, free = (
        Evaluation.run(
            evaluation.store, replace(evaluation.scoring.quick(), rules=own), evaluation.contenders
        )
        for own in (evaluation.rules, NO_RULES)
    )
    sentence = rules.cost(evaluation.rules, ruled, free, free.ranking()[0])
    return f"{sentence} {rules.on_sample(len(ruled.users), len(evaluation.users))}".strip()


def _radio(run: Run, args: Namespace, output: Output) -> None:
    if args.save is not None or not run.contenders:
        raise SonglabError("--radio needs at least one method, and does not go with --save.")
    tasks = {c.name: radio_result_of(run.scoring, c.method) for c in run.contenders}
    table = radio_table({name: run.store.run(task) for name, task in tasks.items()})
    say(findings.radio(table, run.contenders))
    output.table([table])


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
        f"Validation MAP went from {trials[0].map.mean:.4f} to {trials.best.map.mean:.4f} "
        f"in {count(len(trials), 'trial')}. The test data was not used."
    )
    # Here --method says what to tune, and not what to compare it with.
    output.text(file.to_toml(study.with_tuned(trials.best.method), leaving_out=["methods"]))


def report(run: Run, args: Namespace) -> None:
    from recsys.present.report import reporting

    output = Output(run.study, args)
    say_notes(run)
    require_held_out(run.split)
    output.text(run.store.run(reporting(run.scoring, run.contenders, run.study, run.study)))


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


def download(name: str, folder: Path) -> None:
    wanted = DOWNLOADS[name]
    say("\n".join([f"{wanted.title}. {wanted.terms}", *(f"  {r.url}" for r in wanted.remotes)]))
    with working("Downloading") as progress:
        fetch(wanted, folder, progress)
    words = ["songlab", str(folder / wanted.plays), "--songs", str(folder / wanted.songs)]
    say(f"Done. Open it with:\n  {joined(words)}")
    if wanted.test:
        say(f"For the challenge's own test set, add: --test {joined([str(folder / wanted.test)])}")
