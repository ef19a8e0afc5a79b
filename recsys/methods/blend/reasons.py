"""Puts the blend's evidence for one song into plain words.

Each sentence is a fact about the listener and the song that points the same way as its term. The
network weighs signals in combination, so a term can go against the plain fact. Such terms are
added up under a label that claims nothing.
"""

from typing import cast

import numpy as np
from scipy.sparse import csr_matrix

from recsys.data.history import Histories
from recsys.methods.blend.parts import Parts
from recsys.methods.blend.reading import Signals
from recsys.methods.contract import SongTerm
from recsys.methods.factors import FactorMethod
from recsys.methods.follows import Follows
from recsys.methods.method import Terms, product_parts
from recsys.ranking import Lists
from recsys.words import count, listing

EXPLAINED_AS = {
    "history": "popularity",
    "walks": "item-item",
    "play counts": "item-item",
    "collaborations": "artist",
    "titles": "artist",
    "releases": "artist",
    "recency": "trends",
    "habits": "sitting",
}
"""An explanation counts these groups of signals as part of another that readers know."""
MOST_NAMED = 2
"""A sentence names at most this many songs or artists."""
OTHER_SIGNALS = "Other signals, weighed together"
NOT_SHORTLISTED = "It is too far down the other methods' lists to be weighed in full"
LEAST_TERM = 1e-5


