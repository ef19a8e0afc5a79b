"""The command as a process, among pipes, redirections and signals."""

import json
import os
import shlex
import signal
import subprocess
import sys
import time

import pytest

import recsys
from recsys.runtime import threads

posix = pytest.mark.skipif(os.name != "posix", reason="It needs a POSIX shell.")
SONGLAB = shlex.join([sys.executable, "-m", "recsys"])


def shell(line, folder):
    return subprocess.run(line, shell=True, cwd=folder, capture_output=True, text=True)


@posix
def test_a_file_is_written_though_nobody_reads_the_notes(files, tmp_path):
    shell(f"{SONGLAB} evaluate plays.txt --method popularity -o out.csv 2>&1 | true", tmp_path)
    assert (tmp_path / "out.csv").read_text("utf-8-sig").startswith("method,map")


@posix
def test_standard_output_by_name_adds_to_a_log(files, write, tmp_path):
    log = write("log", "earlier\n")
    shell(f"{SONGLAB} inspect plays.txt -o /dev/stdout >> log", tmp_path)
    assert log.read_text().startswith("earlier\n") and "300" in log.read_text()


@posix
def test_closed_streams_give_no_traceback(files, tmp_path):
    closed = shell(f"{SONGLAB} inspect plays.txt >&-", tmp_path)
    assert (closed.returncode, "is closed" in closed.stderr) == (1, True)
    quiet = shell(f"{SONGLAB} inspect plays.txt --format json 2>&-", tmp_path)
    assert json.loads(quiet.stdout)["users"] == 300


@posix
def test_ctrl_c_while_starting():
    process = subprocess.Popen(
        [*shlex.split(SONGLAB), "tune", "--method=hpf"],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    time.sleep(0.7)
    process.send_signal(signal.SIGINT)
    assert (b"Traceback" in process.communicate()[1], process.returncode) == (False, 130)


@pytest.mark.skipif(sys.platform != "linux", reason="It needs /proc, which even root cannot fill.")
def test_an_unwritable_folder_is_found_before_the_work(songlab, files, monkeypatch):
    monkeypatch.setattr(recsys.Run, "evaluate", None)
    assert "Cannot write in /proc" in songlab("evaluate", *files, "-o", "/proc/out.csv").err


def test_a_number_of_5000_digits_gives_a_message(songlab, write):
    file = write("plays.json", '[{"user": "a", "song": "b", "plays": %s}]' % ("9" * 5000))
    outcome = songlab("inspect", file)
    assert (outcome.code, outcome.err.startswith("songlab: plays.json")) == (1, True)


def test_a_containers_limit_bounds_the_free_memory(write, monkeypatch):
    monkeypatch.setattr(threads, "MEMORY_LIMITS", (write("none", "max\n"), "missing"))
    assert threads.free_memory() > 10**7
    monkeypatch.setattr(threads, "MEMORY_LIMITS", (write("small", "1000000\n"),))
    assert threads.free_memory() == 0


def test_check_gives_the_librarys_figures(songlab, files, split):
    rows = json.loads(songlab("check", *files, "--method=item-item", "--format=json").out)
    expected = recsys.check_scores(recsys.ItemItem().fit(split.train), split).summary
    assert rows[0]["win_chance"] == pytest.approx(expected["win_chance"])


def test_a_command_is_quoted_for_windows_there(monkeypatch):
    study = recsys.Study(plays=r"C:\my logs\plays.txt", title="Tom's review")
    monkeypatch.setattr(sys, "platform", "win32")
    line = recsys.to_command(study)
    assert line == 'songlab report "C:\\my logs\\plays.txt" --title "Tom\'s review"'
    assert recsys.from_command(line) == study
