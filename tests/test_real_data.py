"""Accuracy and reading on real data. Skipped where there is none."""

import json
import os
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import recsys
from benchmarks.accuracy import in_copies
from recsys.methods.registry import METHODS

pytestmark = pytest.mark.slow

FLOORS = {
    "popularity": (0.0148, 0.0142, 0.052),
    "item-item": (0.032, 0.024, 0.145),
    "user-user": (0.029, 0.024, 0.135),
    "hpf": (0.026, 0.023, 0.170),
    "same-artist": (0.034, 0.030, 0.052),
    "als": (0.028, 0.022, 0.170),
    "bpr": (0.022, 0.018, 0.140),
    "ease": (0.028, 0.024, 0.160),
    "rp3beta": (0.029, 0.022, 0.130),
    "blend": (0.049, 0.041, 0.187),
}
LIKELY = "The likely answer is: "
SETS = ("msd-10k", "msd-counts", "lastfm-2k")


def fixed_split(real, name):
    songs = real / "data/msd-names/song_data.csv.gz" if "msd" in name else None
    folder = real / "data" / name
    return recsys.load(folder / "train.txt", songs).split(test=recsys.load(folder / "test.txt"))


@pytest.mark.parametrize("name", SETS)
def test_default_settings_reach_their_floors(real, name):
    maps = recsys.evaluate(fixed_split(real, name), [METHODS[m]() for m in FLOORS]).maps()
    for method, value in zip(maps["method"], maps["map"], strict=True):
        assert value >= FLOORS[method][SETS.index(name)], method
    assert maps["map"].idxmax() == len(FLOORS) - 1


@pytest.mark.parametrize(("copies", "floor"), [(1, 0.033), (4, 0.033)])
def test_hpf_holds_up_as_the_data_grows(real, copies, floor):
    folder = real / "data/msd-31k"
    split = recsys.load(folder / "train.txt").split(test=recsys.load(folder / "test.txt"))
    assert recsys.evaluate(in_copies(split, copies), [recsys.HPF()]).ap("hpf").mean() >= floor


def test_the_textbook_presets_give_the_known_figures(real):
    methods = [
        recsys.Popularity().preset("textbook"),
        *map(recsys.ItemItem().preset, ("textbook", "textbook-dot")),
    ]
    maps = recsys.evaluate(fixed_split(real, "msd-counts"), methods).maps()["map"]
    assert maps.round(4).tolist() == [0.0134, 0.0041, 0.0177]


def test_lastfm_as_published(real):
    data = recsys.load(
        real / "data/lastfm-2k/user_artists.dat", real / "data/lastfm-2k/artists.dat"
    )
    assert (data.plays.shape, data.plays.nnz, data.catalogue.named.all()) == (
        (1892, 17632),
        92834,
        True,
    )


def awkward_cases():
    folder = Path(os.environ.get("SONGLAB_TEST_DATA", "no such folder")) / "inputs"
    for listed in sorted(folder.glob("**/expected.json")):
        for name, case in json.loads(listed.read_text("utf-8")).items():
            yield pytest.param(listed.parent, case, id=f"{listed.parent.name}/{name}")


@pytest.mark.parametrize(("folder", "case"), list(awkward_cases()))
def test_awkward_inputs(songlab, folder, case):
    arguments = [folder / case["plays_file"], "--format", "json", *case.get("options", [])]
    arguments += ["--songs", folder / case["songs_file"]] if "songs_file" in case else []
    inspected = songlab("inspect", *arguments)
    if case.get("may_ask") and inspected.code:
        assert LIKELY in inspected.err
        arguments += shlex.split(inspected.err.partition(LIKELY)[2])
        inspected = songlab("inspect", *arguments)
    lists = songlab("recommend", *arguments, "--all")
    if "error_mentions" in case:
        assert case["error_mentions"] in inspected.err and case["error_mentions"] in lists.err
        return
    assert case["inspect"] == {key: inspected.json[key] for key in case["inspect"]}
    assert all(row["score"] is not None for row in lists.json)
    if "names" in case:
        assert {row["song"]: [row["artist"], row["title"]] for row in lists.json} == case["names"]


