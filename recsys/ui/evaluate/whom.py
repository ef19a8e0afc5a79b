"""Shows for which listeners and songs a method does well, and offers example listeners."""

from dataclasses import replace

import streamlit as st

from recsys.engine.evaluation import Evaluation
from recsys.evaluation.breakdown import Breakdown
from recsys.evaluation.columns import Column
from recsys.evaluation.criteria import ArtistSize
from recsys.evaluation.examples import EVERYONE
from recsys.evaluation.segments import Criterion
from recsys.evaluation.verdict import Verdict
from recsys.present import breakdown_charts, breakdowns
from recsys.runtime.keys import key_of
from recsys.ui.evaluate import listener_info
from recsys.ui.page import Page
from recsys.ui.plot import chart
from recsys.ui.state import EvaluateState, Peers
from recsys.ui.widgets import bound, button, select, show


def choose_pair(page: Page, verdict: Verdict) -> tuple[str, str]:
    """Offers two methods to set side by side, which start as the advised one and its rival."""
    state, look = page.tab.state(EvaluateState), verdict.label
    first = select(
        "Method", verdict.ranking, state, "first", default=verdict.subject, format_func=look
    )
    others = [name for name in verdict.ranking if name != first] or [first]
    usual = verdict.rival if verdict.rival in others else others[0]
    return first, select("Against", others, state, "second", default=usual, format_func=look)


def for_whom(page: Page, field: Evaluation, verdict: Verdict) -> None:
    """Shows one breakdown at a time, with example listeners from its groups."""
    criterion = _choose_criterion(page)
    shortlist = field.only(verdict.shortlist(page.run.contenders))
    breakdown = shortlist.breakdown(criterion)
    _results(breakdown, shortlist, verdict)
    groups = [EVERYONE, *(segment.name for segment in breakdown.segments)]
    examples(page, replace(field, criteria=(criterion,)), verdict, groups=groups)
    listener_info.panel(page)


def _key(criterion: Criterion) -> str:
    """Names a criterion in a way that stays the same when a table of listeners comes or goes."""
    return criterion.full_name if isinstance(criterion, Column) else criterion.name


def _choose_criterion(page: Page) -> Criterion:
    tab, state = page.tab, page.tab.state(EvaluateState)
    offered, chosen = listener_info.need_offered(page), listener_info.need_chosen(page)
    titles = {_key(own): own.title[0].upper() + own.title[1:] for own in offered}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        first = _key((chosen or offered)[0])
        key = select("Break down by", titles, state, "breakdown", default=first, width=380)
        criterion = next(own for own in offered if _key(own) == key)
        others = [own.name for own in chosen if _key(own) != key]

        def include(is_wanted: bool) -> None:
            state.breakdown = key
            tab.change({"by": [criterion.name, *others] if is_wanted else others})

        if isinstance(criterion, Column):  # The report always has the usual ones.
            is_in = len(others) < len(chosen)
            bound(st.toggle, "In the report", key="in-report", value=is_in, on_change=include)
    return criterion


def _results(breakdown: Breakdown, shortlist: Evaluation, verdict: Verdict) -> None:
    criterion, table, lineup = breakdown.criterion, breakdown.table, shortlist.contenders
    title, format, _ = breakdowns.measure(breakdown)
    across = breakdowns.axis_title(breakdown)
    show("heading", f"By {criterion.title}", f"{criterion.about} {breakdowns.INTERVALS}")
    show("paragraph", breakdowns.summary(breakdown, verdict))
    chart("breakdown", breakdown_charts.results, table, lineup, across, title, format)
    show("table", breakdowns.side_by_side(breakdown, verdict), 1)
    if criterion == ArtistSize():
        show("heading", breakdowns.SHARES, breakdowns.ABOUT_SHARES)
        show("paragraph", breakdowns.exposure(table, verdict))
        chart("list-shares", breakdown_charts.shares, table, lineup, f"By {criterion.title}")


def examples(
    page: Page,
    evaluation: Evaluation,
    verdict: Verdict,
    pair: tuple[str, str] | None = None,
    groups: list[str] | None = None,
) -> None:
    """Offers example listeners from some groups, or from all, as buttons that open their lists."""
    tab = page.tab
    show("heading", "See it in a listener's lists")
    with st.container(horizontal=True):
        group = select("Among", groups or evaluation.groups(), tab.state(EvaluateState), "group")
        first, second = pair or choose_pair(page, verdict)
    pool = evaluation.pool(group)
    peers = Peers(pool.who, pool.listeners, key_of(evaluation.scoring))
    found = evaluation.examples(first, second, group)
    titles = {"": "Typical"}
    if first != second:
        for winner, loser in ((first, second), (second, first)):
            titles[winner] = f"{evaluation.label(winner)} most beats {evaluation.label(loser)}"

    def open_example(user: str, reason: str) -> None:
        """A simple method that took part unasked joins the chosen ones, so that its list shows."""
        chosen = {own.name for own in page.run.contenders}
        unasked = [verdict.field[n].method.name for n in (first, second) if n not in chosen]
        if unasked:
            tab.show_methods([*tab.study.method_names, *unasked])
        tab.compare(user, reason, peers)

    places = st.columns(3)
    for kind, (winner, title) in enumerate(titles.items()):
        users = found["user"][found["winner"] == winner]
        with places[kind]:
            show("note", title if len(users) else f"{title}: nobody in this group")
            with st.container(horizontal=True, gap="xsmall"):
                for number, user in enumerate(users, start=1):
                    reason = f"Shown as an example. {title}."
                    key = f"example-{kind}-{number}"
                    button(f"Listener {number}", open_example, user, reason, key=key)
