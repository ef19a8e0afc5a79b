"""Applies the rules to scores. Every list that is shown, measured or exported is made here.

A list under rules is the method's whole ranking, fill included, without the songs that break a
rule. So a shorter list is the start of a longer one.
"""

from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
from scipy.sparse import csr_matrix

from recsys.data.arrays import membership
from recsys.data.catalogue import Catalogue
from recsys.data.history import Histories
from recsys.data.search import version_codes
from recsys.dataset import Dataset
from recsys.errors import SonglabError
from recsys.ranking import rule_kernels
from recsys.ranking.fill import fill_order
from recsys.ranking.ranker import Lists, Parts, Ranker
from recsys.ranking.rules import WHILE_LEARNING, Rules
from recsys.ranking.scores import Scores, rows_of
from recsys.runtime.threads import blocks

REORDERED = 500
"""The mainstream rule reorders this many of a listener's best songs."""
RANK_DAMPING = 10
"""This is added to each rank, so that the mainstream rule can also move the very first songs."""
SPARE, PILOT_LISTS = 8, 64
FIRST_PASS_SHARE = 0.9
"""The first pass ranks enough songs to complete about this share of the lists."""
DEEPER = 1.5
DEEP_CELLS = 2**22
KEPT_STAGES = 8
LARGE_ARTIST, MOST_LARGE_ARTISTS = 500, 32
"""An artist with more songs than the first is large, and at most so many are ranked apart."""