def test_playlists_are_read_as_such(real):
    data = recsys.load(real / "data/playlists/playlists.parquet")
    assert (data.noun, data.plays.shape, data.order.max()) == ("playlist", (4714, 153226), 249)


def test_the_blend_continues_playlists_best(real):
    split = recsys.load(real / "data/playlists/playlists.parquet").split(given=5)
    methods = [recsys.Blend(), recsys.ItemItem(), recsys.UserUser(), recsys.ALS()]
    blend, *others = recsys.evaluate(split, methods).maps()["map"]
    assert blend >= 1.12 * max(others)


CUTS = {"30music": "2014-12-30", "lastfm-1k": "2009-04-11"}
TIME_FLOORS = {
    ("30music", "new"): {"trending": 0.009, "follows": 0.019, "blend": 0.023},
    ("30music", "all"): {"favourites": 0.033, "blend": 0.040},
    ("lastfm-1k", "new"): {"blend": 0.006},
    ("lastfm-1k", "all"): {"favourites": 0.145, "blend": 0.160},
}


@pytest.mark.parametrize(("name", "target"), TIME_FLOORS)
def test_logs_cut_by_time_reach_their_floors(real, name, target):
    split = recsys.load(real / "data" / name / "plays.parquet").split(cut=CUTS[name], target=target)
    floors = TIME_FLOORS[name, target]
    evaluation = recsys.evaluate(split, [METHODS[method]() for method in floors])
    for method, floor in floors.items():
        assert evaluation.ap(method)[evaluation.scoring.history_lengths > 0].mean() >= floor, method


RADIO_FLOORS = {
    "30music": {"follows": 0.285, "blend": 0.295},
    "lastfm-1k": {"follows": 0.22, "blend": 0.235},
}


@pytest.mark.parametrize("name", RADIO_FLOORS)
def test_radio_reaches_its_floors(real, name):
    log = recsys.load(real / "data" / name / "plays.parquet")
    split, floors = log.split(cut=CUTS[name], target="radio"), RADIO_FLOORS[name]
    evaluation = recsys.evaluate(split, [METHODS[method]() for method in floors])
    for method, floor in floors.items():
        assert evaluation.k == 20 and evaluation.ap(method).mean() >= floor, method


def test_newcomers_get_what_is_trending_from_every_personal_method(real):
    split = recsys.load(real / "data/30music/plays.parquet").split()
    evaluation = recsys.evaluate(split, [recsys.Popularity(), recsys.UserUser(), recsys.HPF()])
    is_new = evaluation.scoring.history_lengths == 0
    charts, *personal = (evaluation.ap(name)[is_new].mean() for name in evaluation.results)
    assert charts < 0.007 and min(personal) > 0.009


@pytest.fixture(scope="module")
def with_audio(real):
    folder = real / "data/lfm-audio"
    data = recsys.load(folder / "train.csv", folder / "songs.csv", features=folder / "audio.csv")
    return data.split(test=recsys.load(folder / "test.csv"), target="releases")


def test_new_releases_reach_their_floors(with_audio):
    floors = {"same-artist": 0.19, "content": 0.28, "blend": 0.31}
    result = recsys.evaluate(with_audio, [METHODS[name]() for name in floors], k=100)
    for name, floor in floors.items():
        assert result.ap(name).mean() >= floor, name


def test_shuffled_features_add_nothing_to_the_names(with_audio):
    def quality(features):
        train = replace(with_audio.train, features=features)
        split = replace(with_audio, questions=replace(with_audio.questions, train=train))
        return recsys.evaluate(split, [recsys.Content()], k=100).ap("content").mean()

    real = with_audio.train.features
    order = np.random.default_rng(0).permutation(len(real.songs))
    shuffled = replace(real, numbers=real.numbers[order], tags=real.tags[order])
    assert quality(shuffled) < quality(None) + 0.005 < quality(real)
