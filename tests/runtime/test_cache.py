import errno
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import recsys
from recsys.engine.fits import fitting
from recsys.engine.scoring import opening_listener
from recsys.formats.tables.unpack import File
from recsys.methods.registry import BUILT_IN
from recsys.runtime import disk
from recsys.runtime.atomic import replacing
from recsys.runtime.disk import Disk
from recsys.runtime.memory import SHARED, Memory, size_of
from recsys.runtime.tasks import Store
from tests.support import PLAYS, quick, rows_of, triplets


def never(*_):
    raise AssertionError("This should have come from the cache.")


def test_memory_is_bounded_in_bytes_and_drops_the_least_recently_used():
    memory = Memory(25_000)
    for name in "abac":
        memory.get((SHARED, name), lambda _: np.zeros(10_000, np.uint8))
    assert [memory.peek((SHARED, name)) is not None for name in "abc"] == [True, False, True]
    assert 20_000 <= memory.used <= 25_000


def test_a_value_over_the_budget_is_shared_only_while_in_use():
    memory = Memory(10)
    value = memory.get((SHARED, "big"), lambda _: np.zeros(100))
    assert memory.get((SHARED, "big"), never) is value
    del value
    assert memory.peek((SHARED, "big")) is None


def test_simultaneous_requests_make_a_value_once():
    memory, made, together = Memory(10**6), [], threading.Barrier(4)

    def ask(_):
        together.wait()
        return memory.get(
            (SHARED, "key"), lambda _: made.append(threading.Event().wait(0.1)) or "value"
        )

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(ask, range(4))) == ["value"] * 4
    assert len(made) == 1


@pytest.mark.parametrize("method", BUILT_IN, ids=lambda method: method.name)
def test_a_model_from_disk_gives_the_same_lists_and_the_fits_own_time(method, data, monkeypatch):
    first = Store(disk=Disk()).run(fitting(quick(method), data, 0)).model(quick(method), data)
    monkeypatch.setattr(method, "learn", never)
    second = Store(disk=Disk()).run(fitting(quick(method), data, 0)).model(quick(method), data)
    assert second.fit_seconds == first.fit_seconds > 0
    for who in ({"user": data.users[0]}, {"history": list(data.songs[:4])}):
        pd.testing.assert_frame_equal(second.recommend(**who), first.recommend(**who))


def test_the_opening_listener_is_chosen_once_unless_the_data_is_private(
    data, tmp_path, monkeypatch
):
    def opening(**scope):
        store = Store(Memory(), Disk(tmp_path / "kept"), **scope)
        return store.run(opening_listener(data.split(), 0))

    private = opening(scope="a tab")
    assert not (tmp_path / "kept").exists()
    assert opening() == private
    monkeypatch.setattr("recsys.engine.scoring.worth_a_look", never)
    assert opening() == private


@pytest.mark.parametrize("module", ["sources.py", "methods/als.py", "present/listener.py"])
def test_a_change_to_any_module_changes_the_caches_version(module, tmp_path, monkeypatch):
    monkeypatch.setattr(disk, "__file__", str(tmp_path / "runtime" / "disk.py"))
    path, versions = tmp_path / module, set()
    path.parent.mkdir(exist_ok=True)
    for code in ("a = 1", "a = 2"):
        path.write_text(code)
        versions.add(disk.code_version.__wrapped__())
    assert len(versions) == 2


def test_only_a_change_that_needs_it_refits(data):
    keys = [fitting(m, data, 0).key for m in (recsys.UserUser(), recsys.UserUser(neighbours=5))]
    others = [
        fitting(recsys.UserUser(weighting="log"), data, 0).key,
        fitting(recsys.UserUser(), data, 1).key,
    ]
    assert len({*keys}) == 1
    assert len({*keys, *others}) == 3


