"""Lists made elsewhere on the pages, run without a browser."""

import pandas as pd

import recsys
from recsys.dates import iso_time
from recsys.engine import launch
from recsys.formats.export import timed
from recsys.ui.state import CompareState
from tests.support import rows_of
from tests.visit import Visit


def test_lists_per_cut_with_unplayed_songs_are_shown_on_a_log(log, tmp_path):
    plays, lists, split = tmp_path / "log.csv", tmp_path / "mine.csv", log.split()
    with plays.open("wb") as stream:
        timed.write_log(log, stream)
    user = split.test.users[0]
    rows = [
        (*row, iso_time(rule.cut))
        for rule in split.windows(3)
        for row in [*rows_of(log.split_by(rule).test), (user, "nowhere", 10**6)]
    ]
    pd.DataFrame(rows, columns=["user", "song", "score", "cut"]).to_csv(lists, index=False)
    study = recsys.Study(plays=plays, lists=[lists], methods=["popularity"], windows=3)
    launch.configure(launch.Launch(study))
    visit = Visit("compare", user=user)
    assert visit.tab.state(CompareState).seen["mine"].column.songs[0].id == "nowhere"
    assert "How far the lists overlap" in visit.text
    assert "Overlap between methods" in Visit("evaluate").view("beyond").text
    visit = Visit("data")
    assert "the .csv files keep any times and skips" in visit.text
    visit.tab.change({"windows": 2})
    assert "In the comparison: mine.csv" in visit.settle().text
    visit.tab.change({"min_listeners": 3})
    assert "Made for another split: mine.csv" in visit.settle().text
