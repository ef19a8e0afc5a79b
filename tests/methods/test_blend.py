import re

import numpy as np
import pytest

import recsys
from recsys.data.history import Histories
from recsys.methods.blend import network, training
from recsys.methods.blend.parts import learn_parts, suits_lean
from recsys.methods.blend.reasons import NOT_SHORTLISTED
from recsys.methods.blend.signals import GROUPS, gather
from recsys.runtime.progress import silent
from tests.support import dataset, quick, renamed


@pytest.mark.parametrize("named", [True, False])
def test_does_not_lose_to_its_best_part(named):
    data = recsys.demo(users=1500, catalogue=2500, seed=3, times=False)
    if not named:
        data = renamed(data, artists=[""] * len(data.songs))
    parts = [recsys.ItemItem(), recsys.UserUser(), recsys.ALS(factors=16), recsys.SameArtist()]
    blend = recsys.Blend(factors=16, splits=4, candidates=200)
    maps = recsys.evaluate(data.split(), [*parts, blend], k=200).maps().set_index("method")["map"]
    assert maps.idxmax() == "blend"


def signals_of(data):
    parts = learn_parts(data, 4, 0, silent)
    candidates, signals = gather(parts, Histories.of(data, np.arange(50)), 1000)
    order = np.argsort(candidates.songs, axis=1)
    present = np.take_along_axis(candidates.present, order, 1)
    return {
        name: np.take_along_axis(np.broadcast_to(values, order.shape), order, 1)[present]
        for name, values in signals.items()
    }


def test_no_signal_tells_a_song_without_a_name_from_the_only_song_of_an_artist(data):
    alone = np.arange(len(data.songs)) % 3 == 0
    solo = [f"Solo{song}" for song in range(len(data.songs))]
    named = signals_of(renamed(data, artists=np.where(alone, solo, data.artists)))
    blank = {part: np.where(alone, "", getattr(data, part)) for part in ("artists", "titles")}
    unnamed = signals_of(renamed(data, **blank))
    assert set(GROUPS) - {group for group, _ in named} == {
        "sitting",
        "habits",
        "genre",
        "trends",
        "follows",
        "recency",
        "repeats",
        "content",
        "guesses",
    }
    for name in named:
        if name[0] != "similar artists":  # Its cut-off breaks ties by an artist's number.
            np.testing.assert_allclose(unnamed[name], named[name], rtol=1e-5, err_msg=str(name))


def test_averaged_networks_score_the_mean_of_their_scores():
    rng = np.random.default_rng(0)
    networks = [[rng.normal(size=shape) for shape in ((4, 4), (2, 5), (1, 3))] for _ in range(3)]
    signals = rng.normal(size=(3, 20))
    scores = [network.activations(weights, signals)[-1] for weights in networks]
    merged = network.activations(network.average(networks), signals)[-1]
    np.testing.assert_allclose(merged, np.mean(scores, axis=0))


def test_the_network_learns_which_signal_matters_and_attributes_to_it():
    rng = np.random.default_rng(0)
    signals = rng.normal(size=(2000, 3, 10)).astype(np.float32)
    hits = np.eye(10, dtype=np.float32)[signals[:, 1].argmax(axis=1)]
    examples = network.Examples(list(network.pack(signals)), hits, np.ones_like(hits))
    weights = network.train(examples, 8, 10, rng, silent)
    scores = np.vstack([network.activations(weights, own)[-1] for own in signals])
    assert np.mean(scores.argmax(axis=1) == hits.argmax(axis=1)) > 0.9
    shares = network.attribute(weights, np.ones(3), np.zeros(3))
    assert shares[1] > 5 * np.abs(shares[[0, 2]]).max()


