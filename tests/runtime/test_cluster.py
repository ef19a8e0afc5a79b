"""A real Dask scheduler with two worker processes, on loopback."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import islice

import dask
import pandas as pd
import pytest
from distributed import LocalCluster

import recsys
from recsys.engine import launch, series, validation
from recsys.formats.tables.unpack import File
from recsys.runtime.tasks import Store
from tests.support import ROOT, code_blocks, validation_of
from tests.visit import Visit

pytestmark = pytest.mark.xdist_group("cluster")
METHODS = [recsys.ItemItem(), recsys.HPF(factors=4, restarts=2)]


@contextmanager
def scheduler_with(workers):
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    # Left to itself, Dask drops an idle worker's copy of the data after a while.
    keeping = dask.config.set({"distributed.scheduler.active-memory-manager.start": False})
    with keeping, LocalCluster(n_workers=workers, silence_logs=50, **options) as local:
        yield local


@pytest.fixture(scope="module")
def local():
    with scheduler_with(workers=2) as local:
        yield local


@pytest.fixture
def cluster(local):
    with recsys.Cluster(local.scheduler_address) as cluster:
        yield cluster


@pytest.fixture
def tasks_run(local):
    """How many tasks the scheduler has been given since the test began."""
    before = local.scheduler.n_tasks
    return lambda: local.scheduler.n_tasks - before


def wait_until(is_so):
    deadline = time.monotonic() + 60
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_seeds_and_windows_equal_a_local_run(cluster, split, log, tasks_run):
    for call, own in ((recsys.repeat, split), (recsys.backtest, log.split())):
        pd.testing.assert_frame_equal(call(own, METHODS, 3, cluster=cluster), call(own, METHODS, 3))
    assert tasks_run() >= 6


def test_trials_equal_a_local_run(cluster, split):
    def first_trials(store):
        search = validation.search(
            store, validation_of(split.train), recsys.UserUser(neighbours=3), 600
        )
        return list(islice(search, 8))

    there, here = first_trials(Store(cluster=cluster)), first_trials(Store())
    assert [trial.method for trial in there] == [trial.method for trial in here]
    for trial in filter(lambda trial: trial.is_complete, there):
        assert trial.map == recsys.validate(split.train, trial.method)
    assert recsys.tune(split, recsys.Popularity(by="plays"), cluster=cluster) == recsys.Popularity()


def test_the_commands_give_the_same_output(
    local, songlab, files, log, write, monkeypatch, tasks_run
):
    events = write(
        "log.csv",
        pd.DataFrame(dict(zip(("user", "song", "time"), log.in_order(), strict=True))).to_csv(
            index=False
        ),
    )
    monkeypatch.setattr(recsys.HPF, "block_users", 10)
    plugin = write("mine.py", code_blocks("docs/your-own-method.md", "python")[0])
    methods = ["--plugin", plugin, "--method=two-steps", "--method=hpf", "--set=hpf.factors=4"]
    for command in (
        ["recommend", *files, "--all", "--set=rules.per_artist=1", "--format=csv"],
        ["evaluate", events, "--windows=2", "--format=json", "--set=hpf.restarts=1"],
    ):
        before, here = tasks_run(), songlab(*command, *methods)
        there = songlab(*command, *methods, "--cluster", local.scheduler_address)
        assert (there.code, there.err) == (0, here.err) and tasks_run() > before + 2
        if command[0] == "recommend":
            assert there.out == here.out
        else:
            assert [row["windows"] for row in there.json] == [row["windows"] for row in here.json]


def test_data_goes_to_each_worker_once(cluster, tmp_path):
    class Data:
        def __reduce__(self):
            return arrive, ()

    def arrive():
        with (tmp_path / "arrivals").open("a") as arrivals:
            arrivals.write(f"{os.getpid()}\n")
        return "here"

    def work(item, progress):
        (tmp_path / f"pid-{os.getpid()}").touch()
        deadline = time.monotonic() + 60
        while len(list(tmp_path.glob("pid-*"))) < 2:  # Both take part.
            assert time.monotonic() < deadline
            time.sleep(0.02)
        return item, data

    data = Data()
    for _ in range(2):
        assert list(cluster.map(data, work, range(6))) == [(item, "here") for item in range(6)]
    arrivals = (tmp_path / "arrivals").read_text().split()
    assert len(arrivals) == len(set(arrivals)) == 2


def test_a_users_error_arrives_as_it_is(cluster, split):
    class Broken(recsys.Popularity):
        def learn(self, data, seed, progress):
            return {"counts": data.listeners[:, None] * float("nan")}

    with pytest.raises(recsys.SonglabError, match=r"^popularity gave scores [^.]*\.$"):
        recsys.repeat(split, [Broken()], 2, cluster=cluster)


def test_cancelled_work_stops_on_its_worker_and_the_data_is_dropped(local, data, tmp_path):
    def work(item, progress):
        (tmp_path / "begun").touch()
        try:
            while True:
                progress(0)
                time.sleep(0.02)
        finally:
            (tmp_path / "stopped").touch()

    def cancel(done):
        if (tmp_path / "begun").exists():
            raise KeyboardInterrupt

    with recsys.Cluster(local.scheduler_address) as cluster:
        with pytest.raises(KeyboardInterrupt):
            list(cluster.map(data, work, [0], cancel))
        wait_until((tmp_path / "stopped").exists)
    wait_until(lambda: not local.scheduler.tasks)


def test_the_app_repeats_on_the_cluster_but_keeps_uploads_in_their_tab(cluster, files, tasks_run):
    study = recsys.Study(plays=files[0], methods=["popularity", "item-item"])
    store = Store(cluster=cluster)
    launch.configure(launch.Launch(study, True, store))
    visit = Visit("evaluate", v="2", view="sure").set("button_group", "Seeds", 3)
    assert "3 seeds" in visit.text and not visit.errors and (before := tasks_run()) >= 3

    plays, lists = File("mine.txt", files[0].read_bytes()), File("l.csv", b"user,rank,song\na,1,b")
    songs = File("songs.txt", "\n".join(recsys.load(files[0]).songs[:50]).encode())
    for uploads in ({"plays": plays}, {"only": songs}, {"lists": [lists]}):
        run = recsys.Run(study.with_values(uploads), store)
        for task in series.by_seed(run.store, run.scoring, recsys.Run(study).contenders, 2):
            assert [len(table) for table in run.store.run(task)] == [2]
    assert tasks_run() == before


def test_a_worker_may_be_killed_halfway(cluster, split, tmp_path):
    class Fatal(recsys.ItemItem):
        def learn(self, data, seed, progress):
            if seed == 2 and os.getpid() != here and not (tmp_path / "killed").exists():
                (tmp_path / "killed").touch()
                os.kill(os.getpid(), 9)
            return super().learn(data, seed, progress)

    here = os.getpid()
    there = recsys.repeat(split, [Fatal()], 6, cluster=cluster)
    pd.testing.assert_frame_equal(there, recsys.repeat(split, [Fatal()], 6))
    assert (tmp_path / "killed").exists()


def test_other_code_on_the_workers_is_refused(local, monkeypatch):
    class Another(str):
        def __reduce__(self):  # As the workers see it.
            return str, ("another",)

    monkeypatch.setattr("recsys.runtime.cluster.code_version", lambda: Another("ours"))
    with pytest.raises(recsys.SonglabError, match="need the same Songlab"):
        recsys.Cluster(local.scheduler_address)


def test_a_scheduler_that_is_not_there_is_named(songlab, monkeypatch):
    monkeypatch.setattr("recsys.runtime.cluster.PATIENCE", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for address in (f"tcp://127.0.0.1:{closed.getsockname()[1]}", "", "ftp://127.0.0.1:1"):
            outcome = songlab("tune", "--demo", "--method=popularity", "--cluster", address)
            assert outcome.code == 1
            assert outcome.err.startswith(f"songlab: No Dask scheduler answers at '{address}'.")


def test_a_scheduler_that_has_no_workers_or_has_gone_is_named(split, monkeypatch):
    with scheduler_with(workers=0) as empty, recsys.Cluster(empty.scheduler_address) as cluster:
        monkeypatch.setattr("recsys.runtime.cluster.PATIENCE", 0.3)
        with pytest.raises(recsys.SonglabError, match="has no workers"):
            recsys.repeat(split, METHODS, cluster=cluster)
        empty.close()
        with pytest.raises(recsys.SonglabError, match="is gone"):
            recsys.repeat(split, METHODS, cluster=cluster)


def test_dask_is_imported_only_for_a_cluster_and_its_absence_is_named(files):
    script = """import sys
from recsys.cli import main
command = ["tune", sys.argv[1], "--method=popularity"]
assert main(command) == 0 and not {"dask", "distributed"} & set(sys.modules)
sys.modules["distributed"] = None
main([*command, "--cluster=tcp://127.0.0.1:1"])"""
    done = subprocess.run([sys.executable, "-c", script, files[0]], cwd=ROOT, capture_output=True)
    assert done.returncode == 0 and b"Install Songlab's extra `cluster`." in done.stderr
