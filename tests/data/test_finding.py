"""Songs and listeners are found by what a person would type."""

import pandas as pd
import pytest

import recsys
from recsys.data.search import by_artist
from recsys.evaluation.listener import Listener, is_known

SONGS = [
    ("The Supremes", "Baby Love"),
    ("Queen", "Innuendo (Remaster)"),
    ("Sleep Lab", "Deep REM"),
    ("R.E.M.", "Drive"),
]
"""The most popular song comes first."""


@pytest.fixture
def small():
    users = ["ab", "AB", "abc", "Cd"]
    rows = [(user, *song) for at, song in enumerate(SONGS) for user in users[at:]]
    return recsys.load(pd.DataFrame(rows, columns=["user", "artist", "title"]))


@pytest.mark.parametrize("query", ["R.E.M.", "rem"])
def test_the_artist_comes_first_then_whole_words_then_their_starts(small, query):
    found = recsys.search_songs(small, query)["artist"].tolist()
    assert found == [artist for artist, _ in reversed(SONGS)]


def test_an_artist_is_matched_by_whole_words_where_any_has_them(small):
    assert small.artists[by_artist(small, "rem")].tolist() == ["R.E.M."]
    assert small.artists[by_artist(small, "supre")].tolist() == ["The Supremes"]


def test_an_id_is_found_in_any_case_and_its_own_case_wins(small):
    meant = {typed: small.users[small.user_index(typed)] for typed in ("ab", "AB", "ABC", "cd")}
    assert meant == {"ab": "ab", "AB": "AB", "ABC": "abc", "cd": "Cd"}
    with pytest.raises(recsys.SonglabError, match="AB, ab"):
        small.user_index("Ab")
    assert small.users[small.users_starting("ab")].tolist() == ["ab", "AB", "abc"]


def test_every_call_takes_an_id_in_capitals(split, songlab, files):
    model = recsys.ItemItem().fit(split.train)
    for typed, real in (("DEMO-007", "demo-007"), (["DEMO-007"], ["demo-007"])):
        pd.testing.assert_frame_equal(model.recommend(typed), model.recommend(real))
    assert is_known(split, "DEMO-007") and Listener.of(split, "DEMO-007").id == "demo-007"
    command = ("recommend", *files, "--method", "item-item", "--user")
    assert songlab(*command, "DEMO-007") == songlab(*command, "demo-007")
