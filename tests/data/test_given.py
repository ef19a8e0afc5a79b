"""First songs given: the split against a plain reference, playlists, and what builds on them."""

import io

import numpy as np
import pandas as pd
import pytest

import recsys
from recsys.data.search import best_known
from recsys.engine.first_songs import ByGiven
from recsys.evaluation.contenders import line_up
from recsys.methods.registry import BUILT_IN
from recsys.present.first_songs import from_how_many


@pytest.fixture(scope="module")
def rows():
    """Shuffled rows of playlists in four styles, with repeats, short lists and rare songs."""
    rng, found = np.random.default_rng(0), []
    for playlist in range(150):
        songs = [f"s{playlist % 4}-{rng.integers(30)}" for _ in range(rng.integers(2, 25))]
        songs[rng.integers(len(songs))] = f"rare{playlist}"
        found += [(f"p{playlist}", 2 * place, song) for place, song in enumerate(songs)]
    table = pd.DataFrame(found, columns=["playlist_id", "pos", "track_id"])
    return table.sample(frac=1, random_state=0)


def songs_by_user(data):
    return {user: set(data.history(user)["song"]) for user in data.users}


def shown_by_user(split):
    plays = split.questions.histories(np.arange(len(split.test.users))).plays
    return {
        user: set(split.train.songs[plays[row].indices])
        for row, user in enumerate(split.test.users)
    }


def assert_like_reference(split, rows, user, order, song, given):
    in_order = rows.sort_values(order).groupby(user)[song].unique()
    held = in_order[~in_order.index.isin(split.train.users)]
    asked = held[held.map(len) > given]
    assert len(asked)
    assert songs_by_user(split.test) == {who: set(own[given:]) for who, own in asked.items()}
    known = set(split.train.songs)
    assert shown_by_user(split) == {who: set(own[:given]) & known for who, own in asked.items()}


@pytest.mark.parametrize("given", [1, 5])
def test_playlists_show_their_first_songs(rows, given):
    split = recsys.load(rows).split(given=given)
    assert len(split.train.users) == 120
    assert_like_reference(split, rows, "playlist_id", "pos", "track_id", given)
    assert split.questions.histories(np.arange(9)).plays.max() == 1


def test_a_log_holds_out_those_who_come_after_the_cut(rows):
    number = rows["playlist_id"].str[1:].astype(int)
    times = pd.Timestamp("2024-01-01") + pd.to_timedelta(24 * number + 5 * rows["pos"], unit="h")
    log = pd.DataFrame({"user": rows["playlist_id"], "song": rows["track_id"], "ts": times})
    split = recsys.load(log).split(given=3, cut="2024-04-01")
    assert set(split.train.users) == set(log["user"][log["ts"] < "2024-04-01"])
    assert_like_reference(split, log, "user", "ts", "song", 3)


def test_a_test_file_holds_out_its_strangers(rows):
    number = rows["playlist_id"].str[1:].astype(int)
    train = recsys.load(rows[number < 100])
    for first in (90, 100):
        split = train.split(given=2, test=recsys.load(rows[number >= first]))
        assert_like_reference(split, rows, "playlist_id", "pos", "track_id", 2)


def test_without_an_order_the_seed_decides_and_not_the_rows(rows):
    bare = rows.rename(columns={"playlist_id": "user"}).drop(columns="pos")
    one, other = (recsys.load(own).split(given=3) for own in (bare, bare[::-1]))
    assert songs_by_user(one.test) == songs_by_user(other.test)
    assert set(one.questions.shown.history_lengths) <= {2, 3}
    assert "drawn at random" in one.notes[-1]


def test_validation_asks_in_the_same_way(rows):
    train = recsys.load(rows).split(given=4).train
    own = rows[rows["playlist_id"].isin(train.users)]
    assert_like_reference(train.inner_split(0.2, 0, seed=1), own, *rows.columns, 4)


def test_nothing_left_to_find_is_a_clear_error(rows):
    with pytest.raises(recsys.SonglabError, match="no held-out playlist has more than 50 songs"):
        recsys.evaluate(recsys.load(rows).split(given=50), [recsys.Popularity()])


@pytest.mark.parametrize(
    ("header", "columns", "noun", "order"),
    [
        ("playlist_id,pos,track_id", {}, "playlist", [1, 0]),
        ("Playlist Name,Order,Song", {}, "playlist", [1, 0]),
        ("pid,position,song_id", {}, "playlist", [1, 0]),
        ("playlist,slot,song", {"position": "slot"}, "playlist", [1, 0]),
        ("playlist,pos,song", {"position": "none"}, "playlist", None),
        ("user,position,song", {}, "listener", None),
        ("user,slot,song", {"position": "slot"}, "listener", [1, 0]),
    ],
)
def test_headings(write, header, columns, noun, order):
    data = recsys.load(write("p.csv", f"{header}\nx,2,b\nx,1,a\nx,0,b\n"), columns=columns)
    assert (data.noun, None if data.order is None else data.order.tolist()) == (noun, order)


