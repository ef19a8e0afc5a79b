"""Names each private part of numba and Streamlit that is used, and does without it."""

import errno
import os
import re
import subprocess
import sys
import time
from types import SimpleNamespace
from unittest.mock import Mock

import numba
import pytest

from recsys.ranking import compiled
from recsys.ui import server
from tests import browser as drive
from tests.support import PLAYS, ROOT, triplets

PRIVATE_TO_STREAMLIT = {
    "streamlit.net_util": ["get_external_ip"],
    "streamlit.runtime:get_instance": ["is_active_session", "close_session", "stopped.get_loop"],
    "streamlit.runtime.scriptrunner:get_script_run_ctx": [
        "session_id",
        "is_history_navigation",
        "uploaded_file_mgr.remove_file",
        "session_state._state.clear",
        "session_state._state._new_widget_state.widget_metadata.clear",
        "fragment_storage.clear",
    ],
}
STREAMLIT_PARTS = [(home, part) for home, own in PRIVATE_TO_STREAMLIT.items() for part in own]
KERNELS = {
    "limits.py": "STEP = 1\nPAIR = (0, 0)\n\ndef unrelated():\n    return 'old'\n",
    "helpers.py": """from limits import PAIR, STEP, unrelated
from recsys.ranking.compiled import inner

@inner
def step(number):
    return number + STEP + PAIR[0]
""",
    "by_module.py": """import helpers
from recsys.ranking.compiled import kernel

@kernel
def twice(number):
    return helpers.step(helpers.step(number))
""",
    "by_name.py": """from by_module import twice
from recsys.ranking.compiled import kernel

@kernel
def outer(number):
    return defined_later(number)

@kernel
def defined_later(number):
    return twice(number)
""",
}


@pytest.fixture
def run_kernel(write, tmp_path):
    """Runs a kernel in a new process. Returns its result, and whether its code came from disk."""
    for name, source in KERNELS.items():
        write(name, source)

    def run(prelude=""):
        script = "from by_name import outer\nprint(outer(0), len(outer.stats.cache_hits))"
        own = {"PYTHONPATH": str(ROOT), "NUMBA_CACHE_DIR": str(tmp_path / "machine code")}
        command = [sys.executable, "-B", "-c", f"{prelude}\n{script}"]
        result, hits = subprocess.check_output(command, cwd=tmp_path, env=os.environ | own).split()
        return int(result), bool(int(hits))

    return run


def test_machine_code_is_kept_until_something_in_it_changes(run_kernel, tmp_path):
    def edit(name, old, new):
        (tmp_path / name).write_text((tmp_path / name).read_text().replace(old, new))
        return run_kernel()

    assert run_kernel() == (2, False)
    assert edit("limits.py", "'old'", "'newer'") == (2, True)
    assert edit("helpers.py", "number + STEP", "number + 10 * STEP") == (20, False)
    assert edit("limits.py", "STEP = 1", "STEP = 2") == (40, False)
    assert edit("limits.py", "(0, 0)", "(1, 0)") == (42, False)


def double(number):
    return 2 * number


