"""Shows how each method does after more and more first songs."""

from recsys.engine.evaluation import Evaluation
from recsys.engine.first_songs import by_given
from recsys.present import first_songs
from recsys.ui.page import Page
from recsys.ui.plot import chart
from recsys.ui.widgets import show


def how_many(page: Page, evaluation: Evaluation) -> None:
    scoring = evaluation.scoring
    found = page.need(by_given(scoring, evaluation.contenders))
    show("heading", first_songs.from_how_many(found), first_songs.scope(found, scoring.split))
    chart("by-given", first_songs.by_given, found.table, found.lineup, scoring.title)
