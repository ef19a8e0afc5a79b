"""Result tables to Altair charts. Tables come in small, already aggregated."""

import base64
import re
from collections.abc import Sequence
from typing import Any

import altair as alt
import pandas as pd

from recsys.evaluation.contenders import Contender
from recsys.formats.export import records
from recsys.methods.method import PRESETS

Chart = alt.Chart | alt.LayerChart | alt.FacetChart
Lineup = Sequence[Contender]

INK = "currentColor"
"""Follows the page's text colour, light or dark."""
PICK = "pick"
"""The selection that a click on a chart makes."""
LINE_BREAK = "\n"
"""Starts a new line in the label of a group of bars."""
NEUTRAL, ACCENT = "#8a8f98", "#5b63d3"
LONGEST_LABEL = 260
LETTER_WIDTH, ENTRY_MARGIN = 7, 30
"""A legend's entry takes about so many pixels per letter, and so many for its symbol and gap."""
REPORT_HEIGHT = 0.75
"""A chart in the report has this share of its height, so that it need not be shrunk to print."""


def base(table: pd.DataFrame, height: int) -> alt.Chart:
    return alt.Chart({"values": records(table)}, height=height)


def labelled(table: pd.DataFrame, lineup: Lineup) -> pd.DataFrame:
    labels = {contender.name: contender.label for contender in lineup}
    return table.assign(**{c: table[c].map(labels) for c in ("method", "other") if c in table})


def legend(labels: Sequence[str]) -> alt.Legend:
    """Returns a legend with as many columns as fit the width at which the chart is drawn."""
    widths = [min(LETTER_WIDTH * len(label), LONGEST_LABEL) + ENTRY_MARGIN for label in labels]
    fitting = "1"
    for columns in range(2, len(labels) + 1):
        needed = sum(max(widths[column::columns]) for column in range(columns))
        fitting = f"width >= {needed} ? {columns} : {fitting}"
    return alt.Legend(
        title=None,
        orient="top",
        labelLimit=LONGEST_LABEL,
        symbolOpacity=1,
        symbolSize=100,
        rowPadding=2,
        columns=alt.ExprRef(fitting),
    )


def colours(lineup: Lineup, has_legend: bool = True) -> alt.Color:
    labels = [contender.label for contender in lineup]
    scale = alt.Scale(domain=labels, range=[contender.colour for contender in lineup])
    return alt.Color("method:N", scale=scale, legend=legend(labels) if has_legend else None)


def _method_axis(labels: Sequence[str]) -> alt.Y:
    axis = alt.Axis(title=None, labelLimit=240, ticks=False, domain=False, labelPadding=8)
    return alt.Y("method:N", scale=alt.Scale(domain=list(labels)), axis=axis)


def tips(value: str, title: str, format: str, *more: str) -> list[alt.Tooltip]:
    names = [alt.Tooltip(f"{name}:N", title=name.capitalize()) for name in more]
    return [*names, alt.Tooltip(f"{value}:Q", title=title, format=format)]


def interval_bars(table: pd.DataFrame, lineup: Lineup, title: str, format: str = ".4f") -> Chart:
    """Columns: method, value, low, high, and optionally a `remark` on provisional values."""
    table = labelled(table, lineup).sort_values("value", ascending=False)
    remarks = table["remark"] if "remark" in table else [""] * len(table)
    table = table.assign(
        text=[f"{v:{format}}  {r}".strip() for v, r in zip(table["value"], remarks, strict=True)],
        strength=[0.4 if remark else 1 for remark in remarks],
    )
    room = 1.45 if any(remarks) else 1.15
    x = alt.X(
        "value:Q", title=title, axis=alt.Axis(tickCount=6, format=format[:1] + "3~" + format[-1])
    )
    x = x.scale(domain=[0, max(table["high"].max(), 1e-3) * room], nice=False)
    layer = base(table, 42 * len(table) + 76).encode(y=_method_axis(table["method"]))
    return alt.layer(
        layer.mark_bar(cornerRadiusEnd=3, height=22).encode(
            x=x,
            color=colours(lineup, has_legend=False),
            opacity=alt.Opacity("strength:Q", scale=None),
            tooltip=tips("value", title, format, "method"),
        ),
        layer.mark_rule(color=INK, strokeWidth=1.5).encode(x="low:Q", x2="high:Q"),
        layer.mark_text(color=INK, align="left", dx=7).encode(x="high:Q", text="text:N"),
    )


