"""Radio: its steps against a plain reference, its figures against exports, and no look ahead."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import recsys
from recsys.evaluation.listener import Listener
from recsys.methods.registry import BUILT_IN
from recsys.methods.weighting import faded_plays
from recsys.splits import radio
from tests.logs import rows_of_log
from tests.support import quick

START, CUT = 1_700_000_000, 1_700_006_000


def log_of(plays):
    table = pd.DataFrame(plays, columns=["user", "song", "played_at"])
    return recsys.load(table.assign(played_at=pd.to_datetime(table["played_at"], unit="s")))


def split_of(plays):
    return log_of(plays).split(cut=pd.Timestamp(CUT, unit="s"), target="radio")


def plain_steps(plays):
    """Yields each step's user, song, earlier plays and sitting."""
    for user in sorted({user for user, _, _ in plays}):
        own, sitting = sorted((time, song) for who, song, time in plays if who == user), []
        for place, (time, song) in enumerate(own):
            if place and time - own[place - 1][0] > 1800:
                sitting = []
            if time >= CUT and sitting and song not in sitting:
                yield user, song, own[:place], list(sitting)
            sitting.append(song)


@given(
    st.lists(
        st.tuples(st.sampled_from("abc"), st.sampled_from("pqrstu"), st.integers(0, 24)),
        max_size=40,
        unique_by=lambda play: (play[0], play[2]),
    )
)
def test_steps_match_a_plain_reference(drawn):
    plays = [(user, song, START + 600 * turn) for user, song, turn in drawn]
    plays += [("z", "p", START), ("z", "q", START + 60), ("z", "p", CUT + 9000)]
    split, expected = split_of(plays), list(plain_steps(plays))
    questions, songs = split.questions, list(split.train.songs)
    named = questions.table()[["user", "song"]].values.tolist()
    assert named == [[user, song] for user, song, _, _ in expected]
    shown = questions.histories(np.arange(len(expected)))
    faded = faded_plays(shown, 0.01)
    for row, (_, _, earlier, sitting) in enumerate(expected):
        counts, ago, recent = Counter(song for _, song in earlier), Counter(), Counter()
        for place, song in enumerate(sitting):
            ago[song] = len(sitting) - place
        for time, song in earlier:
            recent[song] += 2 ** ((time - earlier[-1][0]) / 864)
        assert shown.plays[row].toarray()[0].tolist() == [counts[song] for song in songs]
        assert shown.masked[row].toarray()[0].tolist() == [ago[song] for song in songs]
        np.testing.assert_allclose(faded[row].toarray()[0], [recent[s] for s in songs], rtol=1e-5)
    assert len(shown.events.times) == shown.plays.sum()  # No later time can be reached.


def test_plays_in_one_second_are_no_steps():
    past = [("a", "p", START), ("a", "q", START + 60)]
    later = [("b", "p", CUT), ("b", "q", CUT + 9), ("b", "r", CUT + 9), ("b", "s", CUT + 20)]
    assert split_of(past + later).questions.table()["song"].tolist() == ["s"]
    with pytest.raises(recsys.SonglabError, match="nobody goes on from one song to another"):
        recsys.evaluate(split_of(past + later[:3]), [recsys.Follows()])


