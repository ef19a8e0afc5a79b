"""Fetches one file over HTTP, and goes on from where a failure left it."""

import re
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import Any

from recsys.errors import SonglabError
from recsys.runtime.progress import Progress

PAUSES = (1, 2, 4, 8)
"""These seconds pass before each further try. A try that gets further than any starts them anew."""
TIMEOUT = 30
POLL_SECONDS = 0.1
CHUNK_BYTES = 2**16
WORTH_RETRYING = (408, 416, 425, 429, 500, 502, 503, 504)


@dataclass
class Meter:
    """A meter tells whoever shows a download how many bytes it has, and of how many if known."""

    file: str = ""
    done: int = 0
    total: int = 0
    trouble: str = ""
    """This says why the download is waiting to try again, if it is."""

    def __str__(self) -> str:
        of_total = f" of {self.total / 1e6:,.1f}" if self.total else ""
        state = f"{self.file}: {self.done / 1e6:,.1f}{of_total} MB."
        return f"{state} Trying again, as {self.trouble}" if self.trouble else state


class _PassingError(Exception):
    """Another try may succeed."""


def fetch(url: str, draft: Path, progress: Progress, meter: Meter) -> None:
    """Completes `draft`, and keeps what an earlier try left there if the server can resume."""

    def report() -> None:
        progress(min(meter.done / meter.total, 1) if meter.total else 0)

    meter.file, meter.done, meter.total = url.rpartition("/")[2], 0, 0
    pauses, furthest = iter(PAUSES), 0
    while True:
        try:
            return _try(url, draft, report, meter)
        except _PassingError as error:
            meter.trouble = str(error)
        if meter.done > furthest:
            pauses, furthest = iter(PAUSES), meter.done
        if (pause := next(pauses, None)) is None:
            raise SonglabError(meter.trouble)
        _cancellable(partial(time.sleep, pause), report)


def forget(draft: Path) -> None:
    for path in (draft, _version_of(draft)):
        path.unlink(missing_ok=True)


def _version_of(draft: Path) -> Path:
    """Returns the file with the server's mark of a draft's version, so that none are mixed."""
    return draft.with_name(f"{draft.name}-version")


def _cancellable[T](call: Callable[[], T], report: Callable[[], None]) -> T:
    """Waits for a call that blocks, and meanwhile calls `report`, which cancels by raising."""
    outcome = Future[T]()

    def run() -> None:
        try:
            outcome.set_result(call())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()  # A pool's thread would hold up the exit.
    while not wait([outcome], POLL_SECONDS).done:
        report()
    return outcome.result()


def _try(url: str, draft: Path, report: Callable[[], None], meter: Meter) -> None:
    import requests

    have = draft.stat().st_size if draft.exists() else 0
    version = _version_of(draft).read_text() if have and _version_of(draft).exists() else ""
    headers = {"Accept-Encoding": "identity"}
    if have:
        headers["Range"] = f"bytes={have}-"
    if version and not version.startswith("W/"):  # RFC 9110 forbids a weak ETag here.
        headers["If-Range"] = version
    get = partial(requests.get, url, headers=headers, stream=True, timeout=TIMEOUT)
    try:
        with _cancellable(get, report) as response:
            _prepare(draft, have, version, response, meter)
            read = partial(next, response.iter_content(CHUNK_BYTES), b"")
            try:
                with draft.open("ab") as stream:
                    while chunk := _cancellable(read, report):
                        meter.done += stream.write(chunk)
                        report()
            finally:  # Closing would wait for a read that is still blocked.
                with suppress(ValueError, RuntimeError, OSError):  # The read is over already.
                    response.raw.shutdown()
    except requests.exceptions.ChunkedEncodingError as error:
        raise _PassingError("the connection broke off.") from error
    except requests.RequestException as error:
        raise _PassingError("the server could not be reached, or stopped answering.") from error
    if meter.done < meter.total:
        raise _PassingError("the server sent only a part of the file.")


def _prepare(draft: Path, have: int, version: str, response: Any, meter: Meter) -> None:
    """Checks a reply, and leaves in the draft only what the reply's body goes on from."""
    status, headers = response.status_code, response.headers
    if status == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
        forget(draft)
    if not response.ok:
        fault = f"the server answered with the error {status}."
        raise _PassingError(fault) if status in WORTH_RETRYING else SonglabError(fault)
    sent_version = headers.get("ETag") or headers.get("Last-Modified", "")
    if status == HTTPStatus.PARTIAL_CONTENT:
        covered = re.fullmatch(rf"bytes {have}-\d+/(\d+)", headers.get("Content-Range", ""))
        if not covered or sent_version not in ("", version):
            forget(draft)
            raise _PassingError("the server did not go on from where the download had stopped.")
        meter.done, total = have, covered[1]
    else:
        draft.write_bytes(b"")
        _version_of(draft).write_text(sent_version)
        meter.done, total = 0, headers.get("Content-Length", "")
    meter.total, meter.trouble = int(total) if total.isdecimal() else 0, ""