def metric_bars(means: pd.DataFrame, lineup: Lineup, metric: str) -> Chart:
    """`metric` is the axis's title, such as "MAP@500", here and in the charts below."""
    return interval_bars(means, lineup, f"{metric}, with its 95% interval")


def map_by_depth(table: pd.DataFrame, lineup: Lineup) -> Chart:
    axis = alt.Axis(values=sorted(set(table["k"].tolist())), grid=False, format="d")
    return (
        base(labelled(table, lineup), 320)
        .mark_line(point=True)
        .encode(
            x=alt.X(
                "k:Q", title="Depth scored (k)", scale=alt.Scale(type="log", nice=False), axis=axis
            ),
            y=alt.Y("map:Q", title="MAP"),
            color=colours(lineup),
            tooltip=tips("map", "MAP", ".4f", "method", "k"),
        )
    )


def grouped_bars(
    table: pd.DataFrame, lineup: Lineup, across: str, up: str, format: str = ".1%"
) -> Chart:
    """Columns: method, segment, value, and optionally low and high. The titles name the axes."""
    lines = f"split(datum.label, {LINE_BREAK!r})"
    axis = alt.Axis(labelAngle=0, labelLimit=200, labelOverlap=False, labelExpr=lines)
    layer = base(labelled(table, lineup), 320).encode(
        x=alt.X("segment:N", title=across or None, sort=None, axis=axis),
        xOffset=alt.XOffset(
            "method:N", scale=alt.Scale(domain=[c.label for c in lineup], paddingInner=0.12)
        ),
    )
    # Under Streamlit's narrower width, Vega-Lite would move each bar away from its line.
    bars = layer.mark_bar(cornerRadiusEnd=2, width=alt.RelativeBandSize(1)).encode(
        y=alt.Y("value:Q", title=up, axis=alt.Axis(format=".3~" + format[-1], tickCount=5)),
        color=colours(lineup),
        tooltip=tips("value", up, format, "method"),
    )
    if "low" not in table:
        return bars
    return alt.layer(bars, layer.mark_rule(color=INK).encode(y="low:Q", y2="high:Q"))


def presets(means: pd.DataFrame, lineup: Lineup, metric: str) -> Chart:
    table = means.assign(segment=means["preset"].map(PRESETS))
    return grouped_bars(table, lineup, "", metric, ".4f")


def trade_off(
    table: pd.DataFrame, lineup: Lineup, metric: str, measure: str, title: str, format: str
) -> Chart:
    return (
        base(labelled(table, lineup), 300)
        .mark_circle(size=220, opacity=0.85)
        .encode(
            x=alt.X(f"{measure}:Q", title=title, axis=alt.Axis(format=format, tickCount=5)),
            y=alt.Y("value:Q", title=metric, axis=alt.Axis(tickCount=5)),
            color=colours(lineup),
            tooltip=[*tips("value", metric, ".4f", "method"), *tips(measure, title, format)],
        )
    )


def tightening(table: pd.DataFrame, lineup: Lineup, measure: str, title: str, metric: str) -> Chart:
    """Columns: method, value, the measure, and the step's `setting`, `rule` and `is_set`."""
    layer = base(labelled(table, lineup), 340).encode(
        x=alt.X(
            f"{measure}:Q", title=title, scale=alt.Scale(zero=False), axis=alt.Axis(tickCount=6)
        ),
        y=alt.Y("value:Q", title=metric, axis=alt.Axis(tickCount=5)),
        color=colours(lineup),
    )
    points = layer.mark_circle(opacity=1, cursor="pointer").encode(
        size=alt.condition("datum.is_set", alt.value(260), alt.value(90)),
        tooltip=[*tips("value", metric, ".4f", "method", "rule"), *tips(measure, title, ".3~r")],
    )
    click = alt.selection_point(name=PICK, fields=["setting"], toggle=False)
    return alt.layer(layer.mark_line().encode(order="order:Q"), points.add_params(click))


