"""Says which method wins, and shows the metrics behind that answer."""

import numpy as np
import pandas as pd
import streamlit as st

from recsys.engine.evaluation import Evaluation
from recsys.engine.series import by_preset
from recsys.evaluation.contenders import line_up
from recsys.evaluation.measure import require_held_out
from recsys.evaluation.result import Results, estimate
from recsys.evaluation.scoring import is_large
from recsys.evaluation.verdict import TOP_HITS, Verdict
from recsys.formats import export
from recsys.present import breakdowns, charts, findings, grounds, tables
from recsys.present.rules import in_force
from recsys.splits.at_random import FLATTERS
from recsys.ui import advice
from recsys.ui.page import Page
from recsys.ui.plot import chart
from recsys.ui.state import EvaluateState
from recsys.ui.waiting import NotReadyError
from recsys.ui.widgets import bound, download_button, select, show, table

MOST_ROWS = 100


def results(page: Page) -> tuple[Evaluation, Verdict | None, pd.DataFrame]:
    """Shows the answer. Returns the fullest evaluation so far, its verdict, and the bars."""
    scoring, field = page.run.scoring, page.field if page.run.contenders else []
    require_held_out(scoring.split)
    quick, failures = page.poll_evaluation(scoring.quick(), field)
    final, later_failures = page.poll_evaluation(scoring, quick.contenders, urgent=False)
    page.tab.errors += [*failures, *later_failures]
    is_done = len(final.results) == len(quick.results) or not page.waiting
    evaluation = final if is_done else quick
    verdict = _answer(page, evaluation)
    return evaluation, verdict, _bars(page, quick.results, final.results, keep_old=not failures)


def bar_chart(page: Page, verdict: Verdict | None, bars: pd.DataFrame) -> None:
    if len(bars):
        chart("map", charts.metric_bars, bars, page.field, page.run.scoring.title)
    if verdict and (why := findings.overlap_explained(verdict)):
        show("note", why)


def require_verdict(verdict: Verdict | None) -> Verdict:
    if verdict is None:
        raise NotReadyError("The details follow once a method has been scored")
    return verdict


def _answer(page: Page, evaluation: Evaluation) -> Verdict | None:
    verdict, is_final = page.poll_verdict(evaluation) if evaluation.results else (None, False)
    otherwise = "Scoring the methods…" if page.waiting else "No method could be scored."
    if not page.run.contenders:
        otherwise = "Choose a method in the sidebar."
    advice.answer(verdict, is_final, otherwise, _scope(evaluation) if verdict else "")
    advice.choices(page, verdict)
    with st.container():
        if FLATTERS in evaluation.split.notes:
            show("notice", FLATTERS, "caution")
        if findings.is_exploratory((c.method for c in page.run.contenders), page.tab.study.tuned):
            show("notice", findings.EXPLORATORY, "caution")
        if is_large(page.run.data) or page.run.scoring.sample:
            _score_all_switch(page)
    return verdict


def _score_all_switch(page: Page) -> None:
    tab, label = page.tab, f"Score all {len(page.run.split.test.users):,} listeners"

    def switch(score_all: bool) -> None:
        tab.change({"sample": 0})
        tab.look(score_all=score_all)

    label += " (slow)" if is_large(page.run.data) else ""
    bound(st.toggle, label, key="score_all", value=not page.run.scoring.sample, on_change=switch)


def _bars(page: Page, quick: Results, finals: Results, keep_old: bool) -> pd.DataFrame:
    """Returns each method's final figure, or else one on a sample, or else its outdated one."""
    last, rows, scoring = page.tab.state(EvaluateState).bars, [], page.run.scoring
    for name in (contender.name for contender in page.field if page.run.contenders):
        key = (name, scoring.metric)
        if name in quick:
            last[key] = estimate(scoring.values(finals.get(name, quick[name])))
            rows.append((name, *last[key], "" if name in finals else "estimate on a sample"))
        elif key in last and keep_old:
            rows.append((name, *last[key], "out of date"))
    return pd.DataFrame(rows, columns=["method", "value", "low", "high", "remark"])


def _scope(evaluation: Evaluation) -> str:
    split = evaluation.split
    caveats = [f"{label}: {text}" for label, text in evaluation.caveats().items()]
    about = [
        findings.how_split(split),
        findings.measure(evaluation.scoring),
        f"Scored on {findings.who_is_scored(evaluation)}",
        in_force(evaluation.rules),
    ]
    return " ".join([*about, *(note for note in split.notes if note != FLATTERS), *caveats])


