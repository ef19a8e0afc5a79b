"""This code beside an earlier commit's, in turns, on the same files. It needs the git history."""

import argparse
import io
import os
import re
import subprocess
import sys
import tarfile
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import recsys
from benchmarks.app import start
from benchmarks.common import SCRATCH, header, made_up, row
from benchmarks.features import SHAPES
from benchmarks.logs import made_up_log
from recsys.formats import export
from tests import browser as drive

ROOT = Path(__file__).parent.parent
TIMED = """import sys, time, recsys
method = getattr(recsys, sys.argv[1])()
recsys.evaluate(recsys.demo(100, 200).split(), [recsys.ItemItem(), recsys.ALS(factors=2)])
rules, split = recsys.Rules(per_artist=int(sys.argv[3])), recsys.load(*sys.argv[4:]).split()
started = time.perf_counter()
method.fit(split.train) if sys.argv[2] == "fit" else recsys.evaluate(split, [method], rules=rules)
print(time.perf_counter() - started)"""


def long_histories():
    """The pairs of a log of 1,000 listeners, as triplets, which every version reads alike."""
    path = SCRATCH / "long.txt"
    if not path.exists():
        path.write_bytes(export.triplets(recsys.load(made_up_log(1000))))
    return [path]


def one_giant():
    rng, path = np.random.default_rng(0), SCRATCH / "giant.txt"
    rows = [("giant", song, 1) for song in range(50_000)]
    rows += [(user, song, 1) for user in range(100) for song in rng.choice(50_000, 10, False)]
    pd.DataFrame(rows).to_csv(path, sep="\t", header=False, index=False)
    return [path]


def one_artist(users=68_000):
    """About 900,000 rows, in which one artist owns all songs but one in a thousand."""
    plays, _ = made_up(users=users, catalogue=users, names=0)
    names = plays.with_name("one_artist.txt")
    lines = (
        f"TR{at}<SEP>{song}<SEP>Artist {0 if at % 1000 else at}<SEP>Title {at}\n"
        for at, song in enumerate(recsys.load(plays).songs)
    )
    names.write_text("".join(lines), encoding="utf-8")
    return [plays, names]


def python(tree, *words):
    environment = os.environ | {"PYTHONPATH": str(tree), "SONGLAB_CACHE_MB": "0"}
    command = [sys.executable, *map(str, words)]
    return subprocess.run(
        command, cwd=tree, env=environment, check=True, capture_output=True, text=True
    )


def in_library(method, step, files, tree, per_artist=0):
    return float(python(tree, "-c", TIMED, method, step, per_artist, *files()).stdout)


def evaluate(tree):
    (plays, songs), started = made_up(), time.perf_counter()
    python(tree, "-m", "recsys", "evaluate", plays, "--songs", songs)
    return time.perf_counter() - started


def per_trial(method, tree):
    done = python(tree, "-m", "recsys", "tune", made_up()[0], "--method", method, "--seconds=60")
    return 60 / int(re.search(r"in (\d+) trial", done.stderr)[1])


def first_lists(tree):
    """With new data, and then with the same again."""
    plays, songs = made_up()
    with drive.chromium() as browser, tempfile.TemporaryDirectory() as cache:
        options = {"cwd": tree, "PYTHONPATH": tree, "SONGLAB_CACHE_DIR": cache}
        with start(browser, plays, "--songs", songs, **options) as (page, new):
            drive.settle(page)
        with start(browser, plays, "--songs", songs, **options) as (_, again):
            return new, again


# Name: what gives its seconds, and of how many runs the median is taken.
STEPS = {
    "Start to the first list: new data / opened before": (first_lists, 5),
    "`evaluate`, nothing cached": (evaluate, 1),
    "Item-item's fit on long histories": (
        partial(in_library, "ItemItem", "fit", long_histories),
        1,
    ),
    "User-user for everybody, Kaggle x10": (
        partial(in_library, "UserUser", "score", SHAPES["Kaggle x10"]),
        1,
    ),
    **{
        f"`per_artist=1` where one artist owns nearly all songs, {method}": (
            partial(in_library, method, "score", one_artist, per_artist=1),
            1,
        )
        for method in ("ItemItem", "Popularity")
    },
    "HPF at Kaggle size, fit and score": (partial(in_library, "HPF", "score", made_up), 2),
    "HPF on data of middling size, fit and score": (
        partial(in_library, "HPF", "score", partial(made_up, 30_000, 80_000, names=0)),
        1,
    ),
    "The blend, fit and score": (partial(in_library, "Blend", "score", made_up), 1),
    "The blend, with a listener of 50,000 songs": (
        partial(in_library, "Blend", "score", one_giant),
        1,
    ),
    **{
        f"Auto-tune of `{method}`, per trial": (partial(per_trial, method), 1)
        for method in ("item-item", "user-user", "hpf")
    },
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit")
    parser.add_argument("--only", default="", help="the steps whose name has this text")
    args = parser.parse_args()
    earlier = SCRATCH / f"commit-{args.commit}"
    if not earlier.exists():
        packed = subprocess.check_output(["git", "archive", args.commit], cwd=ROOT)
        with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
            archive.extractall(earlier, filter="data")
    for tree in (ROOT, earlier):  # Compiles the kernels.
        python(tree, "-m", "recsys", "evaluate", SHAPES["Small"]()[0])
    header("Step", "Now", args.commit, "Ratio")
    for name, (step, runs) in STEPS.items():
        if args.only in name:
            turns = [(step(ROOT), step(earlier)) for _ in range(runs)]
            now, then = np.median(turns, axis=0).reshape(2, -1)
            row(
                name,
                _listed(now, "{:.3g} s"),
                _listed(then, "{:.3g} s"),
                _listed(then / now, "{:.1f}x"),
            )


def _listed(values, look):
    return " / ".join(map(look.format, values))


if __name__ == "__main__":
    main()