def overlap(table: pd.DataFrame, lineup: Lineup, length: int) -> Chart:
    labels = [contender.label for contender in lineup]
    axis = alt.Axis(
        title=None,
        labelAngle=0 if len(labels) < 6 else -40,
        labelOverlap=False,
        ticks=False,
        domain=False,
    )
    layer = base(labelled(table, lineup), 44 * len(labels) + 10).encode(
        y=_method_axis(labels[:-1]),
        x=alt.X("other:N", scale=alt.Scale(domain=labels[1:]), axis=axis),
    )
    shade = alt.Opacity(
        "shared:Q", scale=alt.Scale(domain=[0, length], range=[0.06, 0.75]), legend=None
    )
    return alt.layer(
        layer.mark_rect(color=ACCENT, cornerRadius=4).encode(opacity=shade),
        layer.mark_text(color=INK).encode(text=alt.Text("shared:Q", format=".1~f")),
    ).configure_scale(bandPaddingInner=0.08)


def seeds(table: pd.DataFrame, lineup: Lineup, metric: str) -> Chart:
    return (
        base(labelled(table, lineup), 40 * len(lineup) + 60)
        .mark_circle(size=110, opacity=0.7)
        .encode(
            x=alt.X("value:Q", title=f"{metric}, one dot per seed", axis=alt.Axis(tickCount=6)),
            y=_method_axis([contender.label for contender in lineup]),
            color=colours(lineup, has_legend=False),
            tooltip=tips("value", metric, ".4f", "method", "seed"),
        )
    )


def score_histogram(table: pd.DataFrame, log: bool, colour: str) -> Chart:
    scale = alt.Scale(type="log" if log else "linear", nice=False, zero=False)
    axis = alt.Axis(format="~g", tickCount=4, grid=False, labelOverlap="greedy", labelSeparation=8)
    kinds = alt.Scale(domain=["Held-out", "Random"], range=[colour, INK])
    # A step line holds each bin's share up to the next point, so the last bin needs its end too.
    ends = table.groupby("songs").tail(1)
    steps = pd.concat([table, ends.assign(**{"from": ends["to"]})])
    look: dict[str, Any] = {
        "x": alt.X("from:Q", title="Score (log scale)" if log else "Score", scale=scale, axis=axis),
        "y": alt.Y("share:Q", title="Share of songs", axis=alt.Axis(format=".1~%", tickCount=4)),
        "color": alt.Color("songs:N", scale=kinds, legend=legend(["Held-out", "Random"])),
    }
    held, random = (base(steps[steps["songs"] == kind], 290) for kind in ("Held-out", "Random"))
    return alt.layer(
        held.mark_area(interpolate="step-after", opacity=0.8).encode(**look),
        random.mark_line(interpolate="step-after", strokeWidth=1.5).encode(**look),
    )


def convergence(table: pd.DataFrame, measure: str, colour: str) -> Chart:
    y = alt.Y("value:Q", title=measure, axis=alt.Axis(format="~s"))
    return (
        base(table, 260)
        .mark_line(color=colour, point=alt.OverlayMarkDef(color=colour))
        .encode(
            x=alt.X("sweep:Q", title="Sweep", axis=alt.Axis(tickMinStep=1, tickCount=8)),
            y=y.scale(zero=False),
            tooltip=tips("value", measure, ",.6~r", "sweep"),
        )
    )


def sweep(table: pd.DataFrame, title: str, metric: str, colour: str) -> Chart:
    """Columns: setting (as text), value, low, high, mark."""
    axis = alt.Axis(labelAngle=0, labelLimit=200)
    layer = base(table, 300).encode(x=alt.X("setting:N", title=title, sort=None, axis=axis))
    y = alt.Y("value:Q", title=f"Validation {metric}", scale=alt.Scale(zero=False))
    return alt.layer(
        layer.mark_line(color=colour, point=alt.OverlayMarkDef(color=colour, size=60)).encode(
            y=y, tooltip=tips("value", metric, ".4f", "setting")
        ),
        layer.mark_rule(color=colour, opacity=0.5).encode(y="low:Q", y2="high:Q"),
        layer.mark_text(color=INK, dy=-10, fontWeight="bold").encode(y="high:Q", text="mark:N"),
    )


