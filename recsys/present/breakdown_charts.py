"""Draws the charts of a breakdown. Their labels may come from a user's file."""

from textwrap import wrap

import altair as alt
import pandas as pd

from recsys.evaluation.measure import TOP
from recsys.present.charts import INK, LINE_BREAK, Chart, Lineup, base, grouped_bars, tips

LETTERS_ACROSS = 100
"""About so many letters of labels fit side by side under a chart."""
MOST_LINES = 3


def results(table: pd.DataFrame, lineup: Lineup, title: str, measure: str, format: str) -> Chart:
    """Draws a breakdown's table, with each group's size under its label."""
    table = table[table["size"] > 0]
    labels = _wrapped(table["segment"]) + table["size"].map(f"{LINE_BREAK}({{:,}})".format)
    return grouped_bars(table.assign(segment=labels), lineup, title, measure, format)


def shares(table: pd.DataFrame, lineup: Lineup, title: str) -> Chart:
    """Draws each group's share of the lists as bars, and its share of the listening as a line."""
    table = table[(table["list_share"] > 0) | (table["listening_share"] > 0)]
    table = table.assign(segment=_wrapped(table["segment"]))
    bars = table[["method", "segment"]].assign(value=table["list_share"])
    listening = base(table.drop_duplicates("segment")[["segment", "listening_share"]], 320)
    lines = listening.mark_tick(color=INK, thickness=2, width=alt.RelativeBandSize(1)).encode(
        x=alt.X("segment:N", sort=None),
        y="listening_share:Q",
        tooltip=tips("listening_share", "Share of the listening", ".1%"),
    )
    return alt.layer(grouped_bars(bars, lineup, title, f"Share of the top {TOP}s"), lines)


def _wrapped(labels: pd.Series) -> pd.Series:
    """Breaks labels into lines. Those that are cut short to the same text still differ."""
    width, shown = LETTERS_ACROSS // max(labels.nunique(), 4), dict[str, str]()
    for label in labels.unique():
        lines = wrap(label, width)
        if len(lines) > MOST_LINES:
            lines = [*lines[: MOST_LINES - 1], f"{lines[MOST_LINES - 1]}…"]
        text = LINE_BREAK.join(lines)
        while text in shown.values():
            text += " "
        shown[label] = text
    return labels.map(shown)