class ListStage:
    def __init__(self, data: Dataset, rules: Rules) -> None:
        """A stage keeps no reference to the data, as it is cached for as long as the data lives."""
        rules = rules.served_by(data.catalogue)
        self.rules, self.catalogue, self.listeners = rules, data.catalogue, data.listeners
        self.is_for_releases = data.target == "releases"
        allowed = data.listeners == 0 if self.is_for_releases else np.ones(len(data.songs), bool)
        for rule, value in rules.active():
            if rule.permits:
                allowed &= rule.permits(data.catalogue, value)
        if not allowed.any():
            raise SonglabError("The rules permit no song of this data. Loosen one of them.")
        ties, fill = data.by_popularity, fill_order(data, rules.fill)
        self.ranker = Ranker(ties[allowed[ties]], len(allowed), fill[allowed[fill]])

    def top(self, scores: Scores, histories: Histories, n: int) -> Lists:
        rules, masked = self.rules, self._masked(histories)
        among = self._by_played_artists(histories) if rules.artists == "known" else None
        if not (rules.per_artist or rules.versions == "one" or rules.mainstream):
            return self._ranked(scores, masked, among, n)
        n = min(n, self.ranker.size)
        shape = (masked.shape[0], n)
        lists = Lists(np.empty(shape, "i4"), np.empty(shape, "f4"), np.empty(shape[0], "i4"))
        least = max(n + SPARE, REORDERED if rules.mainstream else 0)

        def complete(users: np.ndarray, parts: Parts, deepest: int) -> np.ndarray:
            """Ranks ever deeper, up to `deepest`. Returns the users whose lists need more."""
            needs, unfinished = np.full(len(users), least), []
            # The first few lists tell how deep the others will have to look.
            for rows in np.split(np.arange(len(users)), [PILOT_LISTS]):
                if not len(rows):
                    continue
                depth = max(int(np.quantile(needs[:PILOT_LISTS], FIRST_PASS_SHARE)), least)
                while len(rows) and (depth := min(depth, self.ranker.size)) <= deepest:
                    for block in blocks(len(rows), max(DEEP_CELLS // depth, 1)):
                        own = users[rows[block]]
                        allowed = None if among is None else among[own]
                        deep = self._ranked(
                            rows_of(scores, own), masked[own], allowed, depth, parts
                        )
                        needs[rows[block]] = self._thin(deep, lists, own)
                    rows = rows[needs[rows] > depth] if depth < self.ranker.size else rows[:0]
                    depth = int(DEEPER * np.median(needs[rows])) if len(rows) else 0
                unfinished.append(users[rows])
            return np.concatenate([users[:0], *unfinished])

        users = np.arange(masked.shape[0])
        if among is None and len(self._large_artists):
            # Ranking each large artist apart pays only for lists that would look deeper than this.
            users = complete(users, (), least * (len(self._large_artists) + 1))
            if len(users):
                complete(users, self._parts, self.ranker.size)
        else:
            complete(users, (), self.ranker.size)
        return lists

    def ranks(
        self,
        scores: Scores,
        histories: Histories,
        starts: np.ndarray,
        songs: np.ndarray,
        depth: int,
        head: int,
    ) -> tuple[np.ndarray, Lists]:
        """Returns the given songs' ranks under the rules, and each list's first `head` songs."""
        if not self.rules and self._all_can_fill:  # The lists need not even be sorted.
            return self.ranker.ranks(scores, histories.masked, starts, songs, depth, head)
        lists = self.top(scores, histories, depth)
        wanted = (starts.astype(np.int64), songs.astype(np.int32))
        ranks = rule_kernels.ranks_in(lists.songs, *wanted, len(self.listeners))
        return ranks, lists.head(head)

    def _ranked(
        self,
        scores: Scores,
        masked: csr_matrix,
        among: csr_matrix | None,
        n: int,
        parts: Parts = (),
    ) -> Lists:
        if parts:
            lists = self.ranker.top_of_parts(scores, masked, n, parts)
        elif among is None:
            lists = self.ranker.top(scores, masked, n)
        else:
            lists = self.ranker.top_among(scores, among > masked.astype(bool), n)
        if not self._all_can_fill:  # A song that nobody played is no fill. It would come last.
            lists.songs[lists.is_fill & (self.listeners[lists.songs] == 0)] = -1
        return lists

    @cached_property
    def _large_artists(self) -> np.ndarray:
        """These artists could crowd the ranking with songs that the cap on artists then drops."""
        if not self.rules.per_artist:
            return np.empty(0, np.int64)
        sizes = np.bincount(self.catalogue.lead_artist_codes[self.ranker.songs])
        largest = np.argsort(-sizes, kind="stable")[:MOST_LARGE_ARTISTS]
        return largest[sizes[largest] > LARGE_ARTIST]

    @cached_property
    def _parts(self) -> Parts:
        """Divides the songs into each large artist's, of which few can be listed, and the rest."""
        artists, parts = self.catalogue.lead_artist_codes, []
        for artist in self._large_artists:
            is_theirs = artists == artist
            _, versions = np.unique(self._versions[is_theirs], return_counts=True)
            # So many songs reach the cap, even if the titles with the most versions come first.
            enough = int(np.sort(versions)[::-1][: self.rules.per_artist - 1].sum()) + 1
            reordered = REORDERED if self.rules.mainstream else 0
            parts.append((self.ranker.only(is_theirs), max(enough, reordered)))
        rest = self.ranker.only(~np.isin(artists, self._large_artists))
        return [*parts, (rest, rest.size)] if rest.size else parts

    @cached_property
    def _all_can_fill(self) -> bool:
        """This is false for the data of lists made elsewhere, if they name other songs."""
        return self.is_for_releases or bool(self.listeners.all())

    def _thin(self, deep: Lists, lists: Lists, rows: np.ndarray) -> np.ndarray:
        """Reorders and caps `deep` into `rows` of `lists`, and returns the depth each needed."""
        if self.rules.mainstream:
            self._reorder(deep)
        caps = (self.catalogue.lead_artist_codes, self.rules.per_artist or len(self.listeners))
        out = (rows, lists.songs, lists.scores, lists.scored)
        return rule_kernels.thin(deep.songs, deep.scores, deep.scored, *caps, self._versions, *out)

    def _reorder(self, lists: Lists) -> None:
        """Applies the mainstream rule to ranks, which all methods share. Fill stays last."""
        songs, scores = lists.songs[:, :REORDERED], lists.scores[:, :REORDERED]
        places = np.arange(songs.shape[1], dtype=np.float32)
        penalty = np.log(places + RANK_DAMPING) - self._mainstream_bonus[songs]
        penalty[places >= lists.scored[:, None]] += 1000
        penalty[songs < 0] = np.inf
        # Sorting whole numbers that end in the place is several times quicker than a stable sort.
        keys = (np.minimum(penalty, 2000) * 2**20).astype(np.int64) << 16 | places.astype(np.int64)
        order = np.sort(keys, axis=1) & 0xFFFF
        songs[:], scores[:] = (np.take_along_axis(own, order, axis=1) for own in (songs, scores))

    @cached_property
    def _mainstream_bonus(self) -> np.ndarray:
        return (self.rules.mainstream * np.log(np.maximum(self.listeners, 1))).astype(np.float32)

    @cached_property
    def _versions(self) -> np.ndarray:
        if self.rules.versions == "one":
            return _version_codes(self.catalogue)
        return np.arange(len(self.listeners), dtype=np.int32)

    @cached_property
    def _artist_groups(self) -> tuple[csr_matrix, csr_matrix]:
        return _groups_and_members(self.catalogue.lead_artist_codes)

    @cached_property
    def _version_groups(self) -> tuple[csr_matrix, csr_matrix]:
        return _groups_and_members(self._versions)

    def _by_played_artists(self, histories: Histories) -> csr_matrix:
        return _in_same_groups(histories.plays, *self._artist_groups)

    def _masked(self, histories: Histories) -> csr_matrix:
        masked = histories.masked
        if self.rules.artists == "new":
            masked = masked.astype(bool) + self._by_played_artists(histories)
        if self.rules.versions == "one":
            versions = _in_same_groups(histories.plays, *self._version_groups)
            masked = masked.astype(bool) + (versions > histories.plays.astype(bool))
        return masked


_versions: WeakKeyDictionary[Catalogue, np.ndarray] = WeakKeyDictionary()


def _version_codes(catalogue: Catalogue) -> np.ndarray:
    if catalogue not in _versions:
        _versions[catalogue] = version_codes(catalogue.lead_artists, catalogue.titles)
    return _versions[catalogue]


def _groups_and_members(codes: np.ndarray) -> tuple[csr_matrix, csr_matrix]:
    groups = membership(codes).astype(bool)
    return groups, groups.T.tocsr()


def _in_same_groups(plays: csr_matrix, groups: csr_matrix, members: csr_matrix) -> csr_matrix:
    return plays.astype(bool) @ groups @ members


_stages: WeakKeyDictionary[Dataset, dict[str, ListStage]] = WeakKeyDictionary()


def stage_for(data: Dataset, rules: Rules) -> ListStage:
    known = _stages.get(data, {})
    if (stage := known.get(rules.cache_key)) is None:
        stage = ListStage(data, rules)
        _stages[data] = dict([*known.items(), (rules.cache_key, stage)][-KEPT_STAGES:])
    return stage


def ranker_for(data: Dataset) -> Ranker:
    """Returns the ranker that methods use for their own parts."""
    return stage_for(data, WHILE_LEARNING).ranker
