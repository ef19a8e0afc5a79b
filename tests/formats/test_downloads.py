"""Downloads, against a server on this machine."""

import hashlib
import io
import subprocess
import sys
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from streamlit.testing.v1 import AppTest

import recsys
from recsys.formats import downloads
from recsys.formats.downloads import DOWNLOADS, Download, Remote, download, transfer

QUIET_SECONDS = 20
BODY = b"u\ta\t1\nv\tb\t2\n"


@pytest.fixture
def served(monkeypatch):
    """Maps a file's name to status, body, announced length and any headers, or to a handler."""
    answers = {"over": threading.Event()}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            answer = answers.get(self.path[1:], (404, b"", 0))
            status, body, length, *more = answer(self) if callable(answer) else answer
            self.send_response(status)
            self.send_header("Content-Length", str(length or len(body)))
            for name, value in ({"ETag": '"first"'} | dict(*more)).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)
            if len(body) < length and answers.get("stalls"):
                answers["over"].wait(QUIET_SECONDS)
                answers["spoke"] = True

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("SONGLAB_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(transfer, "PAUSES", (0, 0))
        yield answers
        answers["over"].set()
        server.shutdown()


def wanted(**checks):
    return Download(
        "Set", "", "", (Remote("http://127.0.0.1/plays.txt", **checks),), "plays.txt", ""
    )


SUM = {"checksum": f"sha256:{hashlib.sha256(BODY).hexdigest()}"}


@pytest.mark.parametrize(
    ("answer", "checks", "cause"),
    [
        ((503, b"", 0), SUM, "error 503"),
        ((404, b"", 0), SUM, "404"),
        ((200, b"<html>Sorry</html>", 0), {}, "web page"),
        ((200, BODY + b"x", 0), SUM, "checksum is wrong"),
        ((200, BODY, 0), {"lines": {"plays.txt": 3}}, "2 lines where 3"),
    ],
)
def test_a_failure_leaves_nothing_and_says_what_to_do(served, tmp_path, answer, checks, cause):
    served["plays.txt"] = answer
    with pytest.raises(
        recsys.SonglabError, match=f"{cause}.*fetch http://127.0.0.1/plays.txt by hand"
    ):
        download(wanted(**checks), tmp_path)
    assert not list(tmp_path.iterdir())


LARGE = bytes(range(256)) * 2000


def covering(start, end):
    return {"Content-Range": f"bytes {start}-{end - 1}/{len(LARGE)}"}


def in_pieces(asked):
    """Fails once, and then sends a third of the file at a time."""

    def answer(request):
        start = int(request.headers.get("Range", "=0-").partition("=")[2].rstrip("-"))
        asked.append((start, request.headers.get("If-Range")))
        if len(asked) == 1:
            return 503, b"", 0
        body, covers = LARGE[start : start + 3 * 2**16], covering(start, len(LARGE))
        return 206 if start else 200, body, len(LARGE) - start, covers

    return answer


@pytest.mark.parametrize("stalls", [False, True])
def test_a_download_goes_on_where_it_was_cut_or_stalled(served, tmp_path, monkeypatch, stalls):
    asked, meter = [], transfer.Meter()
    monkeypatch.setattr(transfer, "TIMEOUT", 0.3)
    served.update({"plays.txt": in_pieces(asked), "stalls": stalls})
    download(wanted(), tmp_path, meter=meter)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [LARGE]
    assert asked == [(0, None), (0, None), (3 * 2**16, '"first"'), (6 * 2**16, '"first"')]
    assert str(meter) == "plays.txt: 0.5 of 0.5 MB."


def test_a_server_that_always_cuts_is_given_up_on_in_a_sentence(served, tmp_path):
    served["plays.txt"] = (200, LARGE[: 2**17], len(LARGE))
    with pytest.raises(recsys.SonglabError, match=r"plays\.txt: the connection broke off\. Start"):
        download(wanted(), tmp_path)
    assert not wanted().is_in(tmp_path)


CUT = 2**17
WEAK = {"ETag": 'W/"first"'}


def in_turn(asked, *replies):
    def answer(request):
        asked.append((request.headers.get("Range"), request.headers.get("If-Range")))
        return replies[len(asked) - 1]

    return answer


@pytest.mark.parametrize(
    "resumed",
    [
        (206, LARGE, 0, covering(0, len(LARGE))),
        (206, LARGE[CUT + 1 :], 0, covering(CUT + 1, len(LARGE))),
        (206, LARGE[CUT:], 0),
        (206, bytes(len(LARGE) - CUT), 0, covering(CUT, len(LARGE)) | {"ETag": '"second"'}),
    ],
    ids=["too early", "too late", "no range", "another version"],
)
def test_a_reply_that_does_not_continue_the_draft_is_not_joined_to_it(served, tmp_path, resumed):
    asked = []
    served["plays.txt"] = in_turn(asked, (200, LARGE[:CUT], len(LARGE)), resumed, (200, LARGE, 0))
    download(wanted(), tmp_path)
    assert (tmp_path / "plays.txt").read_bytes() == LARGE
    assert asked == [(None, None), (f"bytes={CUT}-", '"first"'), (None, None)]


def test_a_short_range_is_followed_up_and_a_weak_etag_is_never_sent(served, tmp_path):
    asked = []
    served["plays.txt"] = in_turn(
        asked,
        (200, LARGE[:CUT], len(LARGE), WEAK),
        (206, LARGE[CUT : 2 * CUT], 0, covering(CUT, 2 * CUT) | WEAK),
        (206, LARGE[2 * CUT :], 0, covering(2 * CUT, len(LARGE)) | WEAK),
    )
    download(wanted(), tmp_path)
    assert (tmp_path / "plays.txt").read_bytes() == LARGE
    assert asked == [(None, None), (f"bytes={CUT}-", None), (f"bytes={2 * CUT}-", None)]


@pytest.mark.parametrize("waiting_for", ["the headers", "the body", "the next try"])
def test_cancelling_does_not_wait_for_the_server(served, tmp_path, monkeypatch, waiting_for):
    meter, asked = transfer.Meter(), []

    def answer(request):
        if asked:
            served["spoke"] = True
        asked.append(request.path)
        if waiting_for == "the headers":
            served["over"].wait(QUIET_SECONDS)
            served["spoke"] = True
        return (200, b"u", len(BODY)) if waiting_for == "the body" else (503, b"", 0)

    def cancel(done):
        states = {"the headers": asked, "the body": meter.total, "the next try": meter.trouble}
        if states[waiting_for]:
            raise KeyboardInterrupt

    monkeypatch.setattr(transfer, "PAUSES", (QUIET_SECONDS,))
    served.update({"plays.txt": answer, "stalls": True})
    with pytest.raises(KeyboardInterrupt):
        download(wanted(), tmp_path, cancel, meter)
    assert "spoke" not in served


def test_the_app_discards_a_draft(tmp_path, monkeypatch):
    monkeypatch.setenv("SONGLAB_DATA_DIR", str(tmp_path / "data"))
    draft = DOWNLOADS["lastfm-2k"].remotes[0].draft_in(tmp_path / "data")
    draft.parent.mkdir()
    draft.write_bytes(BODY)
    page = AppTest.from_string("from recsys.ui.data.download import cards; cards(None)")
    page.run(timeout=60).button(key="discard-lastfm-2k").click().run()
    assert not list(draft.parent.iterdir())
    assert [button.label for button in page.button] == ["Download"] * len(DOWNLOADS)


def test_a_cancelled_download_leaves_no_data_file(served, tmp_path):
    def cancel(done):
        raise KeyboardInterrupt

    served["plays.txt"] = (200, BODY, 0)
    with pytest.raises(KeyboardInterrupt):
        download(wanted(), tmp_path, cancel)
    assert not list(tmp_path.glob("[!.]*"))


@pytest.mark.parametrize("by_hand", [False, True])
def test_msd_becomes_the_kaggle_file_and_its_hidden_halves(
    served, songlab, tmp_path, monkeypatch, by_hand
):
    challenge, tracks, mismatches = DOWNLOADS["msd"].remotes
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name in sum(challenge.unpack.values(), ()):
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


def test_what_a_killed_download_left_gives_way_to_a_server_that_starts_again(served, tmp_path):
    served["plays.txt"] = (200, BODY * 100_000, 0)
    assert subprocess.run([sys.executable, "-c", KILLED_MIDWAY, tmp_path]).returncode
    [half] = tmp_path.glob(".plays.txt.download")
    assert 0 < half.stat().st_size < len(BODY) * 100_000
    assert not wanted().is_in(tmp_path)
    served["plays.txt"] = (200, BODY, 0)
    download(wanted(**SUM), tmp_path)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [BODY]
