"""The stored formats that version 0.3 brought. Once it is released, never renew the samples."""

import json
from pathlib import Path

import pytest

import recsys

SAMPLES = Path(__file__).parent / "0.3"
MODEL_LISTS = json.loads((SAMPLES / "model-2-methods.json").read_text("utf-8"))


def test_a_settings_file_and_a_link_of_version_3_open_whole():
    expected = recsys.Study(
        plays="log.csv.gz",
        k=30,
        metric="ndcg",
        methods=["item-item"],
        lists=["mine.csv"],
        baseline="mine",
        trust=["mine"],
        rules=recsys.Rules(per_artist=2),
    )
    assert recsys.read_study(SAMPLES / "settings-3.toml") == expected
    assert recsys.from_link((SAMPLES / "link-3.txt").read_text("utf-8").strip()) == expected


def test_the_digests_of_columns_in_a_link_still_match_their_files(monkeypatch):
    monkeypatch.chdir(SAMPLES)
    link = (SAMPLES / "link-3-answered.txt").read_text("utf-8").strip()
    study = recsys.from_link(link)
    assert (len(study.columns), study.time_format) == (4, ("%d/%m/%Y",))
    assert recsys.to_link(study.watched()) == link


def test_only_links_of_older_versions_fill_from_the_charts():
    queries = ["", "?seed=1", "?v=3&data=demo", "?v=2&data=demo", "?data=demo"]
    fills = [recsys.from_link(f"http://localhost/{query}").rules.fill for query in queries]
    assert fills == ["trending"] * 3 + ["popular"] * 2


def test_a_model_file_of_version_2_opens_with_its_lists():
    model = recsys.load_model(SAMPLES / "model-2.songlab")
    assert (model.about["version"], model.rules) == (2, recsys.Rules(per_artist=2))
    for user, songs in json.loads((SAMPLES / "model-2.json").read_text("utf-8")).items():
        assert model.recommend(user, 5)["song"].tolist() == songs


@pytest.mark.parametrize("name", MODEL_LISTS)
def test_what_the_methods_learn_in_this_version_opens_with_its_lists(name):
    model = recsys.load_model(SAMPLES / f"model-2-{name}.songlab")
    for user, songs in MODEL_LISTS[name].items():
        assert model.recommend(user, 3)["song"].tolist() == songs
