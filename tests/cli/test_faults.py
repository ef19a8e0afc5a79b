"""A killed process or a full disk never damages a file, and the next run recovers."""

import os
import signal
import subprocess
import sys

import pytest

from tests.support import ROOT

pytestmark = pytest.mark.skipif(os.name != "posix", reason="Needs POSIX signals and limits.")

KILL_AT_REPLACE = "os.replace = lambda *_: os.kill(os.getpid(), 9)"
KILL_AT_RENAME = "os.rename = lambda *_: os.kill(os.getpid(), 9)"
KILL_IN_FIT = (
    "import recsys.methods.hpf as hpf; hpf.DenseHPF._converged = lambda *_: os.kill(os.getpid(), 9)"
)
DISK_FULL = "resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))"


def run_with(fault, *arguments):
    code = "import os, resource, sys, recsys.cli, recsys.ranking; recsys.ranking.warm_up()\n"
    code += f"{fault}\nsys.exit(recsys.cli.main(sys.argv[1:]))"
    command = [sys.executable, "-B", "-c", code, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=ROOT)


@pytest.mark.parametrize(
    ("fault", "cached"),
    [(KILL_IN_FIT, False), (KILL_AT_REPLACE, False), (KILL_AT_REPLACE, True)],
    ids=["in a fit", "in a cache write", "in an export"],
)
def test_killed(songlab, files, write, fault, cached, monkeypatch, tmp_path):
    arguments = ["recommend", *files, "--all", "--method", "hpf", "--format", "csv"]
    with monkeypatch.context() as patch:
        if not cached:
            patch.setenv("SONGLAB_CACHE_DIR", str(tmp_path / "elsewhere"))
        expected = songlab(*arguments).out
    output = write("lists.csv", "old")

    assert run_with(fault, *arguments, "-o", output).returncode == -signal.SIGKILL
    assert output.read_text() == "old"
    assert songlab(*arguments, "-o", output).code == 0
    assert output.read_text("utf-8") == expected


def test_a_full_disk_costs_only_the_cache_and_is_named_for_an_export(files, write, tmp_path):
    output = write("lists.csv", "old")
    outcome = run_with(DISK_FULL, "recommend", *files, "--all", "-o", output)
    assert (outcome.returncode, outcome.stderr) == (1, f"songlab: {output}: File too large.\n")
    assert output.read_text() == "old"
    assert not list(tmp_path.rglob("*.partial"))
    assert run_with(DISK_FULL, "evaluate", *files).stdout.count("\n") == 5


@pytest.mark.parametrize("fault", [KILL_AT_RENAME, DISK_FULL])
def test_a_save_that_fails_loses_no_run_and_leaves_no_half_of_one(songlab, files, fault):
    arguments = ["evaluate", *files, "--method=popularity", "--save"]
    songlab(*arguments, "first")
    outcome = run_with(fault, *arguments, "second")
    assert outcome.returncode and "Traceback" not in outcome.stderr
    assert [row["name"] for row in songlab("runs", "--format=json").json] == ["first"]
    assert songlab(*arguments, "second").code == songlab("runs", "first", "second").code == 0


@pytest.mark.parametrize("fault", [KILL_AT_REPLACE, DISK_FULL])
def test_a_model_file_is_whole_or_as_it_was(songlab, files, write, fault):
    arguments = ["fit", *files, "--method=item-item", "-o", write("model", "")]
    songlab(*arguments)
    before = arguments[-1].read_bytes()
    outcome = run_with(fault, *arguments, "--set=rules.per_artist=1")
    assert outcome.returncode and "Traceback" not in outcome.stderr
    assert arguments[-1].read_bytes() == before
