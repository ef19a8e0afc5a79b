"""The parts of the Scores page."""

import pandas as pd
import streamlit as st

from recsys.evaluation.checks import Checks
from recsys.evaluation.measure import require_held_out
from recsys.methods.hpf import HPF
from recsys.present import charts, findings, tables
from recsys.ui.lab import Lab, NotReadyError
from recsys.ui.plot import chart
from recsys.ui.widgets import remembered, save_table, show, table

RIVALS = {False: "Any random songs", True: "Random songs that are as popular"}


def checks(lab: Lab) -> dict[str, Checks]:
    """The answer, and each ready method's checks by its label."""
    require_held_out(lab.experiment.split)
    matched = bool(lab.tab.scratch.get("matched_rivals"))
    ready, failures = lab.gather(
        lambda method: lab.experiment.checks(method, matched), lab.contenders
    )
    lab.tab.messages += failures
    found = {c.label: ready[c.name] for c in lab.contenders if c.name in ready}
    if found:
        first = next(iter(found.values()))
        chances = {label: own.summary["win_chance"] for label, own in found.items()}
        with st.container(gap="xxsmall"):
            show("lead", findings.separation(chances, matched))
            show(
                "note",
                f"On {len(first.scores):,} held-out songs of "
                f"{first.listeners:,} listeners. Another "
                f"{first.left_out:,} are left out: nobody played them in training, so they have no "
                "score, or no unplayed song is there to compare them with.",
            )
    remembered(
        st.segmented_control,
        "Compare with",
        list(RIVALS),
        memory=lab.tab.scratch,
        key="matched_rivals",
        default=False,
        format_func=RIVALS.__getitem__,
        required=True,
        help=(
            "Most songs are obscure, so even popularity beats "
            "random ones. Matching takes that away."
        ),
    )
    if not found:
        raise NotReadyError(
            "Scoring" if lab.waiting else "Choose a method or a split that gives scores"
        )
    return found


def distributions(lab: Lab, found: dict[str, Checks]) -> None:
    with st.grid(2, min_column_width=340, gap=("small", "medium")):
        for contender in lab.contenders:
            if own := found.get(contender.label):
                with st.container():
                    show("heading", contender.label, tables.zero_scores(own), contender.colour)
                    chart(
                        f"scores-{list(found).index(contender.label) + 1}",
                        charts.score_histogram,
                        *own.histogram,
                        contender.colour,
                    )


def statistics(found: dict[str, Checks]) -> None:
    about = "Pearson and Kendall ask whether songs that were played more often also score higher."
    show("heading", "Means and correlations", about)
    raw = pd.DataFrame([{"method": label, **own.summary} for label, own in found.items()])
    table("score-checks", tables.score_checks(found), raw)


def convergence(lab: Lab) -> None:
    for number, contender in enumerate(c for c in lab.contenders if isinstance(c.method, HPF)):
        if model := lab.model(contender.method):
            trace = pd.DataFrame(model.state["elbo"], columns=["sweep", "elbo"]).astype(
                {"sweep": int}
            )
            sweeps = findings.count(trace["sweep"].iloc[-1], "sweep")
            state = (
                f"converged in {sweeps}"
                if model.state["converged"]
                else f"stopped at its limit of {sweeps}"
            )
            about = (
                "The ELBO, a lower bound on how well the model explains the data, can only rise. "
                "HPF's scores are expected play counts. They "
                "are far below 1 because the fit counts "
                "every unplayed song as a zero. A fit to the "
                "played songs alone gives far larger ones."
            )
            show("heading", f"{contender.label} {state}", about, contender.colour)
            chart(f"convergence-{number + 1}", charts.convergence, trace, contender.colour)


def rows(lab: Lab, found: dict[str, Checks]) -> None:
    panel = st.expander("A sample of the rows", key="score-rows", on_change="rerun")
    if panel.open:
        with panel:
            label = remembered(
                st.selectbox,
                "Method",
                list(found),
                memory=lab.tab.scratch,
                key="rows_of",
                default=next(iter(found)),
            )
            sample = found[label].sample(lab.experiment.split)
            headings = {
                name: name.replace("held_out", "held-out").replace("_", " ").capitalize()
                for name in sample
            }
            st.dataframe(sample.rename(columns=headings | {"user": "Listener"}), hide_index=True)
            save_table("score-rows", sample)