def test_its_reasons_name_the_songs_and_the_artist_behind_them(data):
    model, told = quick(recsys.Blend).fit(data), set()
    for user in data.users[:30]:
        top, history = model.recommend(user, 1).iloc[0], data.history(user)
        reasons = model.explain(top["song"], user)["reason"]
        assert len(reasons) <= 8
        for reason in reasons:
            assert set(re.findall("“(.*?)”", reason)) <= set(history["title"])
            if "also by" in reason or "nothing else by" in reason:
                assert reason.endswith(top["artist"])
                assert ("also by" in reason) == (top["artist"] in set(history["artist"]))
            told.add(" ".join(reason.split()[:2]))
    assert {"They play", "It shares", "It has", "It fits"} <= told


def test_albums_and_years_count_within_an_artist_and_genres_across():
    rows = [("u", "a", 1), ("u", "e", 1), *(("v", song, 1) for song in "abcd")]
    details = {"artists": [*"XXXYZ"], "albums": [*"1121", ""], "years": [*"7977", ""]}
    data = renamed(dataset(rows), **details, genres=[*"rrpr", ""])
    candidates, signals = gather(
        learn_parts(data, 2, 0, silent), Histories.of(data, np.array([0])), 3
    )
    order = np.argsort(candidates.songs[0])  # Songs b, c and d.
    assert signals["releases", "album"][0, order].tolist() == [1, 0, 0]
    assert signals["releases", "year"][0, order].tolist() == [0, 1, 0]
    assert signals["genre", "share"][0, order].tolist() == [0.5, 0, 0.5]


def test_packed_signals_keep_their_size_to_eight_bits():
    values = np.array([0, 1e-30, 0.3, -2.7, 123_456_789], dtype=np.float32)
    np.testing.assert_allclose(network.unpack(network.pack(values)), values, rtol=2**-8)


def test_training_lists_stop_when_their_memory_is_full(data, monkeypatch):
    train, sizes = network.train, []

    def measured(examples, *arguments):
        sizes.append(sum(own.nbytes for own in examples.signals))
        return train(examples, *arguments)

    monkeypatch.setattr(network, "train", measured)
    monkeypatch.setattr(recsys.Blend, "block_users", 4)
    quick(recsys.Blend).fit(data)
    room = sizes[-1] // 3
    monkeypatch.setattr(training, "MOST_BYTES", room)
    quick(recsys.Blend).fit(data)
    assert sizes[-1] == pytest.approx(room, rel=0.15)


def test_only_large_data_with_short_histories_and_no_cut_by_time_is_lean(monkeypatch):
    short = recsys.demo(times=False)
    assert not suits_lean(short)
    monkeypatch.setattr("recsys.methods.blend.parts.LEAN_USERS", 0)
    assert suits_lean(short)
    assert not suits_lean(recsys.demo(history=5, times=False))
    assert not suits_lean(recsys.demo().split().train)


def test_a_lean_blend_lists_and_explains_the_songs_beyond_its_shortlist(monkeypatch, tmp_path):
    monkeypatch.setattr("recsys.methods.blend.parts.LEAN_USERS", 0)
    data = recsys.demo(times=False)
    model, user = recsys.Blend(factors=4, splits=2, candidates=200).fit(data), data.users[7]
    top = model.recommend(user, 200)
    assert top["song"].is_unique and set(top["source"]) == {"model"}
    for place in (0, 99, 100, 199):
        terms = model.explain(top["song"][place], user)
        assert terms["value"].sum() == pytest.approx(np.log(top["score"][place]), abs=0.01)
        assert (NOT_SHORTLISTED in set(terms["reason"])) == (place >= 100)
    recsys.save_model(model, tmp_path / "blend.songlab")
    assert recsys.load_model(tmp_path / "blend.songlab").recommend(user, 200).equals(top)


def test_a_lean_blend_is_nearly_as_accurate(monkeypatch):
    split = recsys.demo(users=1500, catalogue=2500, seed=3, times=False).split()
    blend = recsys.Blend(factors=16, splits=4, candidates=300)
    full = recsys.evaluate(split, [blend]).maps()["map"][0]
    monkeypatch.setattr("recsys.methods.blend.parts.LEAN_USERS", 0)
    lean = recsys.evaluate(split, [blend]).maps()["map"][0]
    assert lean != full and lean > 0.95 * full