@pytest.mark.parametrize("limit", ["MOST_STEPS", "MOST_SHOWN", "MOST_PLAYS"])
def test_the_sample_is_bounded_seeded_and_declared(log, monkeypatch, limit):
    every = log.split(target="radio").questions
    shown = every.timeline.plays_before(every.steps).sum()
    whole = {"MOST_STEPS": len(every.steps), "MOST_SHOWN": shown}.get(
        limit, len(every.timeline.times)
    )
    monkeypatch.setattr(radio, limit, whole // 2)
    first, again, other = (log.split(seed=seed, target="radio").questions for seed in (0, 0, 1))
    assert len(first.steps) < 0.7 * len(every.steps) and "random" in first.notes[-1]
    assert first.table().equals(again.table()) and not first.table().equals(other.table())
    assert len(set(first.listeners)) == len(first.test.users)
    assert len(first.table().merge(every.table())) == len(first.steps)


def test_what_radio_cannot_serve_is_refused(data, log, songlab, files):
    for wrong in (lambda: data.split(target="radio"), lambda: data.for_target("radio")):
        with pytest.raises(recsys.SonglabError, match="this data has no times"):
            wrong()
    with pytest.raises(recsys.SonglabError, match="not a random one"):
        log.split(target="radio", by="user")
    assert "has no times" in songlab("evaluate", *files, "--radio").err
    assert "no other target" in songlab("evaluate", *files, "--radio", "--target", "all").err
    assert "goes with --radio" in songlab("recommend", *files, "--steps", files[0]).err


@pytest.fixture
def log_file(log, write):
    return write("log.csv", rows_of_log(log).to_csv(index=False))


def test_the_map_is_that_of_the_exported_lists(songlab, log_file, tmp_path):
    methods = ["--method", "follows", "--method", "item-item"]
    figures = songlab("evaluate", log_file, "--radio", *methods, "-k", 10, "--format", "json")
    assert "steps to another artist" in figures.err
    folder = tmp_path / "split"
    assert not songlab("split", log_file, "--radio", "-o", folder).code
    train, test, out = (folder / name for name in ("train.csv", "test.csv", "lists.csv"))
    made = songlab("recommend", train, "--radio", *methods, "--steps", test, "-n", 10, "-o", out)
    assert not made.code, made.err
    steps, lists = pd.read_csv(folder / "steps.csv"), pd.read_csv(out)
    plays = pd.read_csv(log_file).query("seconds_played > 30")
    plays["time"] = pd.to_datetime(plays["played_at"], utc=True)
    plays["moves"] = plays["artist"] != plays.groupby("user")["artist"].shift()
    steps["time"] = pd.to_datetime(steps["time"], utc=True)
    steps = steps.merge(plays[["user", "time", "moves"]])
    for row in figures.json:
        found = steps.merge(lists[lists["method"] == row["method"]], how="left")
        found["ap"] = (1 / found["rank"]).fillna(0)
        assert 0 < row["map"] == pytest.approx(found.groupby("user")["ap"].mean().mean())
        moved = found[found["moves"]].groupby("user")["ap"].mean().mean()
        assert row["to_another_artist"] == pytest.approx(moved)
    again = songlab(
        "evaluate", train, "--test", test, "--radio", *methods, "-k", 10, "--format", "json"
    )
    assert [row["map"] for row in again.json] == [row["map"] for row in figures.json]


@pytest.mark.parametrize("kind", BUILT_IN)
def test_a_wanted_song_changes_no_earlier_list(kind, log):
    rows = rows_of_log(log).query("seconds_played > 30").drop(columns="seconds_played")
    cut = rows["played_at"].quantile(0.95).floor("s")
    split = recsys.load(rows).split(cut=cut, target="radio")
    steps = split.questions.table()
    user = steps["user"].mode()[0]
    own = steps[steps["user"] == user]
    step = own.iloc[len(own) // 2]
    is_it = (rows["user"] == user) & (rows["played_at"] == step["time"].tz_localize(None))
    assert is_it.sum() == 1
    rows.loc[is_it, ["song_id", "artist", "title"]] = ["other", "Nobody", "Nothing"]
    changed = recsys.load(rows).split(cut=cut, target="radio")
    before, after = (recsys.evaluate(one, [quick(kind)]) for one in (split, changed))
    earlier = []
    for evaluation in (before, after):
        times = evaluation.split.questions.table()["time"]
        earlier.append(evaluation.results[kind.name].tops[times <= step["time"]])
    np.testing.assert_array_equal(*earlier)
    place = own.index[len(own) // 2]
    alone = before.lists(user, step=step["step"])["song"]
    assert alone.tolist() == split.train.songs[before.results[kind.name].tops[place]].tolist()


def test_follows_goes_by_the_order_of_the_sitting_and_by_the_listener(songlab, write):
    sittings = {
        "a": "px",
        "b": "px",
        "c": "qy",
        "d": "qy",
        "e": "qz",
        "f": "qz",
        "g": "y",
        "me": "z",
    }
    rows = [
        f"{user},{song},2024-01-01 10:0{place}"
        for user, songs in sittings.items()
        for place, song in enumerate(songs)
    ]
    file = write("log.csv", "\n".join(["user,song,played_at", *rows]))
    model = recsys.Follows(rarity=0, shrinkage=100).fit(recsys.load(file).for_target("radio"))
    assert model.radio(["q", "p"])["song"].tolist() == ["x", "y", "z"]
    assert model.radio(["p", "q"])["song"].tolist() == ["y", "z", "x"]
    assert model.radio(["p", "q"], user="me")["song"].tolist() == ["z", "y", "x"]
    flags = ["--radio", "--method", "follows", "--song", "p", "--song", "q", "--format", "json"]
    assert songlab("recommend", file, *flags, "--user", "me").json[0]["song"] == "z"


def test_the_reasons_of_follows_add_up_at_a_step(log):
    split = log.split(target="radio")
    model, history = recsys.Follows().fit(split.train), split.questions.histories(np.array([5]))
    lists = model.top(history, 20)
    for song, score in zip(lists.songs[0, : lists.scored[0]], lists.scores[0], strict=False):
        assert model.reasons(history, song)["value"].sum() == pytest.approx(score, rel=1e-4)


def test_a_song_added_at_a_step_is_the_latest_of_the_sitting(log):
    split = log.split(target="radio")
    listener = Listener.of(split, split.test.users[0])
    plays = {split.train.songs[song]: n for song, n in listener.plays.items()}
    added = next(at for at in range(len(split.train.songs)) if at not in listener.plays)
    edited = Listener.of(split, listener.id, plays | {split.train.songs[added]: 1}).history
    assert edited.sitting[0, added] == 1
    assert set(edited.sitting.indices) == {added, *listener.history.sitting.indices}


def test_the_common_commands_serve_radio(songlab, log_file, log, tmp_path):
    radio_of = [log_file, "--radio", "--method", "follows"]
    for command, *more in (
        ["evaluate", "--windows", 2, "--sample", 50, "--set", "rules.per_artist=1", "--save", "r"],
        ["evaluate", "--by", "step"],
        ["check"],
        ["advise"],
        ["tune", "--seconds", 1],
        ["fit", "-o", tmp_path / "model.npz"],
    ):
        outcome = songlab(command, *radio_of, *more)
        assert not outcome.code, outcome.err
    assert "steps to another artist" in songlab("report", *radio_of).out
    assert not songlab("evaluate", "--rerun", "r").code
    fitted = recsys.Follows().fit(recsys.load(log_file).for_target("radio"))
    asked = {"songs": log.songs[:2], "user": "demo-007"}
    assert recsys.load_model(tmp_path / "model.npz").radio(**asked).equals(fitted.radio(**asked))
