"""The commands `evaluate` and `advise`."""

import json
from argparse import Namespace
from dataclasses import asdict

import pandas as pd

from recsys.cli.console import say
from recsys.cli.notes import say_notes
from recsys.cli.output import Output
from recsys.engine import series
from recsys.engine.evaluation import Evaluation
from recsys.engine.first_songs import by_given
from recsys.engine.report import RuleCost
from recsys.engine.run import Run
from recsys.errors import SonglabError
from recsys.evaluation.breakdown import Breakdown
from recsys.evaluation.criteria import ArtistSize, Loyalty
from recsys.evaluation.result import named_after
from recsys.evaluation.verdict import Verdict
from recsys.formats.export import records
from recsys.present import advice, breakdowns, findings, first_songs, rules, tables
from recsys.saved import runs as saved
from recsys.study.command import joined
from recsys.words import count


def advise(run: Run, args: Namespace) -> None:
    output = Output(run.study, args)
    say_notes(run)
    field = run.evaluate().with_yardsticks()
    verdict = field.verdict(field.backtest(run.study.windows) if run.study.windows > 1 else ())
    _say_caveats(field, verdict)
    found = advice.advice_from(verdict, run.split.train)
    if output.format == "json":
        output.text(json.dumps(asdict(found), indent=2, ensure_ascii=False) + "\n")
    else:
        output.text("".join(f"{sentence}\n" for sentence in found.reasons))


def evaluate(run: Run, args: Namespace) -> None:
    """Writes rows for the chosen methods. Its sentences also weigh the simple ones."""
    output = Output(run.study, args)
    if args.save is not None:
        saved.check_name(args.save)
    if args.by and args.per_user:
        raise SonglabError("--by does not go with --per-user.")
    say_notes(run)
    evaluation = run.evaluate()
    field, cuts = evaluation.with_yardsticks(), run.study.windows
    windows = field.backtest(cuts) if args.windows or cuts > 1 else []
    verdict = field.verdict(windows)
    _say_findings(field, verdict)
    if args.save is not None:
        say(f"Saved in {saved.save_run(evaluation, args.save).folder}.")
    if args.per_user:
        output.table([evaluation.per_user()])
        return
    if evaluation.criteria:
        _by_groups(field, verdict, list(evaluation.results), output)
        return
    summary = evaluation.summary()
    if output.format == "table":
        parts = [tables.metrics(evaluation, summary).assign(Method=list(evaluation.results))]
    else:
        parts = [summary]
    if windows:
        rows = series.window_table(windows, evaluation.k)
        rows = rows[rows["method"].isin(evaluation.results)]
        if output.format == "table":
            parts.append(tables.by_window(rows))
        else:
            parts = [tables.with_windows(summary, rows, run.study.metric, output.format == "csv")]
    if run.study.given:
        parts = _with_steps(parts, evaluation, output.format)
    output.table(parts)


def _with_steps(
    parts: list[pd.DataFrame], evaluation: Evaluation, format: str
) -> list[pd.DataFrame]:
    """Adds the figures by songs given: as a table, as columns, or as a list in each row."""
    found = evaluation.store.run(by_given(evaluation.scoring, evaluation.contenders))
    say(f"{first_songs.from_how_many(found)} {first_songs.scope(found, evaluation.split)}")
    rows = named_after(evaluation.scoring.metric, found.table)
    if format == "table":
        return [*parts, rows[["given", *rows.columns.drop(["given", "k"])]]]
    (summary,), metric = parts, evaluation.scoring.metric
    if format == "csv":
        values = rows.pivot(index="method", columns="given", values=metric)
        return [summary.join(values.add_prefix(f"{metric}_after_"), on="method")]
    steps = [
        rows[rows["method"] == name].drop(columns=["method", "k"]) for name in summary["method"]
    ]
    return [summary.assign(by_given=[records(own) for own in steps])]


def _by_groups(field: Evaluation, verdict: Verdict, methods: list[str], output: Output) -> None:
    """Writes a row per breakdown, group and method, in place of the row per method."""
    parts = []
    for criterion in field.criteria:
        breakdown = field.breakdown(criterion)
        say(f"By {criterion.title}: {breakdowns.standing(breakdown, verdict)}")
        if criterion == ArtistSize():
            say(breakdowns.exposure(breakdown.table, verdict))
        parts.append(_rows(breakdown, methods))
    output.table(parts if output.format == "table" else [pd.concat(parts, ignore_index=True)])


def _rows(breakdown: Breakdown, methods: list[str]) -> pd.DataFrame:
    criterion, scoring = breakdown.criterion, breakdown.scoring
    measure = "found" if criterion.counts_found else scoring.metric
    rows = breakdown.table[breakdown.table["method"].isin(methods)]
    rows = rows.assign(by=criterion.name, measure=measure, k=scoring.k)
    first = ["by", "segment", "method", "size", "listeners", "measure", "k"]
    return rows[[*first, *rows.columns.drop(first)]]


def _say_caveats(field: Evaluation, verdict: Verdict) -> None:
    for label, caveat in field.caveats().items():
        say(f"{label}: {caveat}")
    if verdict.suspects:
        flags = [word for name in verdict.suspects for word in ("--trust", name)]
        say(f"If the lists were made from the training part alone, add: {joined(flags)}")


def _say_findings(field: Evaluation, verdict: Verdict) -> None:
    _say_caveats(field, verdict)
    if field.split.cut is not None or field.split.rule.given:
        say(findings.how_split(field.split))
    noun = field.split.whole.noun.replace("listener", "user")
    say(f"{advice.in_short(verdict)} Scored {count(len(field.users), noun)}.")
    if steps := breakdowns.to_another_artist(field, verdict):
        say(steps)
    if (novelty := field.by_novelty())["segment"].nunique() > 1:
        say(breakdowns.by_novelty(novelty, verdict))
    if field.split.cut is not None and Loyalty() in field.all_criteria():
        say(breakdowns.by_loyalty(field.by_loyalty(), verdict))
    if field.rules:
        found = RuleCost.of(field, verdict.subject, field.rules)
        sample = rules.on_sample(len(found.ruled.users), found.listeners)
        say(f"{rules.cost(found.ruled, found.free, verdict.subject)} {sample}".strip())
