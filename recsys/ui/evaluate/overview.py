"""The answer, its context, and the metrics behind it."""

import numpy as np
import pandas as pd
import streamlit as st

from recsys.data.splitter import FLATTERS
from recsys.evaluation.comparison import line_up, yardsticks_for
from recsys.evaluation.measure import require_held_out
from recsys.evaluation.result import Result
from recsys.formats import export
from recsys.present import charts, findings, tables
from recsys.present.rules import in_force
from recsys.study.evaluation import Evaluation
from recsys.ui.lab import NotReadyError
from recsys.ui.page import Page
from recsys.ui.plot import chart
from recsys.ui.widgets import bound, remembered, show, table

MOST_ROWS = 100


def results(page: Page) -> tuple[Evaluation, pd.DataFrame]:
    """The answer. Returns the fullest evaluation that is ready, and the bars of the MAP chart."""
    experiment = page.experiment
    require_held_out(experiment.split)
    estimates, failures = page.results(experiment.estimate, page.contenders)
    estimated = [contender for contender in page.contenders if contender.name in estimates]
    finals, later_failures = page.results(experiment, estimated, urgent=False)
    page.tab.errors += [*failures, *later_failures]
    if len(finals) == len(estimates):
        evaluation = Evaluation.of(experiment, estimated, finals)
    else:
        evaluation = Evaluation.of(experiment.estimate, estimated, estimates)

    _answer(page, evaluation, is_final=len(finals) + len(failures) == len(page.contenders))
    return evaluation, _bars(page, estimates, finals, keep_old=not failures)


def map_chart(page: Page, evaluation: Evaluation, bars: pd.DataFrame) -> None:
    if len(bars):
        chart("map", charts.map_bars, bars, page.contenders, evaluation.k)
    if evaluation.results and (why := findings.overlap_explained(evaluation)):
        show("note", why)


def require_results(evaluation: Evaluation) -> None:
    if not evaluation.results:
        raise NotReadyError("The details follow")


def _answer(page: Page, evaluation: Evaluation, is_final: bool) -> None:
    sentence = "Scoring the methods…" if page.contenders else "Choose a method in the sidebar."
    detail = "\u00a0"
    if evaluation.results:
        sentence = ("" if is_final else "So far: ") + findings.winner(evaluation)
        detail, yardsticks = _scope(evaluation), yardsticks_for(evaluation.split)
        if len(page.results(evaluation.experiment, yardsticks)[0]) == len(yardsticks):
            sentence = " ".join([sentence, *findings.against_yardsticks(evaluation)])
    with st.container(gap="xxsmall"):
        show("lead", sentence)
        show("note", detail)
    with st.container():
        if FLATTERS in evaluation.split.notes:
            show("notice", FLATTERS, "caution")
        if findings.is_exploratory((c.method for c in page.contenders), page.tab.study.tuned):
            show("notice", findings.EXPLORATORY, "caution")
        if page.experiment.is_large or page.experiment.sample:
            _score_all_switch(page)


def _score_all_switch(page: Page) -> None:
    tab, label = page.tab, f"Score all {len(page.run.split.test.users):,} listeners"

    def switch(score_all: bool) -> None:
        tab.change({"sample": 0})
        tab.look(score_all=score_all)

    label += " (slow)" if page.experiment.is_large else ""
    bound(st.toggle, label, key="score_all", value=not page.experiment.sample, on_change=switch)


def _bars(
    page: Page, estimates: dict[str, Result], finals: dict[str, Result], keep_old: bool
) -> pd.DataFrame:
    """Each bar is the last figure, marked out of date; then an estimate; then the final one."""
    last, rows, k = page.tab.state.evaluate.bars, [], page.experiment.k
    unfinished = [c for c in page.contenders if keep_old and c.name not in estimates]
    early = page.experiment.estimate.early_result
    drafts, _ = page.lab.gather(
        {c.name: early(c.method) for c in unfinished if c.method.offers_draft}
    )
    for name in (contender.name for contender in page.contenders):
        if name in estimates:
            last[name] = finals.get(name, estimates[name]).map(k)
            rows.append((name, *last[name], "" if name in finals else "estimate on a sample"))
        elif name in drafts:
            rows.append((name, *drafts[name].map(k), "so far, still learning"))
        elif name in last and keep_old:
            rows.append((name, *last[name], "out of date"))
    return pd.DataFrame(rows, columns=["method", "map", "map_low", "map_high", "remark"])


