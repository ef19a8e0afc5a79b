"""Draws the plays over time. It is apart from `cut.py` because Altair is slow to load."""

from functools import partial

from recsys.engine.loading import profiling
from recsys.present import time_charts
from recsys.ui.cut import move, slider
from recsys.ui.page import Page
from recsys.ui.plot import chart
from recsys.ui.widgets import show


def draw(page: Page) -> None:
    periods, split = page.need(profiling(page.run.data)).over_time, page.run.split
    if periods is None:
        return
    look = (page.run.data.has_dates, split.cut, split.rule.until)
    plot = partial(chart, "plays-over-time", time_charts.over_time, periods, *look)
    if split.cut is None:
        show("heading", "Plays over time")
        plot()
        return
    show("heading", "Plays over time", aside="Click the chart to move the cut.")
    plot(on_pick=lambda point: move(page, int(point["start"])))
    slider(page, "cut")
