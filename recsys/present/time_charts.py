"""Charts along time."""

from collections.abc import Sequence

import altair as alt
import pandas as pd

from recsys.dates import DAY, day_and_time
from recsys.evaluation.result import mean_table
from recsys.evaluation.verdict import Window
from recsys.present.charts import ACCENT, PICK, Chart, Lineup, base, colours, labelled, tips

PARTS = {"For learning": "#8a8f98", "Held out": ACCENT, "Not used": "#c9ccd2"}


def over_time(table: pd.DataFrame, has_dates: bool, cut: int | None, until: int | None) -> Chart:
    """Columns: start and end in seconds, plays, and period. With a cut, each part has a colour."""
    title, unit = f"Plays per {table['period'].iloc[0]}", 1000 if has_dates else 1 / DAY
    parts, middle = list(PARTS), (table["start"] + table["end"]) / 2
    table = table.assign(
        left=table["start"] * unit,
        right=table["end"] * unit,
        when=[day_and_time(start, has_dates) for start in table["start"]],
        part=[parts[(t >= (cut or 0)) + (until is not None and t >= until)] for t in middle],
        floor=0,
    )
    x = alt.X("left:Q", title="Days from the start")
    if has_dates:
        x = alt.X("left:T", title=None, scale=alt.Scale(type="utc"), axis=alt.Axis(grid=False))
    shown = parts[: 3 if until else 2]
    scale = alt.Scale(domain=shown, range=[PARTS[part] for part in shown])
    legend = None if cut is None else alt.Legend(title=None, orient="top")
    periods = base(table, 240).encode(x=x, x2=alt.X2(field="right"))
    bars = periods.mark_rect().encode(
        y=alt.Y("plays:Q", title=title, axis=alt.Axis(format=",d", tickCount=4, tickMinStep=1)),
        y2=alt.Y2(field="floor"),
        color=alt.Color("part:N", scale=scale, legend=legend),
    )
    # Unseen and of full height, so that a quiet day is as easy to hit as a busy one.
    columns = periods.mark_rect(opacity=0, cursor="default" if cut is None else "pointer")
    click = alt.selection_point(name=PICK, fields=["start"], toggle=False)
    return alt.layer(
        bars, columns.encode(tooltip=tips("plays", title, ",", "when")).add_params(click)
    )


def backtest_table(windows: Sequence[Window]) -> pd.DataFrame:
    return pd.concat([mean_table(w.values).assign(day=w.day) for w in windows], ignore_index=True)


def backtest(table: pd.DataFrame, lineup: Lineup, metric: str) -> Chart:
    """Columns: method, value, users, and the cut's `day`."""
    return (
        base(labelled(table, lineup), 320)
        .mark_line(point=True)
        .encode(
            x=alt.X("day:O", title="The cut", sort=None, axis=alt.Axis(labelAngle=0)),
            y=alt.Y("value:Q", title=f"{metric} until the next cut"),
            color=colours(lineup),
            tooltip=tips("value", metric, ".4f", "method", "day", "users"),
        )
    )
