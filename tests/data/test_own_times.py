"""A personal export keeps its own times."""

import pytest

import recsys
from recsys.data.history import match
from recsys.evaluation.listener import Listener
from recsys.present.listener import played
from tests.logs import plays_at

ROWS = [("u", "a", 0), ("u", "a", 10), ("v", "b", 20), ("v", "c", 100)]


def scores(history, user=None):
    model = recsys.Favourites(half_life=10).fit(recsys.load(plays_at(*ROWS)).for_target("all"))
    top = model.recommend(user, history=history).query("source == 'model'")
    return dict(zip(top["song"], top["score"], strict=True))


def export(*plays):
    return recsys.load(plays_at(*(("me", song, day) for song, day in plays)))


def test_plays_within_the_data_fade_from_its_end():
    assert scores(export(("a", 80), ("b", 90))) == pytest.approx({"a": 0.25, "b": 0.5})


def test_later_plays_fade_from_the_last_one_even_of_an_unknown_song():
    with pytest.warns(UserWarning, match="Skipped 1 song"):
        found = scores(export(("a", 480), ("b", 490), ("b", 480), ("other", 500)))
    assert found == pytest.approx({"a": 0.25, "b": 0.75})


def test_a_further_play_leaves_the_earlier_ones_their_times():
    assert scores({"a": 3}, "u")["a"] == pytest.approx(1 + 2**-9 + 2**-10)


def test_only_known_dates_are_shown(log):
    split = log.split()
    first, second = split.train.songs[:2]
    own = export((first, 0), (first, 1))
    times = match(split.train, own).times
    assert times == match(split.train, own).times
    listener = Listener.of(split, "", {first: 2, second: 1}, times)
    added, dated = (song.remark for song in played(listener, 5))
    assert added == "1 play" and "2024" in dated and dated.endswith("2 plays")


def test_the_command_uses_the_times_too(write, songlab):
    data = write("log.csv", plays_at(*ROWS).to_csv(index=False))
    own = write("me.csv", plays_at(("me", "a", 480), ("me", "b", 500)).to_csv(index=False))
    flags = ("--method", "favourites", "--target", "all", "--set", "favourites.half_life=10")
    assert "0.25" in songlab("recommend", data, *flags, "--history", own, "--format", "csv")[1]
