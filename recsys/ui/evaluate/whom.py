"""Shows for which listeners and songs a method does well, and offers example listeners."""

import streamlit as st

from recsys.engine.evaluation import Evaluation
from recsys.evaluation.verdict import Verdict
from recsys.present import breakdowns, charts
from recsys.ui.page import Page
from recsys.ui.plot import chart
from recsys.ui.state import EvaluateState
from recsys.ui.widgets import button, select, show


def choose_pair(page: Page, verdict: Verdict) -> tuple[str, str]:
    """Offers two methods to set side by side, which start as the advised one and its rival."""
    state, look = page.tab.state(EvaluateState), verdict.label
    first = select(
        "Method", verdict.ranking, state, "first", default=verdict.subject, format_func=look
    )
    others = [name for name in verdict.ranking if name != first] or [first]
    usual = verdict.rival if verdict.rival in others else others[0]
    return first, select("Against", others, state, "second", default=usual, format_func=look)


def for_whom(evaluation: Evaluation, verdict: Verdict) -> None:
    lineup, k, title = evaluation.contenders, evaluation.k, evaluation.scoring.title
    if (novelty := evaluation.remembered(Evaluation.by_novelty))["segment"].nunique() > 1:
        show("heading", "By how new the song is to the listener")
        show("paragraph", breakdowns.by_novelty(novelty, verdict))
        chart("by-novelty", charts.by_novelty, novelty, lineup, k)
    if (loyalty := evaluation.remembered(Evaluation.by_loyalty))["segment"].nunique() > 1:
        show("heading", "By kind of listener", breakdowns.loyalty_terms(evaluation.split))
        show("paragraph", breakdowns.by_loyalty(loyalty, verdict))
        chart("by-loyalty", charts.by_loyalty, loyalty, lineup, title)
    left, right = st.columns(2, gap="medium")
    with left:
        lengths = evaluation.remembered(Evaluation.by_history)
        highest = breakdowns.leaders(lengths, evaluation, "{}")
        show("heading", "By length of history", f"{highest} Lines are 95% intervals.")
        chart("by-history", charts.by_history, lengths, lineup, title)
    with right:
        fame = evaluation.remembered(Evaluation.by_popularity)
        highest = breakdowns.leaders(fame, evaluation, "songs with {}")
        show("heading", "By popularity of the held-out song", highest)
        chart("by-popularity", charts.by_popularity, fame, lineup, k)


def examples(
    page: Page, evaluation: Evaluation, verdict: Verdict, pair: tuple[str, str] | None = None
) -> None:
    """Offers example listeners, as buttons that open their lists."""
    tab, groups = page.tab, evaluation.groups()
    show("heading", "See it in a listener's lists")
    with st.container(horizontal=True):
        group = select("Among", groups, tab.state(EvaluateState), "group")
        first, second = pair or choose_pair(page, verdict)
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