def search_progress(table: pd.DataFrame, metric: str, colour: str) -> Chart:
    """Columns: trial, value, best, is_complete."""
    x = alt.X("trial:Q", title="Trial", axis=alt.Axis(tickMinStep=1, tickCount=8, format="d"))
    layer = base(table, 280).encode(x=x)
    y = alt.Y("value:Q", title=f"Validation {metric}", scale=alt.Scale(zero=False))
    paleness = alt.condition("datum.is_complete", alt.value(1), alt.value(0.3))
    return alt.layer(
        layer.mark_circle(color=NEUTRAL).encode(
            y=y, opacity=paleness, tooltip=tips("value", metric, ".4f", "trial")
        ),
        layer.mark_line(color=colour, interpolate="step-after").encode(y="best:Q"),
    )


def counts(table: pd.DataFrame, across: str, up: str) -> Chart:
    """Columns: range, count."""
    axis = alt.Axis(labelAngle=-45, labelOverlap=False)
    return (
        base(table, 270)
        .mark_bar(color=ACCENT, cornerRadiusEnd=2)
        .encode(
            x=alt.X("range:N", title=across, sort=None, axis=axis),
            y=alt.Y("count:Q", title=up, axis=alt.Axis(format=",d", tickCount=4, tickMinStep=1)),
            tooltip=tips("count", up, ",", "range"),
        )
    )


def long_tail(table: pd.DataFrame) -> Chart:
    def axis(field: str) -> dict[str, Any]:
        decades = [10**power for power in range(len(str(table[field].max())))]
        return {
            "scale": alt.Scale(type="log", nice=False),
            "axis": alt.Axis(values=decades, format="~s"),
        }

    return (
        base(table, 270)
        .mark_line(color=ACCENT, point=len(table) < 10)
        .encode(
            x=alt.X("rank:Q", title="Place in the charts", **axis("rank")),
            y=alt.Y("listeners:Q", title="Listeners", **axis("listeners")),
        )
    )


def spec(chart: Chart) -> dict[str, Any]:
    return chart.to_dict(validate=False)


def image(chart: dict[str, Any], format: str, width: int = 720) -> bytes:
    """A chart's spec as SVG or PNG, drawn offline on white."""
    import vl_convert

    look = {
        "font": "Helvetica, Arial, sans-serif",
        "view": {"stroke": None},
        "axis": {
            "labelFontSize": 12,
            "titleFontSize": 12,
            "titleFontWeight": 400,
            "gridColor": "#e8e9ee",
        },
        "legend": {"labelFontSize": 12},
        "text": {"fontSize": 12},
        "scale": chart.get("config", {}).get("scale", {}),
    }
    sized = chart | {
        "width": width,
        "autosize": {"type": "fit", "contains": "padding"},
        "config": look,
    }
    if format == "png":
        return bytes(vl_convert.vegalite_to_png(sized, scale=2, allowed_base_urls=[]))
    svg = str(vl_convert.vegalite_to_svg(sized, allowed_base_urls=[]))
    # Vega numbers clip paths across charts. Renumbered, the same chart is always the same file.
    ids = re.findall(r'<clipPath id="(clip\d+)"', svg)
    return re.sub(
        r'(?<=[#"])clip\d+(?=[)"])', lambda m: f"c{ids.index(m[0])}" if m[0] in ids else m[0], svg
    ).encode()


def picture(chart: Chart, about: str, width: int = 820) -> dict[str, str]:
    """Draws a chart for the report. As an image, an SVG can neither run nor fetch anything."""
    drawn = spec(chart)
    drawn["height"] = round(REPORT_HEIGHT * drawn["height"])
    svg = base64.b64encode(image(drawn, "svg", width)).decode()
    return {"uri": f"data:image/svg+xml;base64,{svg}", "about": about}
