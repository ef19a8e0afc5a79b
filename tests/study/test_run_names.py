"""Naming, renaming and deleting saved runs never loses one by accident."""

import shutil
import unicodedata
from pathlib import Path

import pytest

import recsys
from recsys.saved import runs as saved

SAMPLES = Path(__file__).parents[1] / "released" / "0.2" / "runs-1"


@pytest.fixture(autouse=True)
def folder(isolated):
    return shutil.copytree(SAMPLES, saved.runs_folder())


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


@pytest.mark.parametrize("name", ["हिन्दी", "มีนาคมนี้", "می\u200cشود", "三月", "v1.2-a+b", "Free"])
def test_a_run_is_renamed_in_any_script_and_stays_the_same(folder, name):
    before, order = contents(folder / "free"), saved.names()
    recsys.rename_run("free", name)
    assert saved.names() == [name if own == "free" else own for own in order]
    assert contents(recsys.load_run(name).folder) == before


def test_a_name_is_the_same_however_its_accents_are_typed(songlab, files):
    apart = unicodedata.normalize("NFD", "Été")
    assert songlab("evaluate", *files, "--method=popularity", "--save", apart).code == 0
    assert recsys.load_run(apart).name == recsys.load_run("Été").name == "Été"


@pytest.mark.parametrize(
    "name",
    [
        *("rare", "RARE", "\uff52are", "ra\u200dre", "", "..", "../up", "a/b", "a\\b", "c:d", "a."),
        *("a ", "-a", "\u0301a", "a\u202eb", "a\0", "a\udc80", "NUL", "com1.x", "\U00020000" * 64),
    ],
)
def test_a_name_that_is_taken_or_could_be_misread_is_refused(folder, name):
    before = contents(folder)
    with pytest.raises(recsys.SonglabError):
        recsys.rename_run("free", name)
    assert contents(folder) == before


def test_a_name_that_is_taken_at_the_last_moment_is_not_replaced(folder, monkeypatch):
    before = contents(folder)
    monkeypatch.setattr(saved, "check_name", lambda name, apart_from: name)
    with pytest.raises(recsys.SonglabError, match="is taken"):
        recsys.rename_run("free", "rare")
    assert contents(folder) == before


@pytest.mark.parametrize("name", ["", ".", "..", "../runs", "free/..", "missing"])
def test_only_a_run_can_be_deleted(folder, name):
    with pytest.raises(recsys.SonglabError, match="no saved run"):
        recsys.delete_run(name)
    assert contents(folder) == contents(SAMPLES)


def test_files_of_ones_own_are_neither_deleted_nor_moved(folder, write):
    notes, photo = write("runs/free/notes.txt", "mine"), write("runs/photos/a.png", "mine")
    with pytest.raises(recsys.SonglabError, match="did not write"):
        recsys.delete_run("free")
    with pytest.raises(recsys.SonglabError, match="holds no saved run"):
        recsys.rename_run("photos", "other")
    assert notes.exists() and photo.exists()


def test_a_deletion_that_is_cut_short_leaves_no_half_of_a_run(monkeypatch):
    monkeypatch.setattr(shutil, "rmtree", lambda *_, **__: None)
    recsys.delete_run("free")
    assert recsys.saved_runs()[["name", "problem"]].values.tolist() == [["rare", ""]]


def test_the_command_renames_and_deletes_even_a_damaged_run(songlab, folder):
    (folder / "free" / saved.FACTS).write_text("[" * 100_000)
    assert "damaged" in songlab("runs").out
    assert songlab("runs", "rare", "--delete", "free").code == 1
    assert songlab("runs", "--delete", "rare", "--delete", "free").code == 1
    assert songlab("runs", "--rename", "free", "old").code == 0
    assert songlab("runs", "--delete", "old").code == 0
    assert [path.name for path in folder.iterdir()] == ["rare"]