class Evidence:
    """Words the terms of one song. A call for a kind gives empty text where no fact fits."""

    def __init__(
        self, parts: Parts, history: Histories, song: int, candidates: Lists, signals: Signals
    ) -> None:
        self.parts, self.history, self.song = parts, history, song
        self.candidates, self.signals = candidates.songs[0], signals
        self.catalogue, self.played = parts.data.catalogue, history.plays.indices

    def terms(self, totals: dict[str, float]) -> Terms:
        """Returns labelled terms, given what each kind of signal adds to the score's logarithm."""
        terms: dict[str, float] = {}
        for kind, value in totals.items():
            if abs(value) > LEAST_TERM:
                label = self._sentence(kind, is_for=value > 0) or OTHER_SIGNALS
                terms[label] = terms.get(label, 0) + value
        return list(terms.items())

    def _sentence(self, kind: str, is_for: bool) -> str:
        return {
            "popularity": self._popularity,
            "item-item": self._similar_songs,
            "user-user": self._similar_listeners,
            "als": self._taste,
            "artist": self._artist,
            "similar artists": self._similar_artists,
            "genre": self._genre,
            "trends": lambda _: "What this listener and others have played lately",
            "follows": self._follows,
            "repeats": self._repeats,
            "content": self._content,
            "guesses": lambda _: "How songs with such content do among listeners like them",
            "sitting": lambda _: "How it goes with the songs of this sitting",
        }[kind](is_for)

    def _gaps(self, group: str, name: str) -> np.ndarray:
        """Returns by how much the song exceeds each candidate in one signal."""
        values = self.signals[group, name][0]
        return values[self.candidates == self.song] - values[self.candidates >= 0]

    def _if_weak(self, group: str, name: str, sentence: str) -> str:
        """Returns the sentence if most candidates have more of the signal than the song."""
        is_weak = np.mean(self._gaps(group, name) < 0) > 0.5
        return f"{sentence} than most songs considered" if is_weak else ""

    def _quoted(self, songs: np.ndarray) -> str:
        names = [
            f"“{self.catalogue.titles[own] or self.catalogue.label(own)}”"
            for own in songs[:MOST_NAMED]
        ]
        more = [f"{len(songs) - MOST_NAMED:,} more"] if len(songs) > MOST_NAMED else []
        return listing([*names, *more])

    def _behind(self, part: str) -> np.ndarray:
        """Returns the songs or listeners that a part's score comes from, the strongest first."""
        model = self.parts.model(part)
        if isinstance(model.method, Follows):
            return product_parts(model.method.votes(model, self.history), self.song)[0]
        return product_parts(model.scores(self.history), self.song)[0]

    def _played_with(self, groups: csr_matrix) -> np.ndarray:
        """Returns the other played songs that are in the same group as the song."""
        same = self.played[groups.indices[self.played] == groups.indices[self.song]]
        return same[same != self.song]

    def _popularity(self, is_for: bool) -> str:
        has = f"It has {count(self.parts.data.listeners[self.song], 'listener')}"
        if not is_for:
            return self._if_weak("popularity", "listeners", f"{has}, fewer")
        is_strong = np.mean(self._gaps("popularity", "listeners") > 0) > 0.5
        return f"{has}, more than most songs considered" if is_strong else ""

    def _similar_songs(self, is_for: bool) -> str:
        if not len(songs := self._behind("items")):
            return "" if is_for else "It is close to none of their songs"
        if not is_for:
            return self._if_weak("item-item", "sum", "It is less close to their songs")
        return f"It shares listeners with {self._quoted(songs)}, which they play"

    def _similar_listeners(self, is_for: bool) -> str:
        if not len(users := self._behind("users")):
            return "" if is_for else "No similar listener plays it"
        if not is_for:
            return self._if_weak("user-user", "vote", "It has less backing from similar listeners")
        sharers = np.asarray(self.parts.data.plays[users][:, self.played].sign().sum(axis=0))[0]
        shared = self.played[np.argsort(-sharers, kind="stable")[: np.count_nonzero(sharers)]]
        who = count(len(users), "similar listener")
        return f"It is played by {who}, with whom they share {self._quoted(shared)}"

    def _taste(self, is_for: bool) -> str:
        als = self.parts.model("als")
        shares = cast(FactorMethod, als.method).shares(als, self.history, self.song)
        if not (shares > 0).any():
            return "" if is_for else "None of their songs points to it by overall taste"
        if not is_for:
            return self._if_weak("als", "score", "It fits their overall taste less well")
        if shares.sum() <= 0:
            return ""
        strongest = np.argsort(-shares, kind="stable")[: min(MOST_NAMED, np.sum(shares > 0))]
        return f"It fits their overall taste, above all {self._quoted(self.played[strongest])}"

    def _artist(self, is_for: bool) -> str:
        if not (artist := self.catalogue.artists[self.song]):
            return "" if is_for else "Its artist is unknown"
        if tie := self._tie_to(artist):
            return tie if is_for else ""
        return "" if is_for else f"They play nothing else by {artist}"

    def _tie_to(self, artist: str) -> str:
        """Words the closest tie between their songs and this song, if there is one."""
        state = self.parts.state
        if len(songs := self._played_with(state["version"])):
            return f"They play another version of it: {self._quoted(songs)}"
        if len(songs := self._played_with(state["album"])):
            return f"They play {self._quoted(songs)}, from the same album by {artist}"
        if len(songs := self._played_with(state["artist.artists"])):
            return f"They play {self._quoted(songs)}, also by {artist}"
        if len(songs := self._played_with(state["lead"])):
            return f"They play {self._quoted(songs)}, with the same lead artist"
        return ""

    def _similar_artists(self, is_for: bool) -> str:
        artists, similar = self.parts.state["artist.artists"].indices, self.parts.state["kin"]
        closeness = similar[artists[self.played]][:, [artists[self.song]]].toarray().ravel()
        near = self.played[np.argsort(-closeness, kind="stable")[: np.count_nonzero(closeness)]]
        if not len(near):
            return "" if is_for else "None of their other artists is close to its artist"
        if not is_for:
            return self._if_weak(
                "similar artists", "closeness", "It is less close to their artists"
            )
        if not (names := list(dict.fromkeys(filter(None, self.catalogue.artists[near])))):
            return "Its artist shares fans with songs of theirs that have no name"
        return f"Its artist shares fans with {listing(names[:MOST_NAMED])}, whom they play"

    def _genre(self, is_for: bool) -> str:
        if not (genre := self.catalogue.genres[self.song]):
            return "" if is_for else "Its genre is unknown"
        if not (same := len(self._played_with(self.parts.state["genre"]))):
            return "" if is_for else f"It is {genre}, unlike any of their other songs"
        if not is_for:
            return self._if_weak("genre", "share", f"As {genre}, it fits their genres less well")
        return f"It is {genre}, like {same:,} of their other songs"

    def _content(self, is_for: bool) -> str:
        if not is_for:
            return self._if_weak("content", "score", "Its content is less like that of their songs")
        content = self.parts.model("content")
        terms = cast(list[SongTerm], content.method.explain(content, self.history, self.song))
        if sum(term.value for term in terms) <= 0:
            return ""
        closest = sorted((term for term in terms if term.value > 0), key=lambda term: -term.value)
        songs = np.array([term.song for term in closest[:MOST_NAMED]])
        return f"Its content is like that of their songs, above all {self._quoted(songs)}"

    def _follows(self, is_for: bool) -> str:
        if not len(songs := self._behind("follows")):
            return "" if is_for else "It seldom follows any of their songs"
        if not is_for:
            return self._if_weak("follows", "score", "It follows their recent songs less often")
        return f"People play it around the time of {self._quoted(songs)}, which they play"

    def _repeats(self, is_for: bool) -> str:
        if not (plays := self.history.plays[0, self.song]):
            return "" if is_for else "It is new to them"
        if not is_for:
            return self._if_weak("repeats", "score", "They have played it less of late")
        return f"They have played it {count(plays, 'time')}"