def _scope(evaluation: Evaluation) -> str:
    split = evaluation.split
    caveats = [f"{label}: {text}" for label, text in evaluation.caveats().items()]
    about = [
        findings.how_split(split),
        "MAP rises as they rank higher.",
        f"Scored on {findings.who_is_scored(evaluation)}",
        in_force(evaluation.rules),
    ]
    return " ".join([*about, *(note for note in split.notes if note != FLATTERS), *caveats])


def context(evaluation: Evaluation) -> None:
    """What a MAP of 0.025 amounts to."""
    best, baseline = evaluation.ranking()[0], evaluation.baseline
    label, figures = evaluation.label(best), []
    if baseline and best != baseline and evaluation.ap(baseline).any():
        ratio = evaluation.ap(best).mean() / evaluation.ap(baseline).mean()
        figures.append((f"{ratio:.1f}×", f"the MAP of popularity, for {label}"))
    for name in dict.fromkeys([best, baseline or best]):
        rate = evaluation.results[name].hit_rate(10).mean
        figures.append(
            (f"{rate:.1%}", f"of listeners have a hit in the top 10 of {evaluation.label(name)}")
        )
    unreachable = "of held-out songs are beyond any method: nobody played them in training"
    show("figures", [*figures, (f"{evaluation.split.unreachable:.1%}", unreachable)])


def metrics(evaluation: Evaluation) -> None:
    summary = evaluation.remembered(Evaluation.summary)
    show(
        "heading",
        "All metrics",
        f"At depth {evaluation.k} unless said otherwise. Point at a heading for its meaning. "
        "Methods run side by side here, so the command line gives fairer timings.",
    )
    table("metrics", tables.metrics(evaluation, summary), summary)
    st.download_button(
        "Every listener's metrics (CSV)",
        lambda: export.to_bytes([evaluation.per_user()], "csv"),
        "per-user.csv",
        icon=":material/download:",
        on_click="ignore",
    )


def depth_and_spread(evaluation: Evaluation) -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        show("heading", "MAP against k", "Hits far down a list add little.")
        chart(
            "map-by-depth",
            charts.map_by_depth,
            evaluation.remembered(Evaluation.map_by_depth),
            evaluation.contenders,
        )
    with right:
        show("heading", "The spread of AP", "MAP is a mean over very unequal listeners.")
        spread = evaluation.remembered(Evaluation.ap_spread)
        chart(
            "ap-spread",
            charts.grouped_bars,
            spread,
            evaluation.contenders,
            "A listener's AP",
            "Share of listeners",
        )


def textbook(page: Page) -> None:
    show(
        "heading",
        "Textbook beside recommended settings",
        "The same methods, split and listeners, whatever the sliders say.",
    )
    lineup = [c for c in line_up(page.tab.study.methods) if c.method.presets]
    if not lineup:
        show("note", "None of the chosen methods has textbook settings.")
        return
    if found := page.lab.in_turn(page.experiment.presets(lineup)):
        maps = pd.concat(found, ignore_index=True)
        chart("presets", charts.presets, maps, lineup, page.experiment.k)
    pairs = [(c.label, c.method.preset("textbook"), c.method.preset("recommended")) for c in lineup]
    differences = [
        (
            label,
            tables.settings_text(old, old.changes_from(new)),
            tables.settings_text(new, old.changes_from(new)),
        )
        for label, old, new in pairs
    ]
    table(
        "preset-settings",
        pd.DataFrame(differences, columns=["Method", "Textbook", "Recommended"]),
        text_columns=3,
    )


def worked_example(page: Page, evaluation: Evaluation) -> None:
    names, k = evaluation.ranking(), evaluation.k
    name = remembered(
        st.selectbox,
        "Method",
        names,
        state=page.tab.state.evaluate,
        field="worked",
        default=names[0],
        format_func=evaluation.label,
        width=280,
    )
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
    show("heading", f"The AP of listener {example.user}", about)
    table("worked-example", pd.DataFrame(rows, columns=["Held-out song", "Rank", "Earns"]))
    show(
        "paragraph",
        f"Together they earn {example.songs['earns'].sum():.4f}. Divided by {example.divisor}, "
        f"the most hits possible, that is an AP of {example.ap:.4f}. MAP is the mean of this over "
        f"all listeners, and {np.mean(evaluation.ap(name) == 0):.0%} of them have an AP of 0.",
    )
