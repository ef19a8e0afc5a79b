import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import recsys
from recsys.cli import main
from recsys.engine import launch
from recsys.formats import export
from recsys.methods import registry
from tests.support import PLAYS, Outcome, triplets

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("SONGLAB_EXAMPLES", "60")),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """No test sees the user's cache or data folder, or another test's plug-ins."""
    monkeypatch.setenv("SONGLAB_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("SONGLAB_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("SONGLAB_RUNS_DIR", str(tmp_path / "runs"))
    # Streamlit leaves a page in this place, which every process spawned later would run.
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    methods = dict(registry.METHODS)
    yield
    registry.METHODS.clear()
    registry.METHODS.update(methods)
    registry.PLUGIN_FILES.clear()
    launch.configure(None)


@pytest.fixture(scope="session")
def data():
    return recsys.demo(users=300, catalogue=400, seed=1, times=False)


@pytest.fixture(scope="session")
def log():
    return recsys.demo(users=300, catalogue=400, seed=1)


@pytest.fixture(scope="session")
def split(data):
    return data.split(seed=0)


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def tiny_file(write):
    return write("plays.txt", triplets(PLAYS))


@pytest.fixture
def files(data, tmp_path):
    """The arguments that name `data` as files."""
    with (tmp_path / "plays.txt").open("wb") as plays, (tmp_path / "names.txt").open("wb") as names:
        export.write_triplets(data, plays)
        export.write_names(data, names)
    return [tmp_path / "plays.txt", "--songs", tmp_path / "names.txt"]


@pytest.fixture
def songlab(capfd):
    def run(*arguments):
        try:
            code = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            code = stop.code
        return Outcome(code, *capfd.readouterr())

    return run


@pytest.fixture(scope="session")
def real():
    """Real listening data, whose licences forbid shipping it."""
    folder = Path(os.environ.get("SONGLAB_TEST_DATA", Path(__file__).parents[2] / "shared"))
    if not (folder / "data" / "msd-10k").is_dir():
        pytest.skip("No real data: set SONGLAB_TEST_DATA to run this.")
    return folder
