"""Data to time, and a table to print."""

import argparse
import hashlib
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

import recsys
from recsys.data.arrays import index, joined
from recsys.formats import export

SCRATCH = Path(tempfile.gettempdir()) / "songlab-bench"


def arguments(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("plays", nargs="?", type=Path, help="default: made-up data of Kaggle size")
    parser.add_argument("--songs", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    return parser


def files(args):
    return (args.plays, args.songs) if args.plays else made_up(seed=args.seed)


def made_up(users=110_000, catalogue=180_000, history=1.0, names=1_000_000, seed=0):
    """Files in the MSD's layout, with ids as long as its own."""
    folder = SCRATCH / f"{users}-{catalogue}-{history}-{names}-{seed}"
    plays, songs = folder / "triplets.txt", folder / "unique_tracks.txt"
    if not folder.exists():
        data = recsys.demo(users, catalogue, seed, history, times=False)
        names = max(names, len(data.songs))
        ids = index([f"SO{_digest(number)[:16].upper()}" for number in range(names)])
        catalogue = replace(data.catalogue, songs=ids[: len(data.songs)])
        data = replace(data, users=index(list(map(_digest, data.users))), catalogue=catalogue)
        order = np.random.default_rng(seed).permutation(names)
        song, named = ids[order], data.catalogue.describe(order % len(data.songs))
        columns = [pa.array(c, pa.large_string()) for c in (song, named["artist"], named["title"])]
        lines = joined("TR", columns[0], *(part for c in columns for part in ("<SEP>", c)), "\n")
        folder.mkdir(parents=True)
        plays.write_bytes(export.triplets(data))
        songs.write_text("".join(lines.to_pylist()), encoding="utf-8")
    return plays, songs


def _digest(value):
    return hashlib.sha1(str(value).encode()).hexdigest()


def header(*cells):
    print()
    row(*cells)
    print("|" + "---|" * len(cells))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
