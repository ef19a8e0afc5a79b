"""Runs under a name, and two of them side by side."""

import shutil
from pathlib import Path

import pytest

import recsys
from recsys.saved import runs as saved

SAMPLES = Path(__file__).parents[1] / "released" / "0.2" / "runs-1"
METHODS = ["--method", "popularity", "--method", "item-item"]


def test_a_change_of_rules_is_paired_and_the_lists_are_compared(songlab, files):
    assert songlab("evaluate", *files, *METHODS, "--save", "free").code == 0
    songlab("evaluate", "--rerun", "free", "--set", "rules.per_artist=1", "--save", "capped")
    free = recsys.Run(recsys.load_run("free").study).evaluate()
    capped = free.with_rules(recsys.Rules(per_artist=1))
    changes = recsys.compare_runs("free", "capped")
    assert changes.differences.values.tolist() == [["rules.per_artist", "0", "1"]]
    row = changes.figures.set_index(["method", "figure"]).loc["item-item", "map"]
    gap = capped.ap("item-item") - free.ap("item-item")
    assert row["change"] == pytest.approx(gap.mean())
    assert row["high"] - row["low"] == pytest.approx(
        2 * 1.968 * gap.std(ddof=1) / 300**0.5, rel=1e-3
    )
    tops = zip(free.results["item-item"].tops, capped.results["item-item"].tops, strict=True)
    kept = sum(len(set(before) & set(after)) for before, after in tops) / (20 * 300)
    assert changes.lists.set_index("method")["kept"]["item-item"] == pytest.approx(kept)
    assert "clearly lower" in songlab("runs", "free", "capped").err
    assert [row["name"] for row in songlab("runs", "--format", "json").json] == ["capped", "free"]


def test_a_study_reruns_on_new_data_from_anywhere(songlab, files, write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    songlab(
        "evaluate",
        "plays.txt",
        "--songs=names.txt",
        *METHODS,
        "--set=rules.per_artist=1",
        "--save=March",
    )
    rows = files[0].read_text().splitlines(keepends=True)
    users = set(recsys.load(files[0]).users[:100])
    joined = [f"new-{row}" for row in rows if row.split()[0] in users]
    later = write("later/april.txt", "".join(rows + joined))
    monkeypatch.chdir(later.parent)
    rows = songlab("evaluate", later, "--rerun=March", "--save=April", "--format=json").json
    assert [row["artists_per_list"] for row in rows] == [20, 20]
    assert recsys.load_run("March").on(later) == recsys.load_run("April").study
    found = songlab("runs", "March", "April", "--format=json").json
    assert {"what": "number of listeners", "before": "300", "after": "400"} in found["differences"]
    assert found["lists"][0]["users"] == 300
    assert found["figures"][0]["paired_change"] != found["figures"][0]["change"]


@pytest.mark.parametrize("name", ["first", "FIRST", "../up", ".hidden", "", "a/b", "x" * 65])
def test_saving_never_overwrites_or_leaves_its_folder(songlab, files, name):
    songlab("evaluate", *files, "--method=popularity", "--save=first")
    before = {path: path.read_bytes() for path in saved.runs_folder().rglob("*.*")}
    assert songlab("evaluate", *files, *METHODS, f"--save={name}").code == 1
    assert {path: path.read_bytes() for path in saved.runs_folder().rglob("*.*")} == before


@pytest.mark.parametrize(
    ("file", "content", "problem"),
    [
        ("run.json", '{"version": 2}', "of version 2"),
        ("run.json", '{"version": 1}', "damaged"),
        ("study.toml", "[", "damaged"),
        ("listeners.parquet", "PAR1", "damaged"),
    ],
)
def test_a_damaged_or_newer_run_is_refused_and_the_others_are_listed(
    songlab, file, content, problem
):
    (shutil.copytree(SAMPLES, saved.runs_folder()) / "free" / file).write_text(content)
    assert problem in songlab("runs", "free", "rare").err
    assert "Made-up demo data" in songlab("runs").out
