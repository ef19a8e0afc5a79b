"""Shows how much accuracy the rules cost, and how much variety they bring."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from recsys.engine.evaluation import Evaluation
from recsys.engine.series import by_rule
from recsys.errors import SonglabError
from recsys.evaluation.measure import TOP
from recsys.evaluation.verdict import Verdict
from recsys.present import charts, rules, tables
from recsys.ui.page import Page
from recsys.ui.plot import chart
from recsys.ui.rules import buttons, change
from recsys.ui.state import EvaluateState
from recsys.ui.waiting import NotReadyError
from recsys.ui.widgets import remembered, show, table


def cost(page: Page, verdict: Verdict) -> None:
    """Says what the rules cost the advised method or, if there are none, what some would."""
    scoring, lineup = page.run.scoring.quick(), [verdict.field[verdict.subject]]
    for_shipping = scoring.rules.for_shipping().served_by(scoring.split.train.catalogue)
    if tried := scoring.rules or for_shipping:
        ruled, failures = page.poll_evaluation(replace(scoring, rules=tried), lineup)
        free, more_failures = page.poll_evaluation(replace(scoring, rules=tried.lifted()), lineup)
        if problems := failures + more_failures:
            raise SonglabError(problems[0])
        if not ruled.contenders == free.contenders == lineup:
            raise NotReadyError("Scoring with and without the rules")
        sentence = rules.cost(ruled, free, verdict.subject, would=not scoring.rules)
        show("heading", sentence, rules.on_sample(len(ruled.users), len(page.run.scoring.users)))
    for note in scoring.rules.notes():
        show("note", note)
    buttons(page.tab, "cost")


def curves(page: Page, evaluation: Evaluation) -> None:
    scoring, lineup = page.run.scoring.quick(), evaluation.contenders
    declared = scoring.rules.declared()
    offered = [n for n in scoring.rules.offered(scoring.split.train.catalogue) if declared[n].steps]
    show("heading", "Accuracy against variety", aside="Click a point to set the rule so.")
    rule = remembered(
        st.segmented_control,
        "Rule",
        page.tab.state(EvaluateState),
        "rule",
        offered,
        default=offered[0],
        format_func=lambda name: scoring.rules.param(name).label,
        required=True,
        label_visibility="collapsed",
    )
    if not (steps := page.in_turn(by_rule(scoring, lineup, rule))):
        return
    curve, param = pd.concat(steps, ignore_index=True), scoring.rules.param(rule)
    measure, title = declared[rule].measure
    values = curve[rule]
    curve = curve[["method", "value", measure]].assign(
        setting=values,
        order=values.where((values != 0) | (not param.zero), param.high + 1),
        rule=[f"{param.label}: {param.show(value)}" for value in values],
        is_set=values == getattr(scoring.rules, rule),
    )

    def apply(point: Mapping[str, Any]) -> None:
        change(page.tab, {rule: point["setting"]})

    title = title.format(top=TOP)
    chart("rules", charts.tightening, curve, lineup, measure, title, scoring.title, on_pick=apply)
    sample = rules.on_sample(steps[0]["users"][0], len(page.run.scoring.users))
    stops = ", ".join(map(param.show, curve.sort_values("order")["setting"].unique().tolist()))
    show(
        "note",
        f"Each curve has a point for {stops}. The large ones are the rule as it is set. {sample}",
    )


def variety(evaluation: Evaluation) -> None:
    figures = evaluation.remembered(Evaluation.variety)
    show("heading", f"How varied the top {TOP}s are now", "Point at a heading for its meaning.")
    table("variety", tables.variety(evaluation, figures), figures)
