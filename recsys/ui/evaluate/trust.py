"""Shows how surely a method wins, and for which listeners and songs."""

import pandas as pd
import streamlit as st

from recsys.engine import series
from recsys.engine.evaluation import Evaluation
from recsys.evaluation.measure import TOP
from recsys.present import charts, findings, time_charts
from recsys.ui.page import Page
from recsys.ui.plot import chart
from recsys.ui.state import EvaluateState
from recsys.ui.widgets import button, remembered, segments, select, show, table
from recsys.words import listing

WINDOWS = (3, 5, 8)


def _pair(page: Page, evaluation: Evaluation) -> tuple[str, str]:
    names, state = evaluation.ranking(), page.tab.state(EvaluateState)
    first = select("Method", names, state, "first", format_func=evaluation.label)
    others = [name for name in names if name != first] or names
    second = select("Against", others, state, "second", format_func=evaluation.label)
    return first, second


def head_to_head(page: Page, evaluation: Evaluation) -> tuple[str, str] | None:
    """Compares two methods listener by listener, and returns the chosen pair."""
    if len(evaluation.results) < 2:
        show("note", "A head to head needs two methods.")
        return None
    with st.container(horizontal=True):
        first, second = _pair(page, evaluation)
    difference = evaluation.difference(first, second)
    one, other = evaluation.label(first), evaluation.label(second)
    about = (
        "Both are scored on the same listeners, which tells more than two separate intervals do."
    )
    show("heading", findings.head_to_head(one, other, difference), about)
    counts = {
        f"listeners do better with {one}": difference.wins,
        "do equally well, mostly with no hit at all": difference.ties,
        f"do better with {other}": difference.losses,
    }
    show("figures", [(f"{number:,}", caption) for caption, number in counts.items()])
    return first, second


def over_seeds(page: Page) -> None:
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
    lineup = [c for c in page.run.contenders if series.can_repeat(c.method, scoring.split)]
    if left_out := [c.label for c in page.run.contenders if c not in lineup]:
        reason = "Lists made elsewhere hold for one split"
        show("note", f"{reason}, so this leaves out {listing(left_out)}.")
    if lineup and (found := page.in_turn(series.by_seed(page.store, scoring, lineup, seeds))):
        runs = pd.concat(found, ignore_index=True)
        show("paragraph", findings.over_seeds(runs, lineup))
        chart("seeds", charts.seeds, runs, lineup, scoring.k)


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
    lineup = [c for c in evaluation.contenders if series.can_backtest(c.method)]
    if wanted == 1 or not lineup:
        return
    windows = page.need(series.windows_of(scoring.split, wanted))
    tasks = series.by_window(page.store, scoring, lineup, windows)
    if found := page.in_turn(tasks):
        maps = pd.concat(found, ignore_index=True)
        so_far = "" if len(found) == len(tasks) else "So far: "
        show("paragraph", so_far + findings.over_windows(maps, evaluation))
        has_dates = scoring.split.train.has_dates
        chart("backtest", time_charts.backtest, maps, lineup, scoring.k, has_dates)


def for_whom(evaluation: Evaluation) -> None:
    lineup, k = evaluation.contenders, evaluation.k
    if (novelty := evaluation.remembered(Evaluation.by_novelty))["segment"].nunique() > 1:
        show("heading", "By how new the song is to the listener")
        show("paragraph", findings.by_novelty(novelty, evaluation))
        chart("by-novelty", charts.by_novelty, novelty, lineup, k)
    if (loyalty := evaluation.remembered(Evaluation.by_loyalty))["segment"].nunique() > 1:
        show("heading", "By kind of listener", findings.loyalty_terms(evaluation.split))
        show("paragraph", findings.by_loyalty(loyalty, evaluation))
        chart("by-loyalty", charts.by_loyalty, loyalty, lineup, k)
    left, right = st.columns(2, gap="medium")
    with left:
        lengths = evaluation.remembered(Evaluation.by_history)
        highest = findings.leaders(lengths, evaluation, "{}")
        show("heading", "By length of history", f"{highest} Lines are 95% intervals.")
        chart("by-history", charts.by_history, lengths, lineup, k)
    with right:
        fame = evaluation.remembered(Evaluation.by_popularity)
        highest = findings.leaders(fame, evaluation, "songs with {}")
        show("heading", "By popularity of the held-out song", highest)
        chart("by-popularity", charts.by_popularity, fame, lineup, k)


def beyond_accuracy(evaluation: Evaluation) -> None:
    lineup, summary = evaluation.contenders, evaluation.remembered(Evaluation.summary)
    measures = {"coverage": ("Coverage", ".1~%"), "novelty": ("Novelty, in bits", ".1~f")}
    for place, (measure, look) in zip(st.columns(2, gap="medium"), measures.items(), strict=True):
        with place:
            show("heading", f"Accuracy against {measure}", findings.GLOSSARY[measure.capitalize()])
            points = summary[["method", "map", measure]]
            chart(measure, charts.trade_off, points, lineup, measure, *look)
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


def examples(page: Page, evaluation: Evaluation, pair: tuple[str, str] | None = None) -> None:
    """Offers example listeners, as buttons that open their lists."""
    tab, groups = page.tab, evaluation.groups()
    show("heading", "See it in a listener's lists")
    with st.container(horizontal=True):
        group = select("Among", groups, tab.state(EvaluateState), "group")
        first, second = pair or _pair(page, evaluation)
    found = evaluation.examples(first, second, group)
    titles = {"": "Typical"}
    if first != second:
        for winner, loser in ((first, second), (second, first)):
            titles[winner] = f"{evaluation.label(winner)} most beats {evaluation.label(loser)}"

    places = st.columns(3)
    for kind, (winner, title) in enumerate(titles.items()):
        users = found["user"][found["winner"] == winner]
        with places[kind]:
            show("note", title if len(users) else f"{title}: nobody in this group")
            with st.container(horizontal=True, gap="xsmall"):
                for number, user in enumerate(users, start=1):
                    reason = f"Shown as an example. {title}. Group: {group}."
                    key = f"example-{kind}-{number}"
                    button(f"Listener {number}", tab.compare, user, reason, key=key)
