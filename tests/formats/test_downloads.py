"""Downloads, against a server on this machine."""

import hashlib
import io
import os
import subprocess
import sys
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import recsys
from recsys.formats import downloads
from recsys.formats.downloads import DOWNLOADS, Download, Remote, download

BODY = b"u\ta\t1\nv\tb\t2\n"


@pytest.fixture
def served(monkeypatch):
    """File name to (status, body, announced length)."""
    answers = {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body, length = answers.get(self.path[1:], (404, b"", 0))
            self.send_response(status)
            self.send_header("Content-Length", str(length or len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("SONGLAB_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield answers
        server.shutdown()


def wanted(**checks):
    return Download(
        "Set", "", "", (Remote("http://127.0.0.1/plays.txt", **checks),), "plays.txt", ""
    )


SUM = {"checksum": f"sha256:{hashlib.sha256(BODY).hexdigest()}"}


@pytest.mark.parametrize(
    ("answer", "checks", "cause"),
    [
        ((200, BODY, 999), SUM, "Connection broken"),
        ((404, b"", 0), SUM, "404"),
        ((200, b"<html>Sorry</html>", 0), {}, "web page"),
        ((200, BODY + b"x", 0), SUM, "checksum is wrong"),
        ((200, BODY, 0), {"lines": {"plays.txt": 3}}, "2 lines where 3"),
    ],
)
def test_a_failure_leaves_nothing_and_says_what_to_do(served, tmp_path, answer, checks, cause):
    served["plays.txt"] = answer
    with pytest.raises(
        recsys.SonglabError, match=f"{cause}.*Fetch http://127.0.0.1/plays.txt by hand"
    ):
        download(wanted(**checks), tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_cancelled_download_leaves_nothing(served, tmp_path):
    def cancel(done):
        raise KeyboardInterrupt

    served["plays.txt"] = (200, BODY, 0)
    with pytest.raises(KeyboardInterrupt):
        download(wanted(), tmp_path, cancel)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("by_hand", [False, True])
def test_msd_becomes_the_kaggle_file_and_its_hidden_halves(
    served, songlab, tmp_path, monkeypatch, by_hand
):
    challenge, tracks, mismatches = DOWNLOADS["msd"].remotes
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name in challenge.lines:
            _, part, _, half = name.rpartition("/")[2].removesuffix(".txt").split("_")
            archive.writestr(name, f"{part}\t{half}\t1")
    small = (
        replace(challenge, lines=dict.fromkeys(challenge.lines, 1)),
        replace(tracks, checksum=None),
        replace(mismatches, lines={}),
    )
    monkeypatch.setitem(downloads.DOWNLOADS, "msd", replace(DOWNLOADS["msd"], remotes=small))
    folder = tmp_path / "data"
    folder.mkdir()
    (folder / mismatches.name).write_text("\n")
    served[tracks.name] = (200, b"T<SEP>visible<SEP>Band<SEP>Tune\n", 0)
    if by_hand:
        (folder / challenge.name).write_bytes(stream.getvalue())
    else:
        served[challenge.name] = (200, stream.getvalue(), 0)

    outcome = songlab("download", "msd")

    assert outcome.code == 0
    assert "non-commercial" in outcome.err
    assert (folder / DOWNLOADS["msd"].test).read_text() == "valid\thidden\t1\ntest\thidden\t1\n"
    assert (folder / mismatches.name).read_text() == "\n"
    summary = songlab("inspect", "--format", "json").json
    assert (summary["users"], summary["named_songs"]) == (2, 1)


KILLED_MIDWAY = """import os, pathlib, sys
from recsys.formats.downloads import Download, Remote, download
wanted = Download("", "", "", (Remote("http://127.0.0.1/plays.txt"),), "", "")
download(wanted, pathlib.Path(sys.argv[1]), lambda done: done > 0.5 and os.kill(os.getpid(), 9))
"""


def test_what_a_killed_download_left_is_never_used_and_is_cleared_away(served, tmp_path):
    served["plays.txt"] = (200, BODY * 100_000, 0)
    assert subprocess.run([sys.executable, "-c", KILLED_MIDWAY, tmp_path]).returncode
    [half] = tmp_path.glob("*/plays.txt")
    assert 0 < half.stat().st_size < len(BODY) * 100_000
    assert not wanted().is_in(tmp_path)
    for path in (half, half.parent):
        os.utime(path, (0, 0))
    served["plays.txt"] = (200, BODY, 0)
    download(wanted(**SUM), tmp_path)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [BODY]
