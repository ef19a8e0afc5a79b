"""Lists made elsewhere: scores for ranks, credit for unplayed songs, and lists per cut."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import recsys
from recsys.dates import iso_time
from recsys.evaluation.listener import Listener
from recsys.present.listener import column
from tests.support import PLAYS, dataset, rows_of, triplets

TEST = [("u1", "new", 1), ("u1", "b", 1), ("u2", "newer", 2), ("stranger", "new", 1)]
NAMES = "song,artist,title,genre\na,Band,A,Rock\nb,Band,B,Rock\nnew,Band,New,Jazz\n"
LISTS = "user,rank,song\nu1,1,nowhere\nu1,2,new\nu1,3,b\nu2,1,a\n"


def frame(rows, *columns):
    return pd.DataFrame(rows, columns=columns)


def perfect(split):
    return frame(rows_of(split.test), "user", "song", "score")


def listed(lists, user="u3"):
    table = lists.fit(dataset(PLAYS)).recommend(user)
    return table[table["source"] == "model"]["song"].tolist()


@pytest.fixture
def small(write):
    names = write("names.csv", NAMES)
    train, test = (recsys.load(write("plays.txt", triplets(own)), names) for own in (PLAYS, TEST))
    return train.split(test=test)


@pytest.fixture
def mine(write):
    return recsys.read_lists(write("mine.csv", LISTS))


@pytest.fixture
def arguments(write):
    plays, test = write("train.txt", triplets(PLAYS)), write("test.txt", triplets(TEST))
    names, lists = write("names.csv", NAMES), write("mine.csv", LISTS)
    return [plays, "--test", test, "--songs", names, "--lists", lists, "--method=popularity"]


def test_a_higher_score_is_better_and_ties_keep_the_files_order(write):
    text = "user,song,score\nu3,e,-1.5\nu1,b,3\nu3,d,2e-3\nu3,c,-1.5\n"
    assert listed(recsys.read_lists(write("mine.csv", text))) == ["d", "e", "c"]
    close = frame([("u3", "c", 1.0), ("u3", "d", 1 + 1e-12)], "user", "song", "prediction")
    assert listed(recsys.read_lists(close)) == ["d", "c"]


def test_a_rank_wins_unless_a_score_is_named():
    both = frame([("u3", "c", 1, 0.1), ("u3", "d", 2, 0.9)], "user", "song", "rank", "score")
    assert listed(recsys.read_lists(both)) == ["c", "d"]
    assert listed(recsys.read_lists(both, columns={"score": "score"})) == ["d", "c"]
    assert listed(recsys.read_lists(both, columns={"rank": "none"})) == ["d", "c"]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("user,song,score,prediction\nu3,c,1,2\nu3,d,2,1\n", "could be score or prediction"),
        ("user,song,merit\nu3,c,1\nu3,d,2\n", "which column is the rank"),
        ("u3,c,1\nu3,d,2\n", "which column is the rank"),
    ],
)
def test_an_unclear_score_is_asked_about(write, text, problem):
    with pytest.raises(recsys.SonglabError, match=problem):
        recsys.read_lists(write("mine.csv", text))
    assert listed(recsys.read_lists(write("mine.csv", text), columns={"score": 3})) == ["d", "c"]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("1,20,0.5\n1,30,0.25\n", "which column is the score"),
        ("user,song,score\nu3,c,1\nu3,d,high\n", "line 3: the score 'high' is not a number"),
        ("user,song,score\nu3,c,1\nu3,d,\n", "line 3: the score is missing"),
        ("user,song,rank,cut\nu3,c,1,2024-03-01\nu3,d,2,soon\n", "line 3: the cut must be a date"),
        ("user,song,rank,cut\nu3,c,1,2024-03-01\nu3,d,2,\n", "line 3 has no cut"),
    ],
)
def test_faulty_lists_are_refused(write, text, problem):
    with pytest.raises(recsys.SonglabError, match=problem):
        recsys.read_lists(write("mine.csv", text))


@pytest.mark.parametrize("target", ["new", "all"])
def test_perfect_lists_score_one(log, small, target):
    for split in (small, replace(log, skips=None).split(0.5, target=target)):
        assert split.questions.unreachable > 0
        row = recsys.evaluate(split, recsys.read_lists(perfect(split))).summary().iloc[0]
        assert row[["map", "ndcg", "recall", "hit_rate", "mrr"]].tolist() == [1.0] * 5


def test_an_unknown_song_takes_its_place_and_every_view_agrees(small, mine):
    evaluation = recsys.evaluate(small, [mine, recsys.Popularity()])
    assert evaluation.ap("mine").tolist() == pytest.approx([0, (1 / 2 + 2 / 3) / 2, 0])
    own = evaluation.lists("u1").query("method == 'mine'")
    assert own[["song", "title", "source", "hit"]].to_numpy().tolist() == [
        ["nowhere", "", "model", False],
        ["new", "New", "model", True],
        ["b", "B", "model", True],
        ["e", "", "fill", False],
    ]
    held_out = evaluation.held_out("u1").set_index("song")
    assert held_out["mine"].to_dict() == {"b": 3, "new": 2}
    assert pd.isna(held_out["popularity"]["new"])
    served = Listener.of(small, "u1").served_by(evaluation.model("mine"), 20, 500)
    shown = column(evaluation.contender("mine"), served)
    assert (shown.hits, shown.songs[1].genre) == (2, "Jazz")
    found = evaluation.by_popularity().query("segment == '0 listeners'")
    assert found["value"].tolist() == pytest.approx([1 / 3, 0])
    found = evaluation.by_novelty().query("segment == 'New songs by known artists'")
    assert found["value"].tolist() == [1, 0.5]
    assert evaluation.list_contents()["hits"][0] == 2 / (5 + 4 + 2)
    assert evaluation.summary()["coverage"].tolist() == [1, 1]
    assert np.isfinite(evaluation.summary()["novelty"]).all()
    assert (evaluation.checks("mine").left_out, evaluation.checks("mine").newcomers) == (2, 1)
    assert "2 songs that nobody played in training" in evaluation.caveats()["mine"]
    assert evaluation.model("popularity").data is small.train


@pytest.mark.parametrize(
    ("rules", "songs"),
    [
        ({"per_artist": 1}, ["nowhere", "new", "e"]),
        ({"without": ["nowhere"]}, ["new", "b", "e"]),
        ({"without_genres": ["jazz"]}, ["nowhere", "b", "e"]),
        ({"artists": "new"}, ["nowhere", "e"]),
        ({"artists": "known"}, ["new", "b"]),
        ({"mainstream": -2}, ["nowhere", "new", "b", "e"]),
    ],
)
def test_rules_apply_to_unplayed_songs_which_are_never_fill(small, mine, rules, songs):
    evaluation = recsys.evaluate(small, mine, rules=recsys.Rules(**rules))
    assert evaluation.lists("u1")["song"].tolist() == songs
    hits = [1 / rank for rank, song in enumerate(songs, start=1) if song in ("new", "b")]
    assert evaluation.per_user()["mrr"][1] == max(hits, default=0)
    assert not {"new", "nowhere"} & set(evaluation.lists("u2")["song"])


def test_a_block_list_reaches_songs_that_only_the_test_file_has(songlab, arguments, write):
    def mrr(*flags):
        return songlab("evaluate", *arguments, *flags, "--format=json").json[1]["mrr"]

    assert mrr("--without", write("ids.csv", "song\nnowhere\n")) == pytest.approx(1 / 3)
    assert mrr("--without", write("band.csv", "artist\nBand\n")) == 0


def test_the_report_and_a_saved_run_name_unplayed_songs(songlab, arguments):
    page = songlab("report", *arguments, "--user=u1")
    assert "nowhere" in page.out, page.err
    assert songlab("evaluate", *arguments, "--save=April").code == 0
    tops = (
        recsys.load_run("April")
        .listeners.to_pandas()
        .query("method == 'mine' and user == 'u1'")["top"]
    )
    assert list(tops.item()) == ["nowhere", "new", "b", "e"]


def test_overlap_tells_unplayed_songs_apart(small):
    def lists(*songs):
        return recsys.read_lists(frame([("u1", s, 1) for s in songs], "user", "song", "score"))

    methods = {"one": lists("b", "x", "z"), "two": lists("b", "y", "z"), "none": lists("b")}
    shared = recsys.evaluate(small, methods).overlap()["shared"]
    assert (shared - shared.min()).tolist() == pytest.approx([1 / 3, 0, 0])


@pytest.mark.parametrize(("song", "songs"), [("9", [9, 2]), ("009", ["009", "2"])])
def test_ids_stay_numbers_where_they_can(song, songs):
    data = dataset([(1, 1, 1), (2, 2, 1)])
    lists = recsys.read_lists(frame([(1, song, 2), (1, "2", 1)], "user", "song", "score"))
    assert lists.fit(data).recommend(1)["song"].tolist() == songs


@pytest.fixture(scope="module")
def per_cut(log):
    """Perfect lists for each of three windows, and the split that they divide."""
    split = replace(log, skips=None).split()
    windows = [split.whole.split_by(rule) for rule in split.windows(3)]
    return split, pd.concat(perfect(own).assign(cut=iso_time(own.cut)) for own in windows)


def test_each_window_and_the_main_split_use_the_rows_of_their_cut(per_cut):
    split, table = per_cut
    lists = recsys.read_lists(table.assign(cut=pd.to_datetime(table["cut"])), "mine", split)
    assert repr(lists) == "<Lists 'mine' for 3 cuts>"
    assert recsys.backtest(split, lists, windows=3)["map"].tolist() == [1, 1, 1]
    first = recsys.read_lists(table[table["cut"] == iso_time(split.cut)].drop(columns="cut"))
    evaluation = recsys.evaluate(split, {"all": lists, "first": first})
    assert evaluation.ap("all").tolist() == evaluation.ap("first").tolist()
    assert [list(window.values) for window in evaluation.backtest(3)] == [["all"]] * 3


def test_a_missing_cut_is_named_before_any_fit(per_cut):
    class Slow(recsys.Popularity):
        def learn(self, data, seed, progress):
            pytest.fail("The lists should have been refused by now.")

    split, table = per_cut
    methods, there = [Slow(), recsys.read_lists(table)], ".*".join(table["cut"].unique())
    wanted = iso_time(split.windows(2)[1].cut)
    with pytest.raises(recsys.SonglabError, match=f"no rows for the cut {wanted}.*{there}"):
        recsys.backtest(split, methods, windows=2)
    with pytest.raises(recsys.SonglabError, match="no rows for the cut 2025-03-01T00:00:00Z"):
        recsys.evaluate(split.whole.split(cut="2025-03-01"), methods)
    with pytest.raises(recsys.SonglabError, match="only on a split by time"):
        recsys.evaluate(split.whole.split(by="user"), methods)


def test_lists_per_cut_are_tied_to_the_training_data_at_each_cut(per_cut):
    split, table = per_cut
    lists, cut = recsys.read_lists(table, "mine", split), table["cut"].iloc[-1]
    assert recsys.evaluate(split.whole.split(cut=cut), lists).ap("mine").min() == 1
    with pytest.raises(recsys.SonglabError, match="given for another split"):
        recsys.evaluate(split.whole.filter(min_listeners=5).split(cut=cut), lists)
