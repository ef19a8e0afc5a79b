"""Shows the advice, with the choices that it depends on. Evaluate and Report both open with it."""

import streamlit as st

from recsys.evaluation.contenders import Contender, untried
from recsys.evaluation.verdict import Verdict
from recsys.present import advice
from recsys.study.options import PIN
from recsys.ui.page import Page
from recsys.ui.widgets import bound, button, show
from recsys.words import count


def answer(verdict: Verdict | None, is_final: bool, otherwise: str, detail: str = "") -> None:
    """Shows what to do and why. Until all results are in, it only says who leads so far."""
    with st.container(gap="xxsmall"):
        if verdict is None:
            show("lead", otherwise)
            show("paragraph", "\u00a0")
        elif is_final:
            show("lead", advice.headline(verdict))
            show("paragraph", " ".join(advice.why(verdict)))
        else:
            show("lead", otherwise)
            show("paragraph", f"So far: {advice.standing(verdict)}")
        show("note", detail or "\u00a0")


def choices(page: Page, verdict: Verdict | None) -> None:
    """Offers to name what runs today, to try the other methods, and to trust suspect lists."""
    tab, field = page.tab, page.field
    labels = {_spelling(page, own): own.label for own in field}
    today = next((_spelling(page, own) for own in field if own.is_baseline), "")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        bound(
            st.selectbox,
            "What runs today",
            {"": "Nothing yet", **labels},
            key="baseline",
            value=today,
            on_change=lambda name: tab.change({"baseline": name}),
            filter_mode=None,
            width=220,
            help="The advice keeps it, unless something is clearly ahead of it.",
        )
        if missing := untried(field, page.run.split.train):
            button(
                f"Try {count(len(missing), 'more method')}",
                tab.show_methods,
                [*tab.study.method_names, *(kind.name for kind in missing)],
                key="all-methods",
                help="Adds every method that this data can serve.",
            )
        if verdict and verdict.suspects:
            trust = [*tab.study.trust, *verdict.suspects]
            label = "These lists saw only the training part"
            button(label, tab.change, {"trust": trust}, key="trust")


def _spelling(page: Page, own: Contender) -> str:
    """Names a contender for the Study. A pin's own name would change with the other methods."""
    method = own.method
    if own.is_outside:
        return own.name
    is_as_set = method == page.tab.study.settings[method.name] and method not in page.tab.study.pins
    return method.name if is_as_set else str(PIN.spell(method))
