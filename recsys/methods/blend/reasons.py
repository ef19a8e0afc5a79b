"""Puts the blend's evidence for one song into plain words.

Each sentence is a fact about the listener and the song, true whichever way it moves the score.
"""

from typing import cast

import numpy as np
from scipy.sparse import csr_matrix

from recsys.data.history import Histories
from recsys.methods.blend.parts import Parts
from recsys.methods.factors import FactorMethod
from recsys.methods.method import product_parts
from recsys.words import count, listing

EXPLAINED_AS = {
    "history": "popularity",
    "walks": "item-item",
    "play counts": "item-item",
    "collaborations": "artist",
    "titles": "artist",
    "releases": "artist",
    "recency": "trends",
}
"""An explanation counts these groups of signals as part of another that readers know."""
MOST_NAMED = 2
"""A sentence names at most this many songs or artists."""


class Evidence:
    def __init__(self, parts: Parts, history: Histories, song: int) -> None:
        self.parts, self.history, self.song = parts, history, song
        self.catalogue, self.played = parts.data.catalogue, history.plays.indices

    def sentence(self, kind: str) -> str:
        return {
            "popularity": self._popularity,
            "item-item": self._similar_songs,
            "user-user": self._similar_listeners,
            "als": self._taste,
            "artist": self._artist,
            "similar artists": self._similar_artists,
            "genre": self._genre,
            "trends": lambda: "What this listener and others have played lately",
            "follows": self._follows,
            "repeats": self._repeats,
        }[kind]()

    def _quoted(self, songs: np.ndarray) -> str:
        names = [
            f"“{self.catalogue.titles[own] or self.catalogue.label(own)}”"
            for own in songs[:MOST_NAMED]
        ]
        more = [f"{len(songs) - MOST_NAMED:,} more"] if len(songs) > MOST_NAMED else []
        return listing([*names, *more])

    def _behind(self, part: str) -> np.ndarray:
        """Returns the songs or listeners that a part's score comes from, the strongest first."""
        return product_parts(self.parts.model(part).scores(self.history), self.song)[0]

    def _played_with(self, groups: csr_matrix) -> np.ndarray:
        """Returns the other played songs that are in the same group as the song."""
        same = self.played[groups.indices[self.played] == groups.indices[self.song]]
        return same[same != self.song]

    def _popularity(self) -> str:
        return f"It has {count(self.parts.data.listeners[self.song], 'listener')}"

    def _similar_songs(self) -> str:
        if len(songs := self._behind("items")):
            return f"It shares listeners with {self._quoted(songs)}, which they play"
        return "It is close to none of their songs"

    def _similar_listeners(self) -> str:
        if not len(users := self._behind("users")):
            return "No similar listener plays it"
        sharers = np.asarray(self.parts.data.plays[users][:, self.played].sign().sum(axis=0))[0]
        shared = self.played[np.argsort(-sharers, kind="stable")[: np.count_nonzero(sharers)]]
        who = count(len(users), "similar listener")
        return f"It is played by {who}, with whom they share {self._quoted(shared)}"

    def _taste(self) -> str:
        als = self.parts.model("als")
        shares = cast(FactorMethod, als.method).shares(als, self.history, self.song)
        if not (shares > 0).any():
            return "None of their songs points to it by overall taste"
        strongest = np.argsort(-shares, kind="stable")[: min(MOST_NAMED, np.sum(shares > 0))]
        return f"How it fits their overall taste, above all {self._quoted(self.played[strongest])}"

    def _artist(self) -> str:
        state, artist = self.parts.state, self.catalogue.artists[self.song]
        if not artist:
            return "Its artist is unknown"
        if len(songs := self._played_with(state["version"])):
            return f"They play another version of it: {self._quoted(songs)}"
        if len(songs := self._played_with(state["album"])):
            return f"They play {self._quoted(songs)}, from the same album by {artist}"
        if len(songs := self._played_with(state["artist.artists"])):
            return f"They play {self._quoted(songs)}, also by {artist}"
        if len(songs := self._played_with(state["lead"])):
            return f"They play {self._quoted(songs)}, with the same lead artist"
        return f"They play nothing else by {artist}"

    def _similar_artists(self) -> str:
        artists, similar = self.parts.state["artist.artists"].indices, self.parts.state["kin"]
        closeness = similar[artists[self.played]][:, [artists[self.song]]].toarray().ravel()
        near = self.played[np.argsort(-closeness, kind="stable")[: np.count_nonzero(closeness)]]
        if not len(near):
            return "None of their other artists is close to its artist"
        if not (names := list(dict.fromkeys(filter(None, self.catalogue.artists[near])))):
            return "Its artist shares fans with songs of theirs that have no name"
        return f"Its artist shares fans with {listing(names[:MOST_NAMED])}, whom they play"

    def _genre(self) -> str:
        if not (genre := self.catalogue.genres[self.song]):
            return "Its genre is unknown"
        same = len(self._played_with(self.parts.state["genre"]))
        return f"It is {genre}, like {same:,} of their other songs"

    def _follows(self) -> str:
        if len(songs := self._behind("follows")):
            return f"People play it around the time of {self._quoted(songs)}, which they play"
        return "It seldom follows any of their songs"

    def _repeats(self) -> str:
        plays = self.history.plays[0, self.song]
        return f"They have played it {count(plays, 'time')}" if plays else "It is new to them"