@pytest.mark.parametrize("step", ["tempfile.TemporaryFile", "os.replace"])
def test_kernels_run_with_no_folder_or_a_full_one_for_their_code(step, tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(step, refusal := Mock(side_effect=OSError(errno.ENOSPC, "No space")))
    assert compiled.kernel(double)(4) == 8
    assert refusal.called and not list(tmp_path.rglob("*.nbc"))


def test_numba_still_has_its_private_parts():
    assert compiled.kernel(double)._cache.save_overload.__name__ == "save_if_there_is_room"
    assert {"_nrt", "forceinline"} <= set(compiled.inner(double).targetoptions)


@pytest.mark.parametrize("option", ["_nrt", "forceinline"])
def test_kernels_run_without_a_private_option_of_numba(option, run_kernel):
    prelude = f"""from numba.core.cpu import CPUTargetOptions
del next(own for own in CPUTargetOptions.__mro__ if "{option}" in vars(own)).{option}"""
    assert run_kernel(prelude) == (2, False)


def test_kernels_run_without_numbas_cache_attribute(monkeypatch):
    monkeypatch.setattr(compiled, "njit", lambda **_: lambda function: function)
    assert compiled.kernel(double)(4) == 8


def stand_in(paths):
    """Returns an object with only these dotted attributes. Each can be called, and says False."""
    heads = {path.partition(".")[0] for path in paths if path}
    own = Mock(spec=list(heads), return_value=False)
    for head in heads:
        rest = [path.partition(".")[2] for path in paths if path.partition(".")[0] == head]
        setattr(own, head, stand_in(rest))
    return own


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
@pytest.mark.parametrize(("home", "part"), STREAMLIT_PARTS)
def test_nothing_fails_without_one_private_part_of_streamlit(home, part, monkeypatch):
    def without_the_part(name):
        found = stand_in([own for own in PRIVATE_TO_STREAMLIT[name] if (name, own) != (home, part)])
        if hasattr(found, "stopped"):
            loop = SimpleNamespace(call_soon_threadsafe=lambda call: call())
            found.stopped.get_loop.return_value = loop
        return (lambda: found) if ":" in name else found

    def at_once(target, daemon):
        return SimpleNamespace(start=target)

    monkeypatch.setattr(server, "resolve_name", without_the_part)
    monkeypatch.setattr(server, "threading", SimpleNamespace(Thread=at_once, Timer=Mock()))
    monkeypatch.setattr(server, "WATCH_SECONDS", 0.001)
    monkeypatch.setattr(server.st, "get_option", lambda _: 0)
    server.prevent_address_lookup()
    server.came_by_history()
    server.drop_state_once_closed()
    upload = SimpleNamespace(name="mine.txt", file_id="1", getvalue=lambda: b"plays")
    assert server.take_over(upload).name == "mine.txt"


@pytest.fixture
def open_app(write):
    """Starts the app after some code has run in its process, and opens its upload page."""
    if not drive.find_chromium():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed.")

    def run(prelude, check):
        script = write("start.py", f"{prelude}\nfrom recsys.cli import main\nmain()")
        flags = ["--demo", "--method=popularity", "--no-browser", "--port={port}"]
        with drive.Server(command=[sys.executable, script, *flags]) as app, drive.chromium() as own:
            check(app, drive.visit(own, app.url + "data?view=upload"))
            assert "Traceback" not in app.log

    return run


@pytest.mark.slow
@pytest.mark.xdist_group("browser")
def test_the_app_starts_and_takes_an_upload_without_any_private_part_of_streamlit(open_app):
    prelude = """from streamlit import net_util
from recsys.ui import server
net_util.get_external_ip = lambda: None
def gone(name):
    raise ImportError(name)
server.resolve_name = gone"""

    def check(app, page):
        drive.upload(page, "Plays", "mine.txt", triplets(PLAYS))
        assert "mine.txt has" in page.inner_text("body")

    open_app(prelude, check)


@pytest.mark.slow
@pytest.mark.xdist_group("browser")
def test_streamlit_still_has_its_private_parts_and_reports_a_closed_tab(open_app):
    prelude = f"""import operator, threading, time
from pkgutil import resolve_name
from recsys.ui import server
def watch(connection):
    while connection.is_open():
        time.sleep(0.05)
    print("CLOSED", flush=True)
def look():
    for home, part in {STREAMLIT_PARTS}:
        operator.attrgetter(part)(resolve_name(home)() if ":" in home else resolve_name(home))
    print("ALL THERE", flush=True)
    threading.Thread(target=watch, args=[server.this_connection()], daemon=True).start()
server.drop_state_once_closed = look"""

    def check(app, page):
        page.wait_for_timeout(1000 * server.GRACE_SECONDS)
        assert "ALL THERE" in app.log and "CLOSED" not in app.log
        page.context.close()
        deadline = time.monotonic() + 20
        while "CLOSED" not in app.log:
            assert time.monotonic() < deadline
            time.sleep(0.1)

    open_app(prelude, check)


def test_each_library_is_reached_into_from_one_module_only():
    inside = r"numba|distributed|dask|streamlit\.(?!typing)|streamlit import"
    pattern = re.compile(rf"^ *(from|import) ({inside})|resolve_name\(.streamlit", re.MULTILINE)
    files = [*(ROOT / "recsys").rglob("*.py"), *(ROOT / "pages").glob("*.py"), ROOT / "app.py"]
    found = {
        file.relative_to(ROOT).as_posix()
        for file in files
        if pattern.search(file.read_text("utf-8"))
    }
    assert found == {
        "recsys/ranking/compiled.py",
        "recsys/runtime/cluster.py",
        "recsys/ui/server.py",
    }
