"""A change to any input changes a task's key."""

from dataclasses import fields, is_dataclass, replace

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix

import recsys
from recsys.data.arrays import index
from recsys.engine.scoring import result_of
from recsys.evaluation.scoring import Scoring
from recsys.runtime.disk import Disk
from recsys.runtime.keys import key_of
from recsys.runtime.tasks import Store
from tests.logs import CUT, rows_of_log


def each_change(value, path=""):
    """Yields copies of a value that differ from it in one place, however deep that lies."""
    if is_dataclass(value):
        for name in (own.name for own in fields(value)):
            for place, changed in each_change(getattr(value, name), f"{path}.{name}"):
                copy = replace(value)
                object.__setattr__(copy, name, changed)
                yield place, copy
    elif isinstance(value, csr_matrix):
        yield path, value * 2
    elif isinstance(value, pd.Index):
        yield path, index([*value[:-1], "another"])
    elif isinstance(value, np.ndarray):
        changed = value.copy()
        changed.flat[-1] += 1
        yield path, changed
    elif isinstance(value, tuple):
        yield path, (*value, "more")
    else:
        yield path, "another"


def test_a_change_anywhere_in_the_data_or_the_scoring_changes_the_key(log):
    scoring = Scoring(recsys.load(rows_of_log(log)).filter(min_songs=2).split(cut=CUT), k=600)
    keys = {place: key_of(changed) for place, changed in each_change(scoring)}
    assert {".split.whole.skips.events.times", ".split.whole.catalogue.since"} <= keys.keys()
    assert len({key_of(scoring), *keys.values()}) == len(keys) + 1


def test_equal_values_that_were_made_apart_have_one_key(log):
    rows = rows_of_log(log)
    first, second = (
        result_of(Scoring(recsys.load(rows).split(), k=k), recsys.HPF(factors=3)) for k in (10, 50)
    )
    assert first.key == second.key and repr(first.key) == repr(second.key)


@pytest.mark.parametrize("what", ["a skip's time", "when a name became known"])
def test_a_store_serves_no_stale_split(what, write):
    rows = ["user,song_id,artist,played_at,seconds_played"]
    rows += ["u,a,A,2024-01-01 10:00,200", "v,b,,2024-01-02 10:00,200", "v,a,A,2024-03-02 9:00,200"]
    early, late = "u,b,,2024-01-05 10:00,3", "u,b,,2024-03-05 10:00,3"
    if what != "a skip's time":
        early, late = (
            f"w,b,{a},2024-01-05 10:00,200\nw,b,B,2024-03-05 10:00,200" for a in ("B", "")
        )
    store, trains, prints = Store(disk=Disk()), [], set()
    for last in (early, late):
        study = recsys.Study(plays=write("log.csv", "\n".join([*rows, last])), cut="2024-02-01")
        run = recsys.Run(study, store)
        trains.append(run.split.train)
        prints.add(run.data.fingerprint)
    knows = [own.skips is not None or own.artists[1] == "B" for own in trains]
    assert knows == [True, False] and len(prints) == 2
