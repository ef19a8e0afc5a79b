"""What rules cost."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from recsys.evaluation.measure import TOP
from recsys.present import charts, rules, tables
from recsys.ranking.stage import idle_rules
from recsys.study.evaluation import Evaluation
from recsys.ui.lab import NotReadyError
from recsys.ui.page import Page
from recsys.ui.plot import chart
from recsys.ui.rules import buttons, change
from recsys.ui.widgets import remembered, show, table

MEASURES = {
    "per_artist": ("artists_per_list", f"Artists per top {TOP}"),
    "mainstream": ("evenness", "How evenly the songs are shown"),
}
"""By rule, the kind of variety that it brings."""


def cost(page: Page, evaluation: Evaluation) -> None:
    """Of the rules that are set or, if there are none, of those for shipping."""
    experiment, lineup = page.experiment.estimate, evaluation.contenders
    tried = experiment.rules or experiment.rules.for_shipping()
    if experiment.rules or not idle_rules(experiment.split.train.catalogue, tried):
        both = [replace(experiment, rules=tried), experiment.unruled]
        results = [page.results(own, lineup)[0] for own in both]
        if any(len(own) < len(lineup) for own in results):
            raise NotReadyError("Scoring with and without the rules")
        ruled, free = (Evaluation.of(own, lineup, r) for own, r in zip(both, results, strict=True))
        sentence = rules.cost(tried, ruled, free, free.ranking()[0], would=not experiment.rules)
        show("heading", sentence, rules.on_sample(len(ruled.users), len(page.experiment.users)))
    buttons(page.tab, "cost")


def curves(page: Page, evaluation: Evaluation) -> None:
    experiment, lineup = page.experiment.estimate, evaluation.contenders
    offered = list(MEASURES) if experiment.split.train.catalogue.has_artists else ["mainstream"]
    show("heading", "Accuracy against variety", aside="Click a point to set the rule so.")
    rule = remembered(
        st.segmented_control,
        "Rule",
        offered,
        state=page.tab.state.evaluate,
        field="rule",
        default=offered[0],
        format_func=lambda name: experiment.rules.param(name).label,
        required=True,
        label_visibility="collapsed",
    )
    if not (steps := page.lab.in_turn(experiment.tightening(lineup, rule))):
        return
    curve, param = pd.concat(steps, ignore_index=True), experiment.rules.param(rule)
    measure, title = MEASURES[rule]
    values = curve[rule]
    curve = curve[["method", "map", measure]].assign(
        value=values,
        order=values.where((values != 0) | (rule == "mainstream"), param.high + 1),
        rule=[f"{param.label}: {param.show(value)}" for value in values],
        is_set=values == getattr(experiment.rules, rule),
    )

    def apply(point: Mapping[str, Any]) -> None:
        change(page.tab, {rule: point["value"]})

    chart("rules", charts.tightening, curve, lineup, measure, title, experiment.k, on_pick=apply)
    sample = rules.on_sample(steps[0]["users"][0], len(page.experiment.users))
    stops = ", ".join(map(param.show, curve.sort_values("order")["value"].unique().tolist()))
    show(
        "note",
        f"Each curve has a point for {stops}. The large ones are the rule as it is set. {sample}",
    )


def variety(evaluation: Evaluation) -> None:
    figures = evaluation.remembered(Evaluation.variety)
    show("heading", f"How varied the top {TOP}s are now", "Point at a heading for its meaning.")
    table("variety", tables.variety(evaluation, figures), figures)
