"""Every interface says whom the score checks leave out."""

from tests.support import PLAYS, triplets
from tests.visit import Visit

LEFT_OUT = "no history to score from: 2 listeners."


def test_newcomers_are_counted_on_the_page_in_the_report_and_by_the_command(songlab, write):
    plays = write("data/plays.txt", triplets(PLAYS))
    test = write("data/test.txt", triplets([("u3", "c", 1), ("new", "a", 1), ("newer", "a", 1)]))
    flags = [plays, "--test", test, "--method=popularity"]
    assert LEFT_OUT in songlab("check", *flags).err
    assert LEFT_OUT in songlab("report", *flags, "--section=scores").out
    link = {"v": "3", "data": "folder", "plays": "plays.txt", "test": "test.txt"}
    assert LEFT_OUT in Visit("scores", **link, methods="popularity").text
