"""Learns the models and arrays behind the blend's signals, all from one dataset."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_matrix

from recsys.data.arrays import arrow, group_codes, membership, scale_rows
from recsys.data.catalogue import DOUBTFUL
from recsys.data.names import folded
from recsys.data.search import codes_within, first_names, version_codes
from recsys.data.uses import WITH_REPEATS
from recsys.dataset import Dataset
from recsys.methods.als import ALS
from recsys.methods.blend.first_songs import learn_first_songs
from recsys.methods.blend.guesses import learn_guesses
from recsys.methods.content import Content
from recsys.methods.favourites import Favourites
from recsys.methods.follows import Follows
from recsys.methods.item_item import ItemItem
from recsys.methods.method import Method, State
from recsys.methods.model import Model
from recsys.methods.same_artist import SameArtist, audience_shares
from recsys.methods.trending import Trending
from recsys.methods.user_user import UserUser
from recsys.methods.weighting import weigh
from recsys.ranking.tiles import TileIndex
from recsys.runtime.progress import Progress, silent, stage
from recsys.runtime.records import under

SHORT, MEDIUM, LONG = 2, 14, 60
"""These are half-lives in days."""
TRENDS = ("short", "medium", "long", "rise")
LEAN_USERS, LEAN_HISTORY = 50_000, 20
"""The blend is lean beyond this many listeners, if they have at most this many songs on average."""
NEIGHBOURS, LEAN_NEIGHBOURS = 200, 100
EXACT_SEARCH = {"rarity": 0, "listeners_per_song": 0}
LEAN_SEARCH = {"rarity": 2, "listeners_per_song": 100}
AROUND = Follows(window=20, nearness=0, reverse=1)
"""For radio, this counts the songs of one sitting in whichever order."""


def suits_lean(data: Dataset) -> bool:
    """Returns whether the data is large, and of the kind on which a lean blend loses little."""
    if data.target == "releases":
        return False
    users = len(data.users)
    is_short = data.plays.nnz <= LEAN_HISTORY * users
    return users > LEAN_USERS and is_short and not _knows_time(data) and data.target != "all"


def _knows_time(data: Dataset) -> bool:
    return data.events is not None and data.splitter.goes_by_time(data.has_times)


@dataclass(frozen=True)
class Parts:
    data: Dataset
    state: State
    factors: int
    index: TileIndex = field(default_factory=lambda: TileIndex(is_fixed=True))

    @property
    def knows_time(self) -> bool:
        return _knows_time(self.data) and self.data.target != "releases"

    @property
    def has_content(self) -> bool:
        return bool(self.state.get("has_content"))

    @property
    def is_radio(self) -> bool:
        return self.data.target == "radio"

    @property
    def is_lean(self) -> bool:
        """A lean blend keeps fewer neighbours, and weighs only a shortlist of candidates."""
        return bool(self.state.get("lean"))

    @cached_property
    def methods(self) -> dict[str, Method]:
        """The blend owns these settings, so that no other method's slider refits it."""
        neighbours = LEAN_NEIGHBOURS if self.is_lean else NEIGHBOURS
        search = LEAN_SEARCH if self.is_lean else EXACT_SEARCH
        methods: dict[str, Method] = {
            "items": ItemItem(neighbours=neighbours, shrinkage=20, asymmetry=0.6),
            "users": UserUser(neighbours=neighbours, sharpness=1).with_values(search),
            "als": ALS(factors=self.factors, confidence=30, regularization=100, iterations=6),
            "artist": SameArtist(shrinkage=10),
        }
        if self.data.target == "releases":  # No song or listener has one as a neighbour.
            del methods["items"], methods["users"]
        if self.has_content:
            methods["content"] = Content()
        if self.knows_time:
            methods |= {"trending": Trending(), "follows": Follows()}
        if self.is_radio:
            methods |= {"next": Follows(window=1, reverse=0), "around": AROUND}
        if self.data.target in WITH_REPEATS:
            methods["favourites"] = Favourites()
        return methods

    def model(self, part: str) -> Model:
        own = under(self.state, f"{part}.")
        return Model(self.methods[part], self.data, own, index=self.index.of_part(part))


