"""Guesses from a new release's content what its plays would have taught the blend."""

import numpy as np

from recsys.data.arrays import membership
from recsys.dataset import Dataset
from recsys.methods.content.groups import album_codes
from recsys.methods.method import State


def learn_guesses(data: Dataset, state: State) -> State:
    """Returns each song's taste factors and listeners, as its artist, album and traits suggest."""
    is_played, factors = data.listeners > 0, state["als.songs"]
    logs = np.log1p(data.listeners, dtype=np.float32)
    guesses: State = {}
    levels = {"artist": data.catalogue.artist_codes, "album": album_codes(data.catalogue)}
    for level, codes in levels.items():
        sizes = np.bincount(codes, is_played)[codes].astype(np.float32)
        means = membership(codes, is_played / np.maximum(sizes, 1)).T
        guesses |= {
            f"{level} songs": sizes,
            f"{level} factors": (means @ factors)[codes],
            f"{level} listeners": (means @ logs)[codes],
        }
    traits = state["content.vectors"]
    known = np.column_stack([factors, logs - logs[is_played].mean()])[is_played]
    guessed = traits @ np.linalg.lstsq(traits[is_played], known)[0]
    guesses["trait factors"] = np.ascontiguousarray(guessed[:, :-1])
    guesses["trait listeners"] = np.exp(guessed[:, -1])
    return {f"guess.{name}": values for name, values in guesses.items()}
