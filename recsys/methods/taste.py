"""Names a model's taste groups by the artists and the genre that set each apart."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

from recsys.data.arrays import membership
from recsys.data.catalogue import Catalogue

TOP_ARTISTS, ARTISTS_IN_NAME, ARTISTS_COMPARED = 6, 2, 3
"""Groups that have the same first ARTISTS_COMPARED artists are merged."""
GENRE_SHARE, GENRE_LIFT = 0.4, 1.3
"""To name a group, a genre needs this share of it, and so many times its share of all listening."""
TIE_BREAK = 1e-3
"""In a group that is like all listening, the largest artists come first."""


@dataclass(frozen=True)
class TasteGroups:
    table: pd.DataFrame
    members: csr_matrix
    """This maps the method's own groups (rows) to the merged groups of the table (columns)."""

    def shares(self, plays: np.ndarray) -> np.ndarray:
        """Returns each group's share of a listener's plays, given their row of `taste_mix`."""
        merged = (plays @ self.members)[0]
        return merged / (merged.sum() or 1)


def name_groups(catalogue: Catalogue, weights: np.ndarray, plays: np.ndarray) -> TasteGroups:
    """Merges and names groups, given the songs' weights in them and each one's expected plays."""
    by_song = (weights * _ratio(plays, weights.sum(axis=0))).T
    names, by_artist = _by_artist(catalogue, by_song)
    members = membership(np.arange(len(plays)))
    while True:
        leaders = _most_distinctive(members.T @ by_artist)
        same = pd.factorize(pd.Series([frozenset(own[:ARTISTS_COMPARED]) for own in leaders]))[0]
        if same.max() + 1 == len(leaders):
            break
        members = members @ membership(same)
    artists = [[names[artist] for artist in own] for own in leaders]
    genres = _genres(catalogue, members.T @ by_song)
    titles = [", ".join(own[:ARTISTS_IN_NAME]) for own in artists]
    table = {
        "group": np.arange(1, len(artists) + 1),
        "name": [f"{g}: {title}" if g else title for g, title in zip(genres, titles, strict=True)],
        "top_artists": [", ".join(own) for own in artists],
        "genre": genres,
        "share": plays @ members / plays.sum(),
    }
    return TasteGroups(pd.DataFrame(table), members)


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return top / np.where(bottom > 0, bottom, 1)


def _by_artist(catalogue: Catalogue, by_song: np.ndarray) -> tuple[list[str], np.ndarray]:
    """Returns the artists and each group's plays of them. Without artists, songs stand in."""
    songs = np.flatnonzero(catalogue.artists != "")
    if not len(songs):
        return catalogue.titles.where(catalogue.named, catalogue.songs).tolist(), by_song
    _, firsts, codes = np.unique(
        catalogue.artist_codes[songs], return_index=True, return_inverse=True
    )
    return catalogue.artists[songs[firsts]].tolist(), by_song[:, songs] @ membership(codes)


def _most_distinctive(plays: np.ndarray) -> list[list[int]]:
    """Returns for each group the columns that add most to its divergence from all listening."""
    shares = _ratio(plays, plays.sum(axis=1, keepdims=True))
    lift = _ratio(shares, plays.sum(axis=0) / plays.sum())
    divergence = shares * (np.log(np.maximum(lift, TIE_BREAK)) + TIE_BREAK)
    divergence[shares == 0] = -np.inf
    return np.argsort(-divergence, axis=1, kind="stable")[:, :TOP_ARTISTS].tolist()


def _genres(catalogue: Catalogue, by_song: np.ndarray) -> list[str]:
    songs = np.flatnonzero(catalogue.genres != "")
    if not len(songs):
        return [""] * len(by_song)
    codes, names = pd.factorize(catalogue.genres[songs])
    plays = by_song[:, songs] @ membership(codes)
    shares, usual = _ratio(plays, plays.sum(axis=1, keepdims=True)), plays.sum(axis=0) / plays.sum()
    shares[shares < np.maximum(GENRE_SHARE, GENRE_LIFT * usual)] = 0
    return [str(names[own.argmax()]) if own.any() else "" for own in shares]
