"""Small data and plain reference formulas that several tests share."""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import recsys
from recsys.data.arrays import index
from recsys.data.history import Histories
from recsys.engine import validation
from recsys.evaluation.scoring import Scoring
from recsys.ranking import pair_scores
from recsys.runtime.tasks import Store

ROOT = Path(__file__).parent.parent

PLAYS = [
    ("u3", "b", 2),
    ("u3", "a", 1500),
    ("u1", "a", 1),
    ("u1", "c", 4),
    ("u1", "d", 1),
    ("u2", "b", 3),
    ("u2", "c", 1),
    ("u2", "e", 6),
]
MARKUP = [
    ("=2*3", "@cell"),
    ("</script><i>Slant</i>", "![pic](pic.png)"),
    ("**Loud** <img src=pic.png>", "x_y_z $1 or $2"),
    ("-Dash-", "+7"),
    (":blue[Sky]", ":tada:"),
]
"""Artists and titles that a page, a chart or a spreadsheet could take for instructions."""

QUICK = {
    "hpf": {"factors": 5, "iterations": 15, "restarts": 2},
    "als": {"factors": 8, "iterations": 15, "regularization": 10},
    "bpr": {"factors": 8, "iterations": 20},
    "blend": {"factors": 4, "splits": 2, "candidates": 60, "epochs": 3},
}
"""Settings that suit the tests' small data."""

ODD_DATA = {
    "one user": [("u", "a", 1), ("u", "b", 2), ("u", "c", 3), ("u", "d", 1)],
    "one song": [("u1", "a", 1), ("u2", "a", 5)],
    "one row": [("u", "a", 1)],
    "one song each": [(f"u{i}", f"s{i}", 1) for i in range(6)],
    "everything played": [(f"u{u}", f"s{s}", 1 + s) for u in range(3) for s in range(5)],
    "nothing shared": [(f"u{u}", f"s{u}-{s}", 1) for u in range(3) for s in range(5)],
    "huge counts": [(u, s, 2_000_000_000 - p) for u, s, p in PLAYS],
}


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


def quick(method):
    return method(**QUICK.get(method.name, {}))


def validation_of(train):
    return Scoring(Store().run(validation.inner_split(train, 0)), sample=validation.USERS)


def triplets(rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


def markup_names():
    return "".join(
        f"T<SEP>{s}<SEP>{a}<SEP>{t}\n" for s, (a, t) in zip("abcde", MARKUP, strict=True)
    )


def dataset(rows):
    return recsys.load(pd.DataFrame(rows, columns=["user", "song", "plays"]))


def renamed(data, **columns):
    """With other artists or titles."""
    texts = {name: index(values) for name, values in columns.items()}
    return replace(data, catalogue=replace(data.catalogue, **texts))


def rows_of(data):
    entries = data.plays.tocoo()
    return sorted(zip(data.users[entries.row], data.songs[entries.col], entries.data, strict=True))


def events_of(data):
    entries = data.plays.tocoo()
    return sorted(
        (str(data.users[entries.row[pair]]), str(data.songs[entries.col[pair]]), int(time))
        for block in data.events.blocks()
        for pair, time in zip(block.pairs, block.times, strict=True)
    )


def dense_scores(model):
    users, songs = model.data.plays.shape
    scores = model.scores(Histories.of(model.data, np.arange(users)))
    pairs = pair_scores(scores, np.arange(users + 1) * songs, np.tile(np.arange(songs), users))
    return pairs.reshape(users, songs)


def average_precision(ranked, hidden, k):
    hits, total = 0, 0.0
    for rank, song in enumerate(ranked[:k], start=1):
        if song in hidden:
            hits += 1
            total += hits / rank
    return total / min(k, len(hidden))


def code_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def example_plugin():
    return code_blocks("docs/your-own-method.md", "python")[0]
