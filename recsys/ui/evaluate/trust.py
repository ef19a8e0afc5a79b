"""Shows how surely a method wins, and what its lists are like beyond accuracy."""

from itertools import chain

import pandas as pd
import streamlit as st

from recsys.engine import series
from recsys.engine.evaluation import Evaluation
from recsys.evaluation.measure import TOP
from recsys.evaluation.verdict import Verdict
from recsys.present import advice, charts, findings, time_charts
from recsys.ui.evaluate.whom import choose_pair
from recsys.ui.page import Page
from recsys.ui.plot import chart
from recsys.ui.state import EvaluateState
from recsys.ui.widgets import remembered, segments, show, table
from recsys.words import listing

WINDOWS = (3, 5, 8)


def head_to_head(page: Page, evaluation: Evaluation, verdict: Verdict) -> tuple[str, str] | None:
    """Compares two methods listener by listener, and returns the chosen pair."""
    if len(evaluation.results) < 2:
        show("note", "A head to head needs two methods.")
        return None
    with st.container(horizontal=True):
        first, second = choose_pair(page, verdict)
    difference = evaluation.difference(first, second)
    one, other = evaluation.label(first), evaluation.label(second)
    about = (
        "Both are scored on the same listeners, which tells more than two separate intervals do."
    )
    show("heading", findings.head_to_head(verdict, first, second), about)
    counts = {
        f"listeners do better with {one}": difference.wins,
        "do equally well, as with no hit at all": difference.ties,
        f"do better with {other}": difference.losses,
    }
    show("figures", [(f"{number:,}", caption) for caption, number in counts.items()])
    return first, second


def over_seeds(page: Page, verdict: Verdict) -> None:
    scoring = page.run.scoring
    if scoring.split.is_random:
        about = "Repeats the split and the fits with other seeds."
        show("heading", "Does it hold on other splits?", about)
    else:
        about = "Repeats the fits. The split stays as it is."
        show("heading", "Does it hold with other seeds?", about)
    seeds = remembered(
        st.segmented_control,
        "Seeds",
        page.tab.state(EvaluateState),
        "seeds",
        [3, 5, 10],
        label_visibility="collapsed",
        format_func="{} seeds".format,
    )
    if not seeds:
        return
    lineup = [c for c in verdict.field.values() if series.can_repeat(c.method, scoring.split)]
    if left_out := [c.label for c in verdict.field.values() if c not in lineup]:
        reason = "Lists made elsewhere hold for one split"
        show("note", f"{reason}, so this leaves out {listing(left_out)}.")
    if lineup and (found := page.in_turn(series.by_seed(page.store, scoring, lineup, seeds))):
        runs = pd.concat(chain(*found), ignore_index=True)
        show("paragraph", findings.over_seeds(runs, verdict))
        chart("seeds", charts.seeds, runs, lineup, scoring.title)


def over_time(page: Page, evaluation: Evaluation) -> None:
    """Offers a backtest, and draws its windows as they end."""
    tab, scoring = page.tab, page.run.scoring
    about = "The held-out time is divided. At each cut, the methods learn anew from all before it."
    show("heading", "Does it win every time?", about)
    wanted = tab.study.windows
    segments(
        "Cuts",
        sorted({*WINDOWS, wanted} - {1}),
        key="windows",
        value=wanted if wanted > 1 else None,
        on_change=lambda number: tab.change({"windows": number or 1}),
        format_func="{} cuts".format,
    )
    if wanted == 1:
        return
    rules = page.need(series.windows_of(scoring.split, wanted))
    tasks = series.by_window(page.store, scoring, evaluation.contenders, rules)
    if windows := list(chain(*page.in_turn(tasks))):
        so_far = "" if len(windows) == wanted else "So far: "
        show("paragraph", so_far + advice.at_cuts(evaluation.verdict(windows)))
        figures = time_charts.backtest_table(windows)
        chart("backtest", time_charts.backtest, figures, evaluation.contenders, scoring.title)


def beyond_accuracy(evaluation: Evaluation) -> None:
    lineup, summary = evaluation.contenders, evaluation.remembered(Evaluation.summary)
    scoring = evaluation.scoring
    measures = {"coverage": ("Coverage", ".1~%"), "novelty": ("Novelty, in bits", ".1~f")}
    for place, (measure, look) in zip(st.columns(2, gap="medium"), measures.items(), strict=True):
        with place:
            show("heading", f"Accuracy against {measure}", findings.GLOSSARY[measure.capitalize()])
            points = summary[["method", measure]].assign(value=summary[scoring.metric])
            chart(measure, charts.trade_off, points, lineup, scoring.title, measure, *look)
    left, right = st.columns(2, gap="medium")
    with left:
        contents = evaluation.remembered(Evaluation.list_contents)
        headings = {"hits": "Hits", "fill": "Fill", "known_artists": "By artists already played"}
        shown = {title: contents[name].map("{:.1%}".format) for name, title in headings.items()}
        show("heading", f"What the top {TOP}s are made of", "As shares of all their places.")
        methods = contents["method"].map(evaluation.label)
        table("list-contents", pd.DataFrame({"Method": methods, **shown}), contents)
    if len(lineup) > 1:
        with right:
            about = f"Songs in both of a listener's top {TOP}s, on average."
            show("heading", "Overlap between methods", about)
            shared = evaluation.remembered(Evaluation.overlap)
            chart("method-overlap", charts.overlap, shared, lineup, TOP)