def test_a_log_that_notes_playlists_is_not_taken_for_them(write):
    log = "user,playlist_id,song,ts\nu,7,a,2024-01-01 10:00\nu,8,b,2024-01-01 11:00\n"
    assert list(recsys.load(write("log.csv", log)).users) == ["u"]
    with pytest.raises(recsys.SonglabError, match="not clear which column is the listener"):
        recsys.load(write("log.csv", log.replace("user", "cust_ref")))


def test_positions_may_be_written_as_a_spreadsheet_does(write):
    data = recsys.load(write("p.csv", "playlist,pos,song\np,1.00E+01,a\np,2.00E+00,b\n"))
    assert data.order.tolist() == [10, 2]


def test_a_broken_position_names_its_line(write):
    with pytest.raises(recsys.SonglabError, match=r"line 4.*position 'x' is not a number"):
        recsys.load(write("p.csv", "playlist,pos,song\np,0,a\np,1,b\np,x,c\n"))


def test_the_order_outlasts_filters_and_model_files(rows, tmp_path):
    data = recsys.load(rows).filter(min_listeners=2)
    recsys.save_model(recsys.Popularity().fit(data), tmp_path / "m.songlab")
    data = recsys.load_model(tmp_path / "m.songlab").data
    common = rows[~rows["track_id"].str.startswith("rare")]
    assert data.noun == "playlist"
    assert_like_reference(data.split(given=3), common, *rows.columns, 3)


def all_lists(evaluation):
    users = evaluation.split.test.users
    return pd.concat(evaluation.lists(user, 30).assign(user=user) for user in users)


def test_changing_a_wanted_song_changes_no_list(rows):
    split = recsys.load(rows).split(given=3)
    wanted = songs_by_user(split.test)
    is_wanted = [song in wanted.get(user, ()) for user, _, song in rows.to_numpy()]
    changed = rows.assign(track_id=rows["track_id"].mask(is_wanted, "another"))
    methods = [recsys.ItemItem(), recsys.Blend(splits=2, factors=4)]
    one, other = (
        all_lists(recsys.evaluate(own, methods, k=30)).drop(columns="hit")
        for own in (split, recsys.load(changed).split(given=3))
    )
    pd.testing.assert_frame_equal(one, other)


def test_the_map_is_that_of_exported_lists(rows, songlab, tmp_path):
    rows.to_csv(path := tmp_path / "playlists.csv", index=False)
    assert songlab("split", path, "--given", 3, "-o", tmp_path).code == 0
    train = recsys.load(tmp_path / "train.csv")
    assert train.noun == "playlist"
    assert train.order is not None
    given, wanted = (
        songs_by_user(recsys.load(tmp_path / name)) for name in ("given.txt", "test.txt")
    )
    model, lists, aps = recsys.ItemItem().fit(train), [], []
    for user, songs in wanted.items():
        own = model.recommend(history=given[user] & set(train.songs), n=20)
        ranks = own["rank"][own["song"].isin(songs)].to_numpy()
        aps.append(np.sum(np.arange(1, len(ranks) + 1) / ranks) / min(len(songs), 20))
        lists.append(own[["rank", "song"]].assign(user=user))
    pd.concat(lists).to_csv(tmp_path / "mine.csv", index=False)
    command = [
        path,
        "--given",
        3,
        "-k",
        20,
        "--method",
        "item-item",
        "--lists",
        tmp_path / "mine.csv",
    ]
    outcome = songlab("evaluate", *command, "--format", "json")
    assert [row["map"] for row in outcome.json] == pytest.approx([np.mean(aps)] * 2)
    assert [step["given"] for step in outcome.json[0]["by_given"]] == [1, 3, 5, 10]
    assert f"Scored {len(aps)} playlists" in outcome.err
    flat = pd.read_csv(io.StringIO(songlab("evaluate", *command, "--format", "csv").out))
    assert flat["map_after_10"][0] == pytest.approx(outcome.json[0]["by_given"][-1]["map"])
    assert "beats_charts" in songlab("evaluate", *command, "--format", "table").out


