"""Fetching one file over HTTP, through failures."""

import time
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path

from recsys.errors import SonglabError
from recsys.runtime.progress import Progress

PAUSES = (1, 2, 4, 8)
"""Seconds before each further try. A try that gets further than any before starts them anew."""
TIMEOUT = 30
CHUNK_BYTES = 2**16
WORTH_RETRYING = (408, 416, 425, 429, 500, 502, 503, 504)


@dataclass
class Meter:
    """How far a download has come, for whoever shows it."""

    file: str = ""
    done: int = 0
    total: int = 0
    """Bytes, or 0 if the server does not say."""
    trouble: str = ""
    """Why it is waiting to try again, if it is."""

    def __str__(self) -> str:
        of_total = f" of {self.total / 1e6:,.1f}" if self.total else ""
        state = f"{self.file}: {self.done / 1e6:,.1f}{of_total} MB."
        return f"{state} Trying again, as {self.trouble}" if self.trouble else state


class _PassingError(Exception):
    """Another try may succeed."""


def fetch(url: str, draft: Path, progress: Progress, meter: Meter) -> None:
    """Complete `draft`. What an earlier try left there is kept, if the server can go on from it."""
    meter.file, meter.done, meter.total = url.rpartition("/")[2], 0, 0
    pauses, furthest = iter(PAUSES), 0
    while True:
        try:
            _try(url, draft, progress, meter)
            return
        except _PassingError as error:
            meter.trouble = str(error)
        if meter.done > furthest:
            pauses, furthest = iter(PAUSES), meter.done
        if (pause := next(pauses, None)) is None:
            raise SonglabError(meter.trouble)
        until = time.monotonic() + pause
        while time.monotonic() < until:
            progress(_share(meter))
            time.sleep(min(pause, 0.1))


def forget(draft: Path) -> None:
    for path in (draft, _version_of(draft)):
        path.unlink(missing_ok=True)


def _version_of(draft: Path) -> Path:
    """Holds the server's mark of the file's version, so that two versions are never joined."""
    return draft.with_name(f"{draft.name}-version")


def _share(meter: Meter) -> float:
    return min(meter.done / meter.total, 1) if meter.total else 0


def _try(url: str, draft: Path, progress: Progress, meter: Meter) -> None:
    import requests

    have, version = draft.stat().st_size if draft.exists() else 0, _version_of(draft)
    headers = {"Accept-Encoding": "identity"}
    if have:
        headers["Range"] = f"bytes={have}-"
        if version.exists() and (mark := version.read_text()):
            headers["If-Range"] = mark
    try:
        with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT) as response:
            if response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                forget(draft)
            if not response.ok:
                fault = f"the server answered with the error {response.status_code}."
                is_passing = response.status_code in WORTH_RETRYING
                raise _PassingError(fault) if is_passing else SonglabError(fault)
            goes_on = response.status_code == HTTPStatus.PARTIAL_CONTENT
            length = response.headers.get("Content-Length", "")
            meter.done, meter.trouble = have if goes_on else 0, ""
            meter.total = meter.done + int(length) if length.isdecimal() else 0
            with draft.open("ab" if goes_on else "wb") as stream:
                version.write_text(
                    response.headers.get("ETag") or response.headers.get("Last-Modified", "")
                )
                for chunk in response.iter_content(CHUNK_BYTES):
                    meter.done += stream.write(chunk)
                    progress(_share(meter))
    except requests.exceptions.ChunkedEncodingError as error:
        raise _PassingError("the connection broke off.") from error
    except requests.RequestException as error:
        raise _PassingError("the server could not be reached, or stopped answering.") from error