def learn_parts(
    data: Dataset, factors: int, seed: int, progress: Progress, is_lean: bool = False
) -> Parts:
    has_content = data.features is not None or data.target == "releases"
    parts = Parts(data, {"lean": int(is_lean), "has_content": int(has_content)}, factors)
    state, steps = parts.state, len(parts.methods) + 1
    for step, (part, method) in enumerate(parts.methods.items()):
        progress(step / steps)
        learned = method.learn(data, seed, stage(progress, step / steps, (step + 1) / steps))
        state |= {f"{part}.{name}": value for name, value in learned.items()}
    return _with_facts(parts)


def parts_with_songs(parts: Parts, data: Dataset) -> Parts:
    """Returns the parts of a blend for new releases, for data that has further ones at its end."""
    further = len(data.songs) - len(parts.data.songs)
    state = parts.state | {"als.songs": np.pad(parts.state["als.songs"], ((0, further), (0, 0)))}
    for part in ("artist", "content"):
        learned = parts.methods[part].with_songs(parts.model(part), data)
        state |= {f"{part}.{name}": value for name, value in learned.items()}
    return _with_facts(Parts(data, state, parts.factors))


def _with_facts(parts: Parts) -> Parts:
    """Adds to the state what is counted from the data and the parts' models."""
    data, state = parts.data, parts.state
    played, listeners = weigh(data.plays, "binary"), np.maximum(data.listeners, 1)
    replays = np.bincount(played.indices, np.log(data.plays.data), len(data.songs))
    state |= {
        "walk": scale_rows(played.T.tocsr(), 1 / listeners),
        "replays": (replays + 2 * replays.sum() / played.nnz) / (data.listeners + 2),
        "crowd": played.T @ np.log1p(data.history_lengths) / listeners,
        "norm": np.linalg.norm(state["als.songs"], axis=1),
    }
    if data.catalogue.has_artists:
        state |= _learn_artists(data, played, state["artist.artists"]) | _learn_names(data)
    if data.catalogue.knows("genres"):
        state["genre"] = membership(group_codes(folded(data.catalogue.genres)))
    if data.target == "releases":
        state |= learn_guesses(data, state)
    if parts.knows_time:
        state |= {f"trend.{name}": values for name, values in _learn_trends(data).items()}
    if data.splitter.given:
        state |= {f"first.{name}": value for name, value in learn_first_songs(data).items()}
    return parts


def _learn_trends(data: Dataset) -> State:
    """Returns trends relative to the mean song, so that they mean the same at an earlier cut."""
    lately = {
        name: Trending(half_life=days).learn(data, 0, silent)["listeners"][:, 0]
        for name, days in (("short", SHORT), ("medium", MEDIUM), ("long", LONG))
    }
    trends = {name: own / own.mean() for name, own in lately.items()}
    return trends | {"rise": (trends["medium"] + 1) / (data.listeners / data.listeners.mean() + 1)}


def _learn_artists(data: Dataset, played: csr_matrix, by_artist: csr_matrix) -> State:
    artists, fans = data.catalogue.artist_codes, played @ by_artist
    audience = np.bincount(fans.indices, minlength=fans.shape[1])
    loyalty = (np.bincount(artists, data.listeners) - audience + 1) / (audience + 3)
    return {
        "kin": ItemItem(neighbours=100, shrinkage=20).similarities(weigh(fans, "binary")),
        "audience": audience[artists],
        "loyalty": loyalty[artists],
    }


def _learn_names(data: Dataset) -> State:
    titles = pc.replace_substring(arrow(data.titles), DOUBTFUL, "")
    lead = first_names(data.artists)
    edition = pc.extract_regex(titles, r"[(\[](?P<edition>[^(\[]*)$")
    edition = folded(pc.struct_field(edition, "edition").fill_null(""))

    def within_lead(texts: pa.Array) -> csr_matrix:
        return membership(codes_within(lead, texts))

    leads = group_codes(lead)
    return {
        "lead": membership(leads),
        "lead_songs": audience_shares(data, leads, shrinkage=10),
        "version": membership(version_codes(lead, data.titles)),
        "edition": within_lead(edition),
        "album": within_lead(folded(data.catalogue.albums)),
        "year": within_lead(arrow(data.catalogue.years)),
        "has_edition": np.asarray(pc.not_equal(edition, "")),
    }
