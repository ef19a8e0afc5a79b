"""The Evaluate page: the answer, its context, and the metrics behind it."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from recsys import export
from recsys.evaluation import segments
from recsys.evaluation.comparison import Comparison
from recsys.evaluation.measure import require_held_out
from recsys.evaluation.result import Result
from recsys.methods.registry import METHODS
from recsys.present import charts, findings, tables
from recsys.settings import PRESETS
from recsys.ui.lab import Lab, NotReadyError
from recsys.ui.plot import chart
from recsys.ui.widgets import bound, remembered, show, table


def results(lab: Lab) -> Comparison:
    """The answer and the MAP chart. Returns the fullest comparison that is ready."""
    require_held_out(lab.experiment.split)
    estimates, failures = lab.gather(lab.estimate.result, lab.contenders)
    estimated = [contender for contender in lab.contenders if contender.name in estimates]
    finals, later_failures = lab.gather(lab.experiment.result, estimated, urgent=False)
    lab.tab.messages += [*failures, *later_failures]
    ready = finals if len(finals) == len(estimates) else estimates
    comparison = Comparison(lab.experiment.split, estimated, ready, lab.experiment.k)

    _answer(lab, comparison, is_final=len(finals) + len(failures) == len(lab.contenders))
    if len(bars := _bars(lab, estimates, finals, keep_old=not failures)):
        chart("map", charts.map_bars, bars, lab.contenders, comparison.k)
    if not ready:
        raise NotReadyError("The details follow")
    return comparison


def _answer(lab: Lab, comparison: Comparison, is_final: bool) -> None:
    sentence = "Scoring the methods…" if lab.contenders else "Choose a method in the sidebar."
    detail = "\u00a0"
    if comparison.results:
        sentence = ("" if is_final else "So far: ") + findings.verdict(comparison)
        detail = _scope(lab, comparison)
    with st.container(gap="xxsmall"):
        show("lead", sentence)
        show("note", detail)
    with st.container():
        if findings.is_exploratory(contender.method for contender in lab.contenders):
            show("notice", findings.EXPLORATORY, "caution")
        if lab.is_large:
            label = f"Score all {len(comparison.split.test.users):,} listeners (slow)"
            change = partial(setattr, lab.tab, "score_all")
            bound(st.toggle, label, key="score_all", value=lab.tab.score_all, on_change=change)


def _bars(
    lab: Lab, estimates: dict[str, Result], finals: dict[str, Result], keep_old: bool
) -> pd.DataFrame:
    """Each bar is the last figure, marked out of date; then an estimate; then the final one."""
    last, rows = lab.tab.scratch.setdefault("bars", {}), []
    for name in (contender.name for contender in lab.contenders):
        if name in estimates:
            last[name] = finals.get(name, estimates[name]).map(lab.experiment.k)
            rows.append((name, *last[name], "" if name in finals else "estimate on a sample"))
        elif name in last and keep_old:
            rows.append((name, *last[name], "out of date"))
    return pd.DataFrame(rows, columns=["method", "map", "map_low", "map_high", "remark"])


def _scope(lab: Lab, comparison: Comparison) -> str:
    split, scored = comparison.split, len(comparison.users)
    who = findings.count(scored, "listener")
    who = (
        f"a random sample of {who}"
        if scored < len(split.test.users)
        else f"all {who} with a held-out song"
    )
    caveats = [
        f"{c.label}: {text}"
        for c in comparison.contenders
        if (text := lab.need_model(c.method).caveat)
    ]
    about = "MAP rises as held-out songs, played but hidden from the methods, rank higher."
    return " ".join([about, f"Scored on {who}.", *split.notes, *caveats])


def context(comparison: Comparison) -> None:
    """What a MAP of 0.025 amounts to."""
    best, baseline = comparison.ranking()[0], findings.BASELINE
    label, figures = comparison.label(best), []
    if best != baseline and baseline in comparison.results and comparison.ap(baseline).any():
        ratio = comparison.ap(best).mean() / comparison.ap(baseline).mean()
        figures.append((f"{ratio:.1f}×", f"the MAP of popularity, for {label}"))
    for name in dict.fromkeys([best, *({baseline} & set(comparison.results))]):
        rate = comparison.results[name].hit_rate(10).mean
        figures.append(
            (f"{rate:.1%}", f"of listeners have a hit in the top 10 of {comparison.label(name)}")
        )
    unreachable = "of held-out songs are beyond any method: nobody played them in training"
    show("figures", [*figures, (f"{comparison.split.unreachable:.1%}", unreachable)])


def metrics(lab: Lab, comparison: Comparison) -> None:
    summary = lab.table(comparison, Comparison.summary)
    show(
        "heading",
        "All metrics",
        f"At depth {comparison.k} unless said otherwise. Point at a heading for its meaning. "
        "Methods run side by side here, so the command line gives fairer timings.",
    )
    table("metrics", tables.metrics(comparison, summary), summary)
    st.download_button(
        "Every listener's metrics (CSV)",
        lambda: export.to_bytes([comparison.per_user()], "csv"),
        "per-user.csv",
        icon=":material/download:",
        on_click="ignore",
    )


def depth_and_spread(lab: Lab, comparison: Comparison) -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        show("heading", "MAP against k", "Hits far down a list add little.")
        chart(
            "map-by-depth",
            charts.map_by_depth,
            lab.table(comparison, Comparison.map_by_depth),
            comparison.contenders,
        )
    with right:
        show("heading", "The spread of AP", "MAP is a mean over very unequal listeners.")
        spread = lab.table(comparison, Comparison.ap_spread)
        chart(
            "ap-spread",
            charts.grouped_bars,
            spread,
            comparison.contenders,
            "A listener's AP",
            "Share of listeners",
        )


def textbook(lab: Lab) -> None:
    show(
        "heading",
        "Textbook beside recommended settings",
        "The same methods, split and listeners, whatever the sliders say.",
    )
    lineup = [c for c in lab.contenders if c.name in METHODS and c.method.presets]
    if not lineup:
        return show("note", "None of the chosen methods has textbook settings.")
    rows = []
    for preset, title in PRESETS.items():
        variants = [replace(c, method=c.method.preset(preset)) for c in lineup]
        found, failures = lab.gather(lab.experiment.result, variants)
        lab.tab.messages += failures
        rows += [(name, title, *result.map(lab.experiment.k)) for name, result in found.items()]
    if rows:
        maps = pd.DataFrame(rows, columns=["method", "segment", "value", "low", "high"])
        chart("presets", charts.grouped_bars, maps, lineup, "", f"MAP@{lab.experiment.k}", ".4f")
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


def worked_example(lab: Lab, comparison: Comparison) -> None:
    names, k, split = comparison.ranking(), comparison.k, comparison.split
    name = remembered(
        st.selectbox,
        "Method",
        names,
        memory=lab.tab.scratch,
        key="worked",
        default=names[0],
        format_func=comparison.label,
        width=280,
    )
    result = comparison.results[name]
    if (place := segments.worked_example(result, k)) is None:
        return show("note", "No listener has a hit with this method, so every AP is 0.")
    user = result.users[place]
    ranks = result.ranks[result.starts[place] : result.starts[place + 1]]
    ranks = np.where((ranks > 0) & (ranks <= k), ranks, k + 1)
    songs, rows = split.test.plays[user].indices, []
    for hits, at in enumerate(np.argsort(ranks, kind="stable"), start=1):
        hit = (ranks[at], f"{hits} / {ranks[at]} = {hits / ranks[at]:.4f}")
        rows.append(
            (split.test.song_label(songs[at]), *(hit if ranks[at] <= k else (f"beyond {k}", "0")))
        )
    ap, divisor = comparison.ap(name)[place], min(len(songs), k)
    show(
        "heading",
        f"The AP of listener {split.test.users[user]}",
        "Each held-out song in the list earns the hits so far, over its rank.",
    )
    table(
        "worked-example",
        pd.DataFrame(rows[:100], columns=["Held-out song", "Rank", "Earns"]).astype(str),
    )
    show(
        "paragraph",
        f"Together they earn {ap * divisor:.4f}. Divided by {divisor}, "
        "the most hits possible, that is an AP of "
        f"{ap:.4f}. MAP is the mean of this over all listeners, "
        f"and {np.mean(comparison.ap(name) == 0):.0%} "
        "of them have an AP of 0.",
    )
