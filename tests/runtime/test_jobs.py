import threading

import pytest

import recsys
from recsys.runtime.jobs import Jobs
from recsys.runtime.tasks import Store, Task


def waiting_task(runs, release):
    def make(work):
        runs.append(1)
        while not release.wait(0.005):
            work.progress(0.5)
        return "done"

    return Task("Waiting", make)


def test_equal_requests_share_a_job_that_goes_on_while_anyone_waits():
    jobs, runs, release = Jobs(), [], threading.Event()
    task = waiting_task(runs, release)
    job = jobs.want(Store(), task, "one")
    assert jobs.want(Store(), task, "two") is job
    jobs.keep_only("one", [])
    assert not job.finished.wait(0.1)
    release.set()
    assert job.finished.wait(10)
    assert (job.value, runs) == ("done", [1])


@pytest.mark.parametrize("leaves", ["moves on", "closes the tab"])
def test_a_job_that_nobody_waits_for_stops_and_can_start_again(leaves):
    present, release = {"tab"}, threading.Event()
    jobs, task = Jobs(present.__contains__), waiting_task([], release)
    job = jobs.want(Store(), task, "tab")
    jobs.keep_only("tab", []) if leaves == "moves on" else present.clear()
    assert job.finished.wait(10)
    assert (job.value, job.error) == (None, None)
    present.add("tab")
    release.set()
    again = jobs.want(Store(), task, "tab")
    assert again.finished.wait(10)
    assert again.value == "done"


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (recsys.SonglabError("Too big."), "Too big."),
        (MemoryError(), "out of memory"),
        (KeyError("x"), "KeyError"),
        (SystemExit(3), "SystemExit"),
    ],
)
def test_a_failure_becomes_a_message(error, message):
    def fail(progress):
        raise error

    job = Jobs().want(Store(), Task("Fitting", fail), "tab")
    assert job.finished.wait(10)
    assert message in str(job.error)
