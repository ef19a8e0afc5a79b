"""Offers the public data sets. A download belongs to the server, and outlives any tab."""

import threading
from dataclasses import dataclass
from pathlib import Path

import streamlit as st

from recsys.formats import folder
from recsys.formats.downloads import DOWNLOADS, Download, download
from recsys.formats.downloads.transfer import Meter, forget
from recsys.runtime.jobs import Job
from recsys.runtime.progress import turn
from recsys.runtime.tasks import Store, Task, Work
from recsys.ui.tab import Tab
from recsys.ui.waiting import JOBS, SERVER
from recsys.ui.widgets import button, show

POLL_SECONDS = 0.5


@dataclass(frozen=True)
class _Transfer:
    job: Job[bool]
    meter: Meter


_transfers: dict[tuple[Path, str], _Transfer] = {}
"""This holds the latest transfer of each data set, by its folder and its name."""
_one_at_a_time = threading.Semaphore()


def cards(tab: Tab) -> None:
    target = folder.data_folder()
    for place, (name, wanted) in zip(st.columns(3, border=True), DOWNLOADS.items(), strict=True):
        with place:
            show("heading", wanted.title, wanted.about)
            show("note", f"From {wanted.remotes[0].url.split('/')[2]}. {wanted.terms}")
            transfer = _transfers.get((target, name))
            if transfer and not transfer.job.finished.is_set():
                st.fragment(_progress, run_every=POLL_SECONDS)(transfer, name)
            elif wanted.is_in(target):
                _open_buttons(tab, name, wanted)
            else:
                if transfer and transfer.job.error:
                    show("notice", transfer.job.error.problem, "error")
                icon = ":material/download:"
                button("Download", _start, name, key=f"get-{name}", icon=icon)
                if (drafts := wanted.drafts_in(target)) and not _running():
                    label = "Discard the unfinished download"
                    button(label, _discard, drafts, key=f"discard-{name}", type="tertiary")


def _running() -> list[Job[bool]]:
    return [own.job for own in _transfers.values() if not own.job.finished.is_set()]


def _start(name: str) -> None:
    """Starts a download. Two sets may share a file, so it waits for the one before it."""
    target, meter = folder.data_folder(), Meter()
    if (known := _transfers.get((target, name))) and not known.job.finished.is_set():
        return

    def run(work: Work) -> bool:
        with turn(_one_at_a_time, work.progress):
            download(DOWNLOADS[name], target, work.progress, meter)
        return True

    job = JOBS.want(Store(), Task(f"Downloading {name}", run, is_kept=False), SERVER)
    _transfers[target, name] = _Transfer(job, meter)


def _cancel(transfer: _Transfer) -> None:
    JOBS.keep_only(SERVER, [job.key for job in _running() if job is not transfer.job])


def _discard(drafts: list[Path]) -> None:
    if not _running():  # Another tab may have started a download that writes to them.
        for draft in drafts:
            forget(draft)


def _progress(transfer: _Transfer, name: str) -> None:
    if transfer.job.finished.is_set():
        st.rerun()
    st.progress(min(transfer.job.progress, 1.0))
    show("note", str(transfer.meter) if transfer.meter.file else "Waiting to start…")
    button("Cancel", _cancel, transfer, key=f"cancel-{name}")


def _open_buttons(tab: Tab, name: str, wanted: Download) -> None:
    def use(test: str | None) -> None:
        names = {"plays": wanted.plays, "songs": wanted.songs, "test": test}
        tab.open({role: folder.data_folder() / own for role, own in names.items() if own})
        tab.look(section="folder")

    button("Open", use, None, key=f"open-{name}", type="primary")
    if wanted.test:
        button("Open with its own test set", use, wanted.test, key=f"test-{name}")
