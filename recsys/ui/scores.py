"""Draws the Scores page, which sets held-out songs' scores against random songs'."""

import re

import pandas as pd
import streamlit as st

from recsys.engine.scoring import checks_of
from recsys.evaluation.checks import Checks
from recsys.evaluation.contenders import Contender
from recsys.evaluation.measure import require_held_out
from recsys.present import charts, findings, tables
from recsys.ui.page import Page
from recsys.ui.plot import chart
from recsys.ui.state import ScoresState
from recsys.ui.waiting import NotReadyError
from recsys.ui.widgets import lead, remembered, save_table, select, show, table
from recsys.words import count

RIVALS = {False: "Any random songs", True: "Random songs that are as popular"}
OBSCURE = (
    " Most random songs are obscure, so even popularity can pass. "
    "Random songs that are as popular are the harder test."
)


def checks(page: Page) -> dict[str, Checks]:
    """Shows the page's answer, and returns the checks that are ready by their method's label."""
    require_held_out(page.run.split)
    state = page.tab.state(ScoresState)
    can_match = page.run.study.target != "releases"  # New releases are all as popular.
    matched = state.matched and can_match
    tasks = {c.name: checks_of(page.run.scoring, c.method, matched) for c in page.run.contenders}
    ready, failures = page.gather(tasks)
    page.tab.errors += failures
    found = {c.label: ready[c.name] for c in page.run.contenders if c.name in ready}
    if found:
        first = next(iter(found.values()))
        chances = {label: own.summary["win_chance"] for label, own in found.items()}
        detail = findings.checked(first)
        lead(
            findings.separation(chances, matched),
            detail + OBSCURE if can_match and not matched else detail,
        )
    about = (
        "Most songs are obscure, so even popularity beats random ones. Matching takes that away."
    )
    if can_match:
        look = {"required": True, "help": about}
        remembered(st.segmented_control, "Compare with", state, "matched", RIVALS, **look)
    if not found:
        raise NotReadyError(
            "Scoring" if page.waiting else "Choose a method or a split that gives scores"
        )
    return found


def distributions(page: Page, found: dict[str, Checks]) -> None:
    with st.grid(2, min_column_width=340, gap=("small", "medium")):
        for contender in page.run.contenders:
            if own := found.get(contender.label):
                with st.container():
                    show("heading", contender.label, tables.zero_scores(own), contender.colour)
                    chart(
                        f"scores-{_file_name(page, contender)}",
                        charts.score_histogram,
                        *own.histogram,
                        contender.colour,
                        caption=(contender.label, tables.zero_scores(own)),
                    )


def _file_name(page: Page, contender: Contender) -> str:
    """Makes a contender's name, which may hold any character, fit for a file and unique."""
    plain = re.sub(r"[^\w-]", "_", contender.name)[:60]
    return (
        plain if plain == contender.name else f"{plain}-{page.run.contenders.index(contender) + 1}"
    )


def statistics(found: dict[str, Checks]) -> None:
    about = (
        "Pearson and Kendall ask whether songs that were played more often also score higher. "
        "1 is a perfect match. Below about 0.1, a score says next to nothing about replays."
    )
    show("heading", "Means and correlations", about)
    raw = pd.DataFrame([{"method": label, **own.summary} for label, own in found.items()])
    table("score-checks", tables.score_checks(found), raw)


def convergence(page: Page) -> None:
    iterative = [c for c in page.run.contenders if c.method.can("convergence")]
    for contender in iterative:
        if model := page.poll_model(page.run.scoring, contender.method):
            found, trace = contender.method.convergence(model), model.convergence()
            sweeps, about = count(trace["sweep"].iloc[-1], "sweep"), found.about
            ending = f"converged in {sweeps} of the data"
            if not found.converged:
                ending = f"used all the {sweeps} of the data that its settings allow"
                about += " Where the curve has flattened, more would change little."
            show("heading", f"{contender.label} {ending}", about, contender.colour)
            name = f"convergence-{_file_name(page, contender)}"
            chart(name, charts.convergence, trace, found.measure, contender.colour)


def rows(page: Page, found: dict[str, Checks]) -> None:
    panel = st.expander("A sample of the rows", key="score-rows", on_change="rerun")
    if panel.open:
        with panel:
            label = select("Method", list(found), page.tab.state(ScoresState), "rows_of")
            sample = found[label].sample(page.run.split)
            headings = {
                name: name.replace("held_out", "held-out").replace("_", " ").capitalize()
                for name in sample
            }
            st.dataframe(sample.rename(columns=headings | {"user": "Listener"}), hide_index=True)
            save_table("score-rows", sample)