def test_the_rankers_index_counts_towards_the_budget(data):
    store = Store()
    fit = store.run(fitting(quick(recsys.ALS), data, 0))
    assert fit.index.nbytes > fit.state["songs"].nbytes
    assert store.memory.used >= size_of(fit.state) + fit.index.nbytes


def test_damage_anywhere_in_an_entry_rebuilds_it(tmp_path):
    cache, record = Disk(tmp_path), {"a": np.arange(9), "b": "text"}
    cache.get(("key",), lambda: record)
    (path,) = tmp_path.glob("*.npz")
    whole = path.read_bytes()
    flipped = [
        whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :] for at in range(0, len(whole), 3)
    ]
    for content in (b"", whole[:-40], *flipped):
        path.write_bytes(content)
        found = cache.get(("key",), lambda: record)
        assert (found["a"].tolist(), found["b"]) == (list(range(9)), "text")


def test_an_entry_of_other_code_is_not_used(tmp_path, monkeypatch):
    Disk(tmp_path).get(("key",), lambda: {"a": 1})
    assert Disk(tmp_path).get(("key",), never) == {"a": 1}
    monkeypatch.setattr(disk, "code_version", lambda: "newer")
    assert Disk(tmp_path).get(("key",), lambda: {"a": 2}) == {"a": 2}


def test_the_disk_is_bounded_and_other_files_are_left_alone(write, tmp_path):
    other = write("mine.npz", "x" * 50_000)
    for key in range(9):
        Disk(tmp_path, 30_000).get((key,), lambda: {"a": np.zeros(1000)})
    assert 20_000 < sum(path.stat().st_size for path in tmp_path.glob("*.songlab.npz")) <= 30_000
    assert other.exists()


def test_a_cache_that_cannot_be_written_is_worked_around(write):
    assert Disk(write("file", "") / "cache").get(("key",), lambda: {"a": 1}) == {"a": 1}


def test_a_full_disk_leaves_the_old_file_and_no_draft(write, tmp_path):
    path = write("lists.csv", "old")
    with pytest.raises(OSError, match=r"lists\.csv"), replacing(path) as stream:
        stream.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_data_comes_from_disk_until_its_content_changes(tiny_file, monkeypatch):
    store, study = Store(disk=Disk()), recsys.Study(plays=tiny_file)
    first = recsys.Run(study, store).data
    with monkeypatch.context() as patch:
        patch.setattr("recsys.formats.load.readings", never)
        assert recsys.Run(study, Store(disk=Disk())).data.fingerprint == first.fingerprint
    before = tiny_file.stat()
    threading.Event().wait(0.02)  # File times are coarse.
    tiny_file.write_text(triplets(PLAYS).replace("1500", "1501"))
    os.utime(tiny_file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert ("u3", "a", 1501) in rows_of(recsys.Run(study, store).data)


def test_an_upload_reaches_neither_the_disk_nor_another_scope(tmp_path):
    store, uploads = Store(disk=Disk()), [File("up", triplets(PLAYS).encode()) for _ in range(2)]
    mine, theirs = (recsys.Run(recsys.Study(plays=upload), store) for upload in uploads)
    mine.model(recsys.ItemItem())
    assert mine.store.peek(mine.fitting(recsys.ItemItem()))
    assert theirs.store.peek(theirs.fitting(recsys.ItemItem())) is None
    assert not (tmp_path / "cache").exists()
    assert store.memory.used > 0
    for upload in uploads:
        store.memory.forget(upload.token)
    assert store.memory.used == 0


def test_work_that_ends_after_an_upload_is_forgotten_leaves_nothing_behind():
    store, upload = Store(), File("up", triplets(PLAYS).encode())
    running = recsys.Run(recsys.Study(plays=upload), store)
    store.memory.forget(upload.token)
    running.model(recsys.ItemItem())
    assert store.memory.used == 0
    recsys.Run(recsys.Study(plays=upload), store).model(recsys.ItemItem())  # It is opened again.
    assert store.memory.used > 0
