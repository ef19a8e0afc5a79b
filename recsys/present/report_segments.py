"""Lays out the report's section "Better for whom"."""

from typing import Any

from recsys.engine.report import ReportContent
from recsys.evaluation.criteria import ArtistSize
from recsys.present import breakdown_charts, breakdowns
from recsys.present.charts import picture


def section(content: ReportContent) -> dict[str, Any]:
    return {"about": breakdowns.INTERVALS, "figures": _figures(content)}


def _figures(content: ReportContent) -> list[dict[str, Any]]:
    """Returns a figure per breakdown. The chosen ones come first, and have a table too."""
    evaluation, verdict = content.evaluation, content.verdict
    lineup, found = evaluation.contenders, []
    for criterion in evaluation.all_criteria():
        breakdown, is_chosen = evaluation.breakdown(criterion), criterion in evaluation.criteria
        if len(breakdown.segments) < 2 and not is_chosen:
            continue
        title, format, _ = breakdowns.measure(breakdown)
        across = breakdowns.axis_title(breakdown)
        chart = breakdown_charts.results(breakdown.table, lineup, across, title, format)
        found.append(
            picture(chart, breakdowns.summary(breakdown, verdict))
            | {"title": f"By {criterion.title}", "terms": criterion.about}
            | {"table": breakdowns.side_by_side(breakdown, verdict) if is_chosen else None}
        )
        if criterion == ArtistSize():
            chart = breakdown_charts.shares(breakdown.table, lineup, f"By {criterion.title}")
            found.append(
                picture(chart, breakdowns.exposure(breakdown.table, verdict))
                | {"title": breakdowns.SHARES, "terms": breakdowns.ABOUT_SHARES, "table": None}
            )
    return found
