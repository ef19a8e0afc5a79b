"""Times `content` on a made-up catalogue with a long vector per song.

python -m benchmarks.content [--songs 1000000] [--values 128]
"""

import argparse
import resource
import time
from dataclasses import replace

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_matrix

import recsys
from benchmarks.common import header, row
from recsys.data.arrays import index
from recsys.data.features import Features
from recsys.ranking import warm_up

TASTES, SONGS_PER_ARTIST, SONGS_PER_USER, PLAYS_PER_SONG = 200, 10, 20, 2


def made_up(songs, values):
    """Each listener keeps to one taste, whose songs have vectors around one centre."""
    rng = np.random.default_rng(0)
    played = np.tile(np.arange(songs), PLAYS_PER_SONG)
    tastes = played // SONGS_PER_ARTIST % TASTES
    played = played[np.lexsort((rng.random(len(played)), tastes))]
    users = np.arange(len(played)) // SONGS_PER_USER
    data = recsys.load(pa.table({"user": users, "song": played, "plays": np.ones_like(played)}))
    artists = np.asarray(data.songs, dtype=int) // SONGS_PER_ARTIST
    vectors = rng.standard_normal((songs, values), dtype=np.float32)
    for taste, centre in enumerate(rng.standard_normal((TASTES, values), dtype=np.float32)):
        vectors[artists % TASTES == taste] += centre
    no_tags = csr_matrix((songs, 0)), index([])
    features = Features(index(data.songs), vectors, index(["vector"] * values), *no_tags)
    catalogue = replace(data.catalogue, artists=index(pa.array(artists)))
    return replace(data, catalogue=catalogue, features=features)


def timed(work):
    started = time.perf_counter()
    return work(), time.perf_counter() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--songs", type=int, default=1_000_000)
    parser.add_argument("--values", type=int, default=128)
    args = parser.parse_args()
    data = made_up(args.songs, args.values)
    warm_up()
    model, fit = timed(lambda: recsys.Content().fit(data))
    users = data.users[:: len(data.users) // 20]
    first, *others = (timed(lambda user=user: model.recommend(user))[1] for user in users)
    _, audience = timed(lambda: model.audience(data.songs[0]))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    header("Fit", "First list", "A further list", "A song's audience", "Peak memory, with the data")
    further = f"{np.median(others) * 1000:.0f} ms"
    row(f"{fit:.1f} s", f"{first:.1f} s", further, f"{audience:.1f} s", f"{peak / 1e9:.1f} GB")


if __name__ == "__main__":
    main()