def context(evaluation: Evaluation, verdict: Verdict) -> None:
    """Shows the gain, the figures that tell what a small metric amounts to, and any cautions."""
    is_radio = evaluation.split.rule.use == "radio"
    whose = "a listener's steps" if is_radio else f"{evaluation.split.whole.noun}s"
    figures = [
        (
            f"{verdict.top_hits[name].mean():.1%}",
            f"of {whose} have a hit in the top {TOP_HITS} of {verdict.label(name)}",
        )
        for name in dict.fromkeys([verdict.subject, verdict.rival])
    ]
    unreachable = "of held-out songs were played by nobody in training"
    if gain := grounds.gain(verdict):
        show("paragraph", gain)
    if steps := breakdowns.to_another_artist(evaluation, verdict):
        show("paragraph", steps)
    show("figures", [*figures, (f"{evaluation.split.questions.unreachable:.1%}", unreachable)])
    if cautions := grounds.cautions(verdict, evaluation.split.train):
        show("note", " ".join(cautions))


def metrics(evaluation: Evaluation) -> None:
    summary = evaluation.remembered(Evaluation.summary)
    show(
        "heading",
        "All metrics",
        f"At depth {evaluation.k} unless said otherwise. Point at a heading for its meaning. "
        "Methods run side by side here, so the command line gives fairer timings.",
    )
    table("metrics", tables.metrics(evaluation, summary), summary)
    download_button(
        "Every listener's metrics (CSV)",
        lambda: export.to_bytes([evaluation.per_user()], "csv"),
        "per-user.csv",
    )


def depth_and_spread(evaluation: Evaluation) -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        show("heading", "MAP against k", "Hits far down a list add little.")
        depths = evaluation.remembered(Evaluation.map_by_depth)
        chart("map-by-depth", charts.map_by_depth, depths, evaluation.contenders)
    with right:
        show("heading", "The spread of AP", "MAP is a mean over very unequal listeners.")
        spread = evaluation.remembered(Evaluation.ap_spread)
        axes = ("A listener's AP", "Share of listeners")
        chart("ap-spread", charts.grouped_bars, spread, evaluation.contenders, *axes)


def textbook(page: Page) -> None:
    about = "The same methods, split and listeners, whatever the sliders say."
    show("heading", "Textbook beside recommended settings", about)
    lineup = [c for c in line_up(page.tab.study.methods) if c.method.presets]
    if not lineup:
        show("note", "None of the chosen methods has textbook settings.")
        return
    if found := page.in_turn(by_preset(page.run.scoring, lineup)):
        means = pd.concat(found, ignore_index=True)
        chart("presets", charts.presets, means, lineup, page.run.scoring.title)
    rows = []
    for contender in lineup:
        old, new = contender.method.preset("textbook"), contender.method.preset("recommended")
        texts = [tables.settings_text(own, old.changes_from(new)) for own in (old, new)]
        rows.append((contender.label, *texts))
    differences = pd.DataFrame(rows, columns=["Method", "Textbook", "Recommended"])
    table("preset-settings", differences, text_columns=3)


def worked_example(page: Page, evaluation: Evaluation) -> None:
    names, k, state = evaluation.ranking(), evaluation.k, page.tab.state(EvaluateState)
    name = select("Method", names, state, "worked", format_func=evaluation.label, width=280)
    if (example := evaluation.worked_example(name)) is None:
        show("note", "No listener has a hit with this method, so every AP is 0.")
        return
    rows = [
        (song.label, str(song.rank), f"{song.hits} / {song.rank} = {song.earns:.4f}")
        if song.rank
        else (song.label, f"beyond {k}", "0")
        for song in example.songs[:MOST_ROWS].itertuples()
    ]
    about = "Each held-out song in the list earns the hits so far, over its rank."
    is_radio, noun = evaluation.split.rule.use == "radio", evaluation.split.whole.noun
    whose = f"{'one step of ' if is_radio else ''}{noun} {example.user}"
    over = "each listener's steps and then over all listeners" if is_radio else f"all {noun}s"
    show("heading", f"The AP of {whose}", about)
    table("worked-example", pd.DataFrame(rows, columns=["Held-out song", "Rank", "Earns"]))
    show(
        "paragraph",
        f"Together they earn {example.songs['earns'].sum():.4f}. Divided by {example.divisor}, "
        f"the most hits possible, that is an AP of {example.ap:.4f}. MAP is the mean of this over "
        f"{over}, and {np.mean(evaluation.ap(name) == 0):.0%} of them have an AP of 0.",
    )
