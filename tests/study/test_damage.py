"""Well-formed files whose contents disagree are refused by name, or else work throughout."""

import io
import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

import recsys
from recsys.methods.registry import BUILT_IN
from recsys.saved import runs as saved
from tests.support import ODD_DATA, quick, triplets

RELEASED = Path(__file__).parents[1] / "released" / "0.2"
MODELS = sorted((RELEASED / "models-1").glob("*.songlab"))


def arrays_of(sample):
    with zipfile.ZipFile(sample) as archive:
        names = [name for name in archive.namelist() if name.endswith(".npy")]
        return {name: np.load(io.BytesIO(archive.read(name))) for name in names}


def rewrite(sample, path, arrays):
    with zipfile.ZipFile(sample) as old, zipfile.ZipFile(path, "w") as new:
        new.comment = old.comment
        for name in old.namelist():
            with new.open(name, "w") as entry:
                if name in arrays:
                    np.save(entry, arrays[name])
                else:
                    entry.write(old.read(name))
    return path


def damaged(array, rng):
    """Yields the array shortened along each axis, and with one wrong value."""
    for axis in range(array.ndim):
        if array.shape[axis]:
            yield np.delete(array, -1, axis)
    if array.size:
        wrong = {"f": [np.nan, -1.0], "i": [-1, 10**6], "u": [0, 255], "b": [0, 1], "U": ["?"]}
        changed = array.copy()
        changed.flat[rng.integers(array.size)] = rng.choice(wrong[array.dtype.kind])
        yield changed


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("sample", MODELS, ids=lambda path: path.stem)
def test_a_damaged_array_is_refused_or_every_listener_gets_a_list(sample, tmp_path):
    rng = np.random.default_rng(MODELS.index(sample))
    for name, array in arrays_of(sample).items():
        for changed in damaged(array, rng):
            try:
                model = recsys.load_model(rewrite(sample, tmp_path / "bad", {name: changed}))
            except recsys.SonglabError as error:
                assert "bad is damaged" in str(error), name
                continue
            lists = model.recommend([*model.data.users, "stranger"], n=3)
            assert lists["user"].nunique() == len(model.data.users) + 1, name
            assert len(model.recommend(history=list(model.data.songs[::2]))), name


def test_a_wrong_offset_in_text_is_refused(tmp_path):
    text = arrays_of(MODELS[0])["data.users+text.npy"]
    width = len(recsys.load_model(MODELS[0]).data.users[0])
    text[text.tobytes().rindex(np.array([0, width], np.int64).tobytes()) + 12] = 1
    with pytest.raises(recsys.SonglabError, match="is damaged"):
        recsys.load_model(rewrite(MODELS[0], tmp_path / "bad", {"data.users+text.npy": text}))


def test_a_short_array_is_refused_though_few_songs_are_candidates(log, tmp_path):
    model = recsys.Blend(splits=2, factors=2, epochs=1, candidates=50).fit(log.for_target("all"))
    model.state.pop("part", None)
    recsys.save_model(model, tmp_path / "good")
    recsys.load_model(tmp_path / "good")
    short = {"state.crowd+array.npy": model.state["crowd"][:-1]}
    with pytest.raises(recsys.SonglabError, match="is damaged"):
        recsys.load_model(rewrite(tmp_path / "good", tmp_path / "bad", short))


@pytest.mark.parametrize("name", ODD_DATA)
def test_a_sound_model_of_odd_data_is_not_refused(name, write, tmp_path):
    data = recsys.load(write("plays.txt", triplets(ODD_DATA[name])))
    for kind in BUILT_IN:
        recsys.save_model(quick(kind).fit(data), tmp_path / "model")
        recsys.load_model(tmp_path / "model")


def with_column(table, name, values):
    return table.drop_columns(name).append_column(name, values)


@pytest.fixture
def run_folder():
    return shutil.copytree(RELEASED / "runs-1", saved.runs_folder()) / "free"


@pytest.mark.parametrize(
    "change",
    [
        lambda table: table.drop_columns("ndcg"),
        lambda table: table.drop_columns("top"),
        lambda table: table.slice(1),
        lambda table: table.slice(0, 0),
        lambda table: with_column(table, "ap", table["ap"].cast(pa.string())),
        lambda table: with_column(table, "ap", pa.nulls(len(table), pa.float64())),
        lambda table: with_column(table, "method", pa.repeat("popularity", len(table))),
    ],
)
def test_a_run_with_damaged_listeners_is_refused(run_folder, change):
    path = run_folder / saved.LISTENERS
    parquet.write_table(change(parquet.read_table(path)), path)
    with pytest.raises(recsys.SonglabError, match="run 'free' is damaged"):
        recsys.compare_runs("free", "rare")


@pytest.mark.parametrize(
    "change",
    [
        lambda rows: rows.pop(),
        lambda rows: [row.pop("novelty") for row in rows],
        lambda rows: rows[0].update(mrr="high"),
    ],
)
def test_a_run_with_damaged_figures_is_listed_as_damaged(run_folder, change, monkeypatch):
    facts = json.loads((run_folder / saved.FACTS).read_text())
    change(facts["figures"])
    (run_folder / saved.FACTS).write_text(json.dumps(facts))
    monkeypatch.delattr(parquet, "read_table")  # A listing must not read the listeners.
    problems = recsys.saved_runs().set_index("name")["problem"].to_dict()
    assert problems == {"free": "The saved run 'free' is damaged.", "rare": ""}
