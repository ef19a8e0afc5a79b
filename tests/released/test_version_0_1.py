"""What version 0.1 gave, stored and documented. Its own code made the samples: never renew them."""

import json
import shlex
import shutil
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest

import recsys
from recsys.formats.tables.unpack import File
from recsys.present.findings import is_exploratory
from tests.visit import Visit

SAMPLES = Path(__file__).parent / "0.1"
RESULTS = json.loads((SAMPLES / "results.json").read_text("utf-8"))


@pytest.fixture(autouse=True)
def in_a_copy_of_the_samples(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(SAMPLES, tmp_path / "data" / "set"))


def sample_data():
    return recsys.load("plays.txt", "names.txt")


@pytest.mark.parametrize("pinned", RESULTS, ids=lambda row: f"{row['method']} {row['preset']}")
def test_lists_and_maps(pinned):
    split = sample_data().split(0.25, 3)
    method = recsys.read_study(File("one.toml", pinned["file"].encode())).settings[pinned["method"]]
    model, history = method.fit(split.train, 2), {split.train.songs[3]: 2, split.train.songs[9]: 1}
    found = recsys.evaluate(split, [method], k=50, seed=2).maps()["map"][0]
    if pinned["method"] == "blend":  # It has other signals today.
        assert found > 0.98 * pinned["map"]
        return
    assert model.recommend("demo-007", 5)["song"].tolist() == pinned["list"]
    assert model.recommend(history=history, n=5)["song"].tolist() == pinned["newcomer"]
    assert found == pytest.approx(pinned["map"], rel=1e-3)  # Processors round float32 differently.


def test_a_version_1_file_sets_parameters_and_chooses_nothing_else(songlab):
    changes = ["item-item.neighbours=50", "item-item.weighting=log", "hpf.factors=7"]
    changes += ["hpf.inference=paper", "hpf.tolerance=1e-5"]
    usual = ["evaluate", "plays.txt", "--seed", 4, "-k", 30, "--format", "json"]
    from_file = songlab(*usual, "--settings", "settings-1.toml").json
    by_hand = songlab(*usual, *(f"--set={change}" for change in changes)).json
    assert [row["method"] for row in from_file] == ["popularity", "item-item", "user-user", "hpf"]
    assert [row["map"] for row in from_file] == [row["map"] for row in by_hand]


def test_a_version_1_link_opens_whole():
    query = urlsplit(Path("link-1.txt").read_text("utf-8").strip()).query
    visit = Visit("evaluate", **dict(parse_qsl(query)))
    split = sample_data().filter(min_songs=2).split(0.3, 3, by="row", repeats_only=True)
    pin = recsys.ItemItem(neighbours=10, shrinkage=5, combine="max")
    walk = recsys.UserUser(combine="walk", rarity=0, listeners_per_song=0)
    methods = [recsys.Popularity(), walk, pin]
    maps = recsys.evaluate(split, methods, k=50, seed=3).maps()["map"]
    assert not visit.errors
    assert "By length of history" in visit.text
    assert all(f"{value:.4f}" in visit.view("metrics").text for value in maps)
    visit.go_to("compare")
    assert visit.widget("text_input", "Listener ID, or its start").value == "demo-042"
    assert visit.html.count('"sl-rank"') == 3 * 5
    assert "Item-item, pin 1" in visit.text
    assert sample_data().history("demo-042")["title"].map(visit.text.__contains__).any()
    visit.go_to("tune").set("selectbox", "Method to tune", "hpf")
    assert visit.widget("select_slider", "Factors").value == 7
    assert visit.widget("selectbox", "Way of fitting").value == "paper"


def test_the_commands_of_its_manual(songlab):
    for line in Path("commands.txt").read_text("utf-8").splitlines():
        outcome = songlab(*shlex.split(line)[1:])
        assert outcome.code == 0, (line, outcome.err)


def test_the_python_of_its_manual():
    names = {}
    exec(Path("notebook.txt").read_text("utf-8"), names)
    assert names["top"].columns.tolist() == ["rank", "song", "artist", "title", "score", "source"]
    assert len(names["top"]) == len(names["newcomer"]) == 20
    assert names["comparison"].summary()["method"].tolist() == ["popularity", "item-item"]
    assert isinstance(names["best"], recsys.UserUser)


def test_the_plugin_of_its_manual(songlab):
    plugin = shutil.copy("plugin.txt", "mine.py")
    rows = songlab("evaluate", "plays.txt", "--plugin", plugin, "--format", "json").json
    assert (rows[-1]["method"], round(rows[-1]["map"], 4)) == ("two-steps", 0.2023)


def test_the_defaults_of_a_version_1_link_do_not_count_as_changed_by_hand():
    methods = recsys.from_link("http://localhost/?data=demo&methods=hpf,bpr").methods
    assert methods[0].inference == "paper" and not is_exploratory(methods, tuned=[])