def test_each_step_is_a_split_with_so_many_songs_given(rows):
    data = recsys.load(rows)
    table = recsys.evaluate(data.split(given=5), [recsys.ItemItem()]).by_given()
    long = data.split(given=10).test.users
    for row in table[table["method"] == "item-item"].itertuples():
        each = recsys.evaluate(data.split(given=row.given), [recsys.ItemItem()]).per_user()
        assert row.users == len(long)
        assert row.map == pytest.approx(each["ap"][each["user"].isin(long)].mean())
    assert table.set_index(["method", "given"])["beats_charts"]["item-item", 5]


def test_no_step_is_fitted_anew(rows, monkeypatch):
    evaluation = recsys.evaluate(recsys.load(rows).split(given=5), [recsys.ItemItem()])
    monkeypatch.setattr(recsys.ItemItem, "learn", lambda *_: pytest.fail("It was fitted anew."))
    assert len(evaluation.by_given()) == 8


def test_with_a_full_cache_one_fit_serves_all_steps(rows, monkeypatch):
    monkeypatch.setenv("SONGLAB_MEMORY_MB", "0")
    evaluation = recsys.evaluate(recsys.load(rows).split(given=5), [recsys.ItemItem()])
    learn, fits = recsys.ItemItem.learn, []
    monkeypatch.setattr(recsys.ItemItem, "learn", lambda *args: fits.append(1) or learn(*args))
    evaluation.by_given()
    assert len(fits) <= 1


def test_a_lead_counts_from_where_it_lasts():
    clear = {"popularity": "0000", "item-item": "1011", "als": "1111", "user-user": "0110"}
    rows = [
        (name, given, flag == "1")
        for name, flags in clear.items()
        for given, flag in zip((1, 3, 5, 10), flags, strict=True)
    ]
    lineup = line_up([recsys.Popularity(), recsys.ItemItem(), recsys.ALS(), recsys.UserUser()])
    table = pd.DataFrame(rows, columns=["method", "given", "beats_charts"])
    item, als, user = (own.label for own in lineup[1:])
    assert from_how_many(ByGiven(table, lineup, "popularity")) == (
        f"The charts are clearly beaten from 1 song on by {als}; from 5 songs on by {item}; "
        f"but not after 10 songs by {user}."
    )


@pytest.mark.parametrize("kind", ["data", "log"])
def test_the_common_code_serves_it(kind, request, tmp_path):
    data = request.getfixturevalue(kind)
    split = data.split(0.5, given=3)
    quick = {"blend": {"splits": 2, "factors": 4}}
    methods = [
        own().with_values(quick.get(own.name, {})) for own in BUILT_IN if own.suits(split.train)
    ]
    evaluation = recsys.evaluate(split, methods, rules=recsys.Rules(per_artist=2))
    user = split.test.users[0]
    assert not set(evaluation.lists(user)["song"]) & shown_by_user(split)[user]
    assert evaluation.per_user()["history"].max() == 3
    assert evaluation.checks("item-item").summary["win_chance"] > 0.5
    assert len(evaluation.examples("item-item", "popularity"))
    assert len(evaluation.listeners(artist=data.artists[data.by_popularity[0]]))
    if kind == "log":
        assert len(evaluation.only(["item-item"]).backtest(2)) == 2


def test_the_blend_is_saved_and_tuned_for_it(rows, songlab, tmp_path):
    split = recsys.load(rows).split(given=3)
    model = recsys.Blend(splits=2, factors=4).fit(split.train)
    recsys.save_model(model, tmp_path / "blend.songlab")
    history = shown_by_user(split)[split.test.users[0]]
    own, saved = (
        one.recommend(history=history)
        for one in (model, recsys.load_model(tmp_path / "blend.songlab"))
    )
    pd.testing.assert_frame_equal(own, saved)
    assert len(model.explain(own["song"][0], history=history))
    rows.to_csv(path := tmp_path / "playlists.csv", index=False)
    study = [path, "--method", "item-item", "--given"]
    assert songlab("tune", *study, 3, "--seconds", 1, "-o", tmp_path / "s.toml").code == 0
    assert "Playlist 1" in songlab("report", *study, 3).out
    for given in (3, 4):
        assert songlab("evaluate", *study, given, "--save", f"run{given}").code == 0
    outcome = songlab("runs", "run3", "run4")
    assert "how many first songs" in outcome.out + outcome.err


def test_an_artist_stands_for_their_best_known_songs(data):
    artist = data.artists[data.by_popularity[0]]
    own = [song for song in data.by_popularity if data.artists[song] == artist]
    assert best_known(data, artist.upper(), 6, 3)[artist].tolist() == own[:3]
    assert len(best_known(data, "", 6, 3)) == 6
    assert best_known(data, "zzzz", 6, 3) == {}
