import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import recsys
from tests.support import PLAYS, dataset, rows_of

pairs = st.tuples(st.sampled_from("uvwxy"), st.sampled_from("abcdefghijklm"))
tables = st.dictionaries(pairs, st.integers(1, 3), min_size=1, max_size=50).map(
    lambda plays: [(*pair, count) for pair, count in plays.items()]
)


@given(tables, st.floats(0.01, 0.99), st.integers(0, 99), st.sampled_from(["user", "row"]))
def test_a_split_is_a_partition_that_ignores_the_order_of_rows(rows, share, seed, by):
    data = dataset(rows)
    split = data.split(share, seed, by=by)
    train, test = rows_of(split.train), rows_of(split.test)
    assert sorted(train + test) == sorted(rows)
    assert rows_of(dataset(rows[::-1]).split(share, seed, by=by).test) == test
    assert split.train.songs.tolist() == sorted({song for _, song, _ in train})
    if by == "row":
        assert len(test) == min(int(share * len(rows) + 0.5), len(rows) - 1)
        return
    for user, length in zip(data.users, data.history_lengths, strict=True):
        assert sum(row[0] == user for row in test) == min(int(share * length + 0.5), length - 1)


def test_each_song_is_equally_likely_to_be_hidden():
    data = dataset([(f"u{user}", song, 1) for user in range(2000) for song in "abcde"])
    assert np.abs(data.split().test.listeners - 400).max() < 60
    assert rows_of(data.split(seed=1).test) != rows_of(data.split(seed=2).test)


def test_a_test_file_keeps_new_users_and_songs_and_drops_training_pairs():
    test = dataset([("u1", "a", 9), ("u1", "b", 1), ("u1", "new", 2), ("stranger", "a", 3)])
    split = dataset(PLAYS).split(test=test)
    assert rows_of(split.test) == [("stranger", "a", 3), ("u1", "b", 1), ("u1", "new", 2)]
    assert split.notes == ("Dropped 1 test pairs that are also in training.",)
    assert split.questions.unreachable == pytest.approx(1 / 3)
    assert "new" not in split.train.songs
    repeats = dataset(PLAYS).split(test=test, repeats_only=True)
    assert [row[2] for row in rows_of(repeats.test)] == [3, 2]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (("u1.0", "b", 1), "no listener .* 'u1.0', .* 'u1'"),
        (("b", "u1", 1), "no listener .* 'b', .* 'u1'"),
        (("u1", "b.0", 1), "no song .* 'b.0', .* 'a'"),
    ],
)
def test_a_test_file_with_nothing_in_common_is_refused_with_an_id_from_each_side(row, message):
    with pytest.raises(recsys.SonglabError, match=message):
        dataset(PLAYS).split(test=dataset([row]))


def test_a_test_file_of_mostly_strangers_gets_a_note():
    split = dataset(PLAYS).split(test=dataset([(user, "b", 1) for user in ("u1", "x", "y")]))
    assert "2 of the test file's 3 listeners have no training plays" in split.notes[0]


def test_filters_repeat_until_all_hold_and_say_what_they_removed(data):
    kept = data.filter(min_plays=2, min_songs=4, min_listeners=3)
    assert (kept.plays.data.min(), kept.history_lengths.min(), kept.listeners.min()) == (2, 4, 3)
    assert f"{data.plays.nnz - kept.plays.nnz:,} rows" in kept.notes[-1]
    with pytest.raises(recsys.SonglabError, match="remove every row"):
        data.filter(min_songs=1000)


def test_the_fingerprint_sees_every_change_but_not_the_order_of_rows():
    changed = [[*PLAYS[:-1], last] for last in [("u2", "e", 7), ("u2", "f", 6), ("u4", "e", 6)]]
    assert len({dataset(rows).fingerprint for rows in [PLAYS, *changed]}) == 4
    assert dataset(PLAYS[::-1]).fingerprint == dataset(PLAYS).fingerprint


def test_the_demo_is_seeded_and_skewed_like_the_real_data():
    data = recsys.demo()
    reach = np.sort(data.listeners)[::-1][[0, 99, 999]] / len(data.users)
    np.testing.assert_allclose(reach, [0.046, 0.0065, 0.0014], rtol=0.15)
    assert (len(data.users), np.median(data.history_lengths)) == (20_000, 11)
    assert np.mean(data.plays.data == 1) == pytest.approx(0.57, abs=0.01)
    assert len(set(zip(data.artists, data.titles, strict=True))) == len(data.songs)
    assert data.made_up and data.fingerprint == recsys.demo().fingerprint
