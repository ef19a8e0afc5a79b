"""Decides whether the figures of two saved runs measure the same thing."""

from typing import Any

from recsys.saved.runs import SavedRun
from recsys.study.options import Group
from recsys.study.study import Study

SHARED_CHARTS = 0.2
"""Data from one service shares at least this much of its most popular songs."""
UNRELATED = "the two sets of data have few of their most popular songs in common"
OPTIONS = {
    "k": "the lists were scored to different depths",
    "target": "one run recommends only new songs, and the other repeats too",
    "given": "the runs differ in how many first songs are given",
    "score_on": "one run counts only the songs that were played more than once",
    "min_seconds": "the runs differ in what counts as a play",
    **dict.fromkeys(Study.names_in(Group.FILTERS), "the data was filtered differently"),
}
"""Maps each option that changes what a figure means to the words for that."""


def obstacles(old: SavedRun, new: SavedRun) -> list[str]:
    """Returns the reasons why a change of the figures says nothing, as clauses. It may be empty."""
    if not _are_related(old, new):
        return [UNRELATED]
    found = [words for name, words in OPTIONS.items() if old.option(name) != new.option(name)]
    shares = {_share_held_out(old), _share_held_out(new)} - {None}
    if _way_of_splitting(old) != _way_of_splitting(new):
        found.append("the held-out songs were chosen in different ways")
    elif len(shares) > 1:
        found.append("different shares of the data were held out")
    return list(dict.fromkeys(found))


def _way_of_splitting(run: SavedRun) -> str:
    if run.option("test"):
        return "test file"
    if run.facts["cut"]:
        return "time"
    return "row" if run.option("split_by") == "row" else "user"


def _share_held_out(run: SavedRun) -> Any:
    """Returns the share, or None where a date or a file said what is held out."""
    return None if run.option("test") or run.option("cut") else run.option("holdout")


def _are_related(old: SavedRun, new: SavedRun) -> bool:
    """Goes by songs, as listeners come and go, and two samples of them may share nobody.

    Two services may both number their songs from 1, so a title that differs tells them apart.
    """
    if old.fingerprints["data"] == new.fingerprints["data"]:
        return True
    titles = [(old.charts[song], new.charts[song]) for song in old.charts.keys() & new.charts]
    shared = sum(one == other or not (one and other) for one, other in titles)
    return shared >= SHARED_CHARTS * min(len(old.charts), len(new.charts))
