"""Each feature through the library and the command line, on data of several shapes."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd

import recsys
from benchmarks.common import header, made_up, row
from recsys.data.search import search
from recsys.data.uses import CORE
from recsys.evaluation.measure import measure
from recsys.evaluation.scoring import Scoring
from recsys.methods.registry import METHODS
from recsys.ranking import warm_up


def flat():
    """Every song as popular as any other: nothing for the ranker's bounds to skip."""
    plays, songs = made_up(users=50_000, catalogue=60_000, names=0, seed=1)
    flat_plays = plays.with_name("flat.txt")
    rows = pd.read_csv(plays, sep="\t", header=None)
    rows[1] = np.random.default_rng(0).choice(rows[1].unique(), len(rows))
    rows.to_csv(flat_plays, sep="\t", header=False, index=False)
    return flat_plays, songs


SHAPES = {
    "Small": lambda: made_up(users=2000, catalogue=10_000, names=0),
    "Kaggle": made_up,
    "Long histories": lambda: made_up(users=5000, catalogue=100_000, history=25, names=0),
    "Few users": lambda: made_up(users=100, catalogue=200_000, history=400, names=0),
    "Flat": flat,
    "Kaggle x10": lambda: made_up(users=1_100_000, catalogue=380_000),
}


def library(plays, songs, timed, methods):
    data = timed("Load", lambda: recsys.load(plays, songs))
    split = timed("Split", data.split)
    user, history = split.train.users[0], list(split.train.songs[:: len(data.songs) // 20])
    timed("First search", lambda: search(data, "blue"))
    timed("Later search", lambda: search(data, "jazz trio"))
    for name in methods:
        model = timed(f"{name}: fit", lambda: METHODS[name]().fit(split.train))  # noqa: B023
        every_use(name, model, split, user, history, timed)


def every_use(name, model, split, user, history, timed):
    timed(f"{name}: MAP, all users", lambda: measure(model, Scoring(split, k=500)))
    song = model.recommend(user)["song"][0]
    timed(
        f"{name}: a new history's list, explained",
        lambda: (model.recommend(history=history), model.explain(song, user)),
    )


def layouts(plays, timed, folder):
    rows = pd.read_csv(plays, sep="\t", names=["user", "song", "plays"])
    rows.to_csv(folder / "plays.csv", index=False)
    rows.to_csv(
        folder / "plays.csv.gz", index=False, compression={"method": "gzip", "compresslevel": 1}
    )
    rows.to_parquet(folder / "plays.parquet")
    events = rows.assign(
        time="2020-01-01 10:00", artist=rows["song"].str[:6], title=rows["song"].str[6:] + ", live"
    )
    events[["user", "time", "artist", "title"]].to_csv(folder / "events.csv", index=False)
    for name in ("plays.csv", "plays.csv.gz", "plays.parquet", "events.csv"):
        timed(f"Load {name}", lambda: recsys.load(folder / name))  # noqa: B023


def command_line(plays, songs, timed, folder):
    environment = os.environ | {"SONGLAB_CACHE_DIR": str(folder / "cache")}
    user = plays.open().readline().split("\t")[0]

    def run(label, *words):
        command = [sys.executable, "-m", "recsys", *map(str, words)]
        timed(
            label, lambda: subprocess.run(command, env=environment, check=True, capture_output=True)
        )

    data = [plays, "--songs", songs]
    run("`--help`", "--help")
    run("`evaluate`, nothing cached", "evaluate", *data)
    run("`inspect`, cached", "inspect", *data)
    run("`report`, fits cached", "report", *data, "-o", folder / "report.html")
    run("`recommend --user`, fitting", "recommend", *data, "--user", user)
    run("`recommend --user`, cached", "recommend", *data, "--user", user)
    run("`recommend --all` as CSV, cached", "recommend", *data, "--all", "-o", folder / "lists.csv")
    run("`split`", "split", *data, "-o", folder)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shape", action="append", choices=SHAPES, help="default: all but x10")
    parser.add_argument("--method", action="append", choices=METHODS, help="default: the core four")
    args = parser.parse_args()
    shapes, table = args.shape or list(SHAPES)[:-1], defaultdict(dict)
    warm_up()
    for shape in shapes:

        def timed(label, work, shape=shape):
            started = time.perf_counter()
            value = work()
            table[label][shape] = f"{time.perf_counter() - started:.2f}"
            return value

        plays, songs = SHAPES[shape]()
        library(plays, songs, timed, args.method or CORE)
        with tempfile.TemporaryDirectory() as folder:
            if not args.method:
                layouts(plays, timed, Path(folder))
                command_line(plays, songs, timed, Path(folder))
    header("Seconds", *shapes)
    for label, cells in table.items():
        row(label, *cells.values())


if __name__ == "__main__":
    main()
