"""Tags and sound vectors for the demo's songs, which follow their genres, scenes and artists."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

from recsys.data.arrays import index
from recsys.data.features import Features
from recsys.formats.demo.words import GENRES

SOUND_VALUES = 16
OWN_SOUND = 1.5
"""A song differs from its artist by so much, where genres, scenes and artists differ by 1."""
STYLES = ("classic", "modern", "underground", "crossover")
"""Each of a genre's scenes has one of these."""
MOODS = ("bright", "calm", "dark", "dreamy", "driving", "playful", "raw", "tender")
TAGGED = 0.7
"""Each tag that fits a song has been given to it with this chance."""


def features_of(
    songs: pd.Index, artist: np.ndarray, scene: np.ndarray, rng: np.random.Generator
) -> Features:
    """Takes each song's artist and scene by number. A mood goes by the sound."""
    genre = scene % len(GENRES)
    sound = OWN_SOUND * rng.standard_normal((len(songs), SOUND_VALUES), dtype=np.float32)
    for groups in (genre, scene, artist):
        sound += rng.standard_normal((groups.max() + 1, SOUND_VALUES), dtype=np.float32)[groups]
    genres = [own.name.lower() for own in GENRES]
    scenes = [f"{style} {name}" for style in STYLES for name in genres]
    names, column_of = np.unique([*genres, *scenes, *MOODS], return_inverse=True)
    mood = sound[:, : len(MOODS)].argmax(axis=1)
    fitting = np.column_stack([genre, len(genres) + scene, len(genres) + len(scenes) + mood])
    rows, kinds = np.nonzero(rng.random(fitting.shape) < TAGGED)
    entries = (np.ones(len(rows), np.float32), (rows, column_of[fitting[rows, kinds]]))
    tags = csr_matrix(entries, shape=(len(songs), len(names)))
    return Features(songs, sound, index(["sound"] * SOUND_VALUES), tags, index(names.tolist()))
