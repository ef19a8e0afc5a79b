"""The Evaluate page: how surely a method wins, and for whom."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from recsys.evaluation import segments
from recsys.evaluation.comparison import Comparison
from recsys.evaluation.measure import TOP
from recsys.present import charts, findings
from recsys.ui.lab import Lab
from recsys.ui.plot import chart
from recsys.ui.widgets import remembered, show, table
from recsys.work import Progress

EXAMPLES = 3


def _pair(lab: Lab, comparison: Comparison) -> tuple[str, str]:
    names, scratch = comparison.ranking(), lab.tab.scratch
    first = remembered(
        st.selectbox,
        "Method",
        names,
        memory=scratch,
        key="first",
        default=names[0],
        format_func=comparison.label,
    )
    others = [name for name in names if name != first] or names
    second = remembered(
        st.selectbox,
        "Against",
        others,
        memory=scratch,
        key="second",
        default=others[0],
        format_func=comparison.label,
    )
    return first, second


def head_to_head(lab: Lab, comparison: Comparison) -> tuple[str, str] | None:
    """Returns the chosen pair."""
    if len(comparison.results) < 2:
        show("note", "A head to head needs two methods.")
        return None
    with st.container(horizontal=True):
        first, second = _pair(lab, comparison)
    difference, one, other = (
        comparison.difference(first, second),
        comparison.label(first),
        comparison.label(second),
    )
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


def over_seeds(lab: Lab) -> None:
    protocol, scratch = lab.tab.protocol, lab.tab.scratch
    what = "fits (the test file stays as it is)" if lab.loaded.test else "split and the fits"
    show("heading", "Does it hold on other splits?", f"Repeats the {what} with other seeds.")
    count = remembered(
        st.segmented_control,
        "Seeds",
        [3, 5, 10],
        memory=scratch,
        key="seeds",
        default=None,
        label_visibility="collapsed",
        format_func="{} seeds".format,
    )
    if not count:
        return
    methods = tuple(contender.method.identity() for contender in lab.contenders)
    loaded, experiment, contenders, store = lab.loaded, lab.experiment, lab.contenders, lab.store
    tables = []
    for seed in ((protocol.seed + step) % 2**32 for step in range(count)):

        def maps(progress: Progress, seed: int = seed) -> pd.DataFrame:
            split = store.split(loaded, replace(protocol, seed=seed)).run()
            return (
                replace(experiment, split=split, seed=seed)
                .compare(contenders, progress)
                .maps()
                .assign(seed=seed)
            )

        key = ("seed", loaded.key, replace(protocol, seed=seed), experiment.sample, methods)
        if (found := lab.get(store.task(f"Repeating with seed {seed}", key, maps))) is None:
            break
        tables.append(found)
    if tables:
        runs = pd.concat(tables, ignore_index=True)
        wins = runs.loc[runs.groupby("seed")["map"].idxmax(), "method"].value_counts()
        label = next(c.label for c in contenders if c.name == wins.index[0])
        show(
            "paragraph",
            f"{label} has the highest MAP with {wins.iloc[0]} "
            f"of {findings.count(len(tables), 'seed')}.",
        )
        chart("seeds", charts.seeds, runs, contenders, protocol.k)


def for_whom(lab: Lab, comparison: Comparison) -> None:
    lineup, k = comparison.contenders, comparison.k
    left, right = st.columns(2, gap="medium")
    with left:
        show("heading", "By length of history", "Lines are 95% intervals.")
        chart(
            "by-history", charts.by_history, lab.table(comparison, segments.by_history), lineup, k
        )
    with right:
        show(
            "heading",
            "By popularity of the held-out song",
            "No method can find a song with no listeners.",
        )
        chart(
            "by-popularity",
            charts.by_popularity,
            lab.table(comparison, segments.by_popularity),
            lineup,
            k,
        )


def beyond_accuracy(lab: Lab, comparison: Comparison) -> None:
    lineup, summary = comparison.contenders, lab.table(comparison, Comparison.summary)
    measures = {"coverage": ("Coverage", ".1~%"), "novelty": ("Novelty, in bits", ".1~f")}
    for place, (measure, look) in zip(st.columns(2, gap="medium"), measures.items(), strict=True):
        with place:
            show("heading", f"Accuracy against {measure}", findings.GLOSSARY[measure.capitalize()])
            chart(
                measure,
                charts.trade_off,
                summary[["method", "map", measure]],
                lineup,
                measure,
                *look,
            )
    left, right = st.columns(2, gap="medium")
    with left:
        contents = lab.table(comparison, Comparison.list_contents)
        headings = {"hits": "Hits", "fill": "Fill", "known_artists": "By artists already played"}
        shown = {title: contents[name].map("{:.1%}".format) for name, title in headings.items()}
        show("heading", f"What the top {TOP}s are made of", "As shares of all their places.")
        table(
            "list-contents",
            pd.DataFrame({"Method": contents["method"].map(comparison.label), **shown}),
            contents,
        )
    if len(lineup) > 1:
        with right:
            show(
                "heading",
                "Overlap between methods",
                f"Songs in both of a listener's top {TOP}s, on average.",
            )
            chart(
                "method-overlap",
                charts.overlap,
                lab.table(comparison, Comparison.overlap),
                lineup,
                TOP,
            )


def examples(lab: Lab, comparison: Comparison, pair: tuple[str, str] | None = None) -> None:
    """Jump to listeners on Compare."""
    groups, scratch = lab.table(comparison, segments.user_groups), lab.tab.scratch
    show("heading", "See it in a listener's lists")
    with st.container(horizontal=True):
        group = remembered(
            st.selectbox,
            "Among",
            list(groups),
            memory=scratch,
            key="group",
            default=next(iter(groups)),
        )
        first, second = pair or _pair(lab, comparison)
    kinds = {"Typical": segments.typical(comparison, groups[group], EXAMPLES)}
    if first != second:
        for winner, loser in ((first, second), (second, first)):
            title = f"{comparison.label(winner)} most beats {comparison.label(loser)}"
            kinds[title] = segments.best_cases(comparison, winner, loser, groups[group], EXAMPLES)

    def open_compare(user: str) -> None:
        lab.tab.look_at(user)
        lab.tab.scratch["go_to"] = "compare"

    for kind, (place, (title, found)) in enumerate(zip(st.columns(3), kinds.items(), strict=False)):
        with place:
            show("note", title if len(found) else f"{title}: nobody in this group")
            with st.container(horizontal=True, gap="xsmall"):
                for number, user in enumerate(
                    comparison.split.test.users[comparison.users[found]], start=1
                ):
                    st.button(
                        f"Listener {number}",
                        key=f"example-{kind}-{number}",
                        on_click=open_compare,
                        args=(user,),
                    )
