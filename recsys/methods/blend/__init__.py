"""The blend learns to mix the other methods' scores with further signals."""

from dataclasses import field
from itertools import chain, pairwise
from math import ceil

import numpy as np

from recsys.data.history import Histories
from recsys.dataset import Dataset, Split
from recsys.errors import SonglabError
from recsys.methods.blend import network, training
from recsys.methods.blend.candidates import shortlist_length
from recsys.methods.blend.parts import Parts, learn_parts, parts_with_songs, suits_lean
from recsys.methods.blend.reading import Signals
from recsys.methods.blend.reasons import EXPLAINED_AS, NOT_SHORTLISTED, Evidence
from recsys.methods.blend.signals import gather
from recsys.methods.method import Method, State, Terms
from recsys.methods.model import Model
from recsys.params import slider
from recsys.ranking import Lists, Scores
from recsys.runtime.progress import Progress, stage
from recsys.runtime.threads import blocks, in_parallel, one_blas_thread, threads

MOST_USERS = 60_000
"""The network learns from at most this many listeners, and at most half from one inner split."""
MOST_NETWORKS, NETWORK_USERS = 4, 40_000
"""Small data has the time, and the need, to average out the luck of training over several."""
TIME_PASSES = 0.4
"""Inner splits by time get this share of the passes, since their examples overlap."""
RADIO_ROUNDS = 3
"""Every step is an example, so a few inner splits give enough of them."""
SCALING_LISTS = 2000
"""About this many training lists decide each signal's scale."""
LARGEST_LOG = 80
"""The logarithm of a score is capped here, so that the score fits into float32."""
CACHED_CANDIDATES = 12_000
"""This many candidates pass through the network at once, so that they fit the processor's cache."""
EXAMPLE_BYTES, CANDIDATE_BYTES = 150, 600
"""A candidate takes at most about this many bytes in a training list, and while it is gathered."""


class Blend(Method):
    """Weighs the other methods' scores and further signals with a small neural network.

    >>> len(recsys.Blend(splits=2, factors=4).fit(data).recommend("demo-007", n=5))
    5
    """

    name = "blend"
    label = "Blend"
    colour = "#d9532c"
    complexity = 9
    idea = (
        "Collect candidates from several methods, then let a small neural network weigh all the "
        "evidence for each: similar songs and listeners, taste factors, artists, albums, genres, "
        "tags and vectors, and in a log, trends and repeats. "
        "It learns the weighing by hiding part of the training data from itself."
    )
    formula = r"\mathrm{score}(u, i) = \exp\big(f(s_{ui}) - f(\bar s_u)\big)"
    symbols = (
        "f is the network, s a song's signals, and s̄ those of the listener's average candidate."
    )
    reason = "What speaks for it, and what against it"
    serves_newcomers = False
    scores_releases = True
    block_users = 256
    fits_at_once = 1

    candidates: int = slider(
        700,
        50,
        2000,
        log=True,
        label="Candidates",
        help="How many songs are weighed for each listener. Any beyond them are fill.",
    )
    splits: int = slider(
        12,
        2,
        20,
        least=2,
        label="Practice rounds",
        help="How many inner splits of the training data it learns from, at most.",
    )
    width: int = slider(
        32,
        4,
        128,
        log=True,
        least=2,
        label="Network size",
        help="Units in the network's first layer.",
    )
    epochs: int = slider(
        5, 1, 30, label="Training passes", help="How often the network sees each example."
    )
    factors: int = slider(
        64, 2, 256, log=True, label="Taste factors", help="The size of the blend's own ALS model."
    )
    without: tuple[str, ...] = field(default=(), repr=False)
    """These groups of signals are withheld from the network, to measure what they are worth."""

    @property
    def uses_artists(self) -> bool:
        return "artist" not in self.without

    @one_blas_thread()
    def learn(self, data: Dataset, seed: int, progress: Progress) -> State:
        rounds = int(np.clip(MOST_USERS // len(data.users), 1, self.splits))
        if data.target == "radio":
            rounds = min(self.splits, RADIO_ROUNDS)
        is_lean, last = suits_lean(data), 1 - 1 / (rounds + 2)
        # The network comes first, so that its training lists are gone before the parts are learned.
        learned = self._learn_network(data, rounds, is_lean, seed, stage(progress, 0, last))
        parts = learn_parts(data, self.factors, seed, stage(progress, last, 1), is_lean)
        return parts.state | learned

    @one_blas_thread()
    def with_songs(self, model: Model, data: Dataset) -> State:
        if model.data.target != "releases":
            raise SonglabError(
                "The blend takes further songs only if it is fitted for new releases."
            )
        return parts_with_songs(self._parts(model), data).state

    def _learn_network(
        self, data: Dataset, rounds: int, is_lean: bool, seed: int, progress: Progress
    ) -> State:
        """Learns from `rounds` inner splits. The state is empty if they give no example."""
        rng = np.random.default_rng(seed)
        share, room = 1 / (rounds + 1), training.MOST_BYTES // rounds
        examples, latest = [], None
        for done in range(rounds):
            inner = training.inner_split(data, done, rounds, int(rng.integers(2**31)))
            if not len(inner.test.users):
                continue
            step = stage(progress, done * share, (done + 1) * share)
            own_seed = int(rng.integers(2**31))
            parts = learn_parts(inner.train, self.factors, own_seed, stage(step, 0, 0.6), is_lean)
            examples += self._examples(inner, parts, room, own_seed, step)
            if latest is None and inner.cut is not None:
                latest = (inner, parts)
            del inner, parts  # The next round needs their memory.
        if not sum(len(part.hits) for part in examples):
            return {}
        lists = network.Examples(
            signals=[own for part in examples for own in part.signals],
            hits=np.concatenate([part.hits for part in examples]),
            stands_for=np.concatenate([part.stands_for for part in examples]),
        )
        scaling = _scale_examples(lists)
        count = int(np.clip(NETWORK_USERS // len(data.users), 1, MOST_NETWORKS))
        marks = np.linspace(1 - share, 1, count + 1)
        steps = [stage(progress, start, end) for start, end in pairwise(marks)]
        epochs = (
            ceil(self.epochs * TIME_PASSES) if latest and data.target != "radio" else self.epochs
        )
        weights = network.average(
            [network.train(lists, self.width, epochs, rng, step) for step in steps]
        )
        learned = {"scaling": scaling} | {f"layer{at}": layer for at, layer in enumerate(weights)}
        return learned | (self._better_part(*latest, learned) if latest else {})

    def _better_part(self, inner: Split, parts: Parts, learned: State) -> State:
        """Returns state that hands the lists to a part, if one beats the network on this split."""
        own = training.reciprocal_rank(Model(self, inner.train, parts.state | learned), inner)
        rivals = ["follows"] if parts.is_radio else list(parts.methods)
        of_parts = {name: training.reciprocal_rank(parts.model(name), inner) for name in rivals}
        best = max(of_parts, key=lambda name: of_parts[name])
        if of_parts[best] <= own:
            return {}
        label = parts.methods[best].label
        caveat = f"In practice, {label} alone did better than the mix, so these are its lists."
        return {"part": best, "caveat": caveat}

    def _examples(
        self, inner: Split, parts: Parts, room: int, seed: int, progress: Progress
    ) -> list[network.Examples]:
        """Returns one split's training lists, from as many listeners as fill `room` bytes."""
        users = training.listeners(inner, MOST_USERS // 2, seed)
        draws = training.draws(inner, len(users))

        def sample(rows: slice) -> list[network.Examples]:
            histories = inner.questions.histories(users[rows])
            shortlist, signals = self._weighed(parts, histories)
            table = self._stack(signals, slice(None), None)
            starts, songs, _ = inner.questions.wanted_by(users[rows])
            rng = np.random.default_rng([seed, rows.start])
            return [
                training.sample_lists(shortlist, table, starts, songs, rng) for _ in range(draws)
            ]

        examples, pieces = [], blocks(len(users), self.block_users)
        for part in chain.from_iterable(in_parallel(sample, pieces, stage(progress, 0.6, 1))):
            examples.append(part)
            room -= sum(own.nbytes for own in part.signals)
            if room <= 0:
                break
        return examples

    def _weighed(self, parts: Parts, histories: Histories) -> tuple[Lists, Signals]:
        """Returns the candidates that the network weighs, and their signals."""
        candidates, signals = gather(parts, histories, self.candidates)
        return candidates.head(shortlist_length(parts, self.candidates)), signals

    def _stack(self, signals: Signals, users: slice, scaling: np.ndarray | None) -> np.ndarray:
        """Returns the signals as one array of users by signals by candidates."""
        chosen = {name: values[users] for name, values in signals.items()}
        count, width = max(values.shape for values in chosen.values())
        table = np.empty((count, len(chosen), width), dtype=np.float32)
        for at, ((group, _), values) in enumerate(chosen.items()):
            table[:, at] = 0 if group in self.without else values
        np.maximum(table, 0, out=table)
        if scaling is not None:
            _rescale(table, scaling)
        return table

    def _parts(self, model: Model) -> Parts:
        return Parts(model.data, model.state, self.factors, model.index)

    @one_blas_thread()
    def score(self, model: Model, histories: Histories) -> Scores:
        parts = self._parts(model)
        if part := model.state.get("part"):
            return parts.model(part).scores(histories)
        candidates, signals = gather(parts, histories, self.candidates)
        if not (weights := _weights(model)):  # Too little data to learn from: the merged list.
            return candidates.matrix(len(model.data.songs))
        logs = np.empty(candidates.songs.shape, dtype=np.float32)
        shortlist = shortlist_length(parts, self.candidates)
        weighed, rest = logs[:, :shortlist], logs[:, shortlist:]
        for users in blocks(len(logs), ceil(CACHED_CANDIDATES / shortlist)):
            table = self._stack(signals, users, model.state["scaling"])
            # A product per user, so that no list depends on who else is in the block.
            usual = network.activations(weights, table.mean(axis=2, keepdims=True))[-1][:, 0]
            weighed[users] = network.activations(weights, table)[-1][:, 0] - usual
        # The rest keep their order below the shortlist, with scores that fall as 1 / rank.
        falls = np.log1p(np.arange(1, rest.shape[1] + 1, dtype=np.float32) / shortlist)
        rest[:] = weighed.min(axis=1, keepdims=True) - falls
        scores = np.exp(np.clip(logs, -LARGEST_LOG, LARGEST_LOG))
        return candidates.matrix(len(model.data.songs), scores)

    def explain(self, model: Model, history: Histories, song: int) -> Terms:
        if part := model.state.get("part"):
            alone = self._parts(model).model(part)
            return alone.method.explain(alone, history, song)
        if not (weights := _weights(model)):
            return []
        shortlist, signals = self._weighed(self._parts(model), history)
        if not len(place := np.flatnonzero(shortlist.songs[0] == song)):
            score = model.pair_score(history, song)
            return [(NOT_SHORTLISTED, float(np.log(score)))] if score else []
        (table,) = self._stack(signals, slice(1), model.state["scaling"])
        own, usual = table[:, place[0]], table.mean(axis=1)
        totals: dict[str, float] = {}
        for (group, _), value in zip(signals, network.attribute(weights, own, usual), strict=True):
            kind = EXPLAINED_AS.get(group, group)
            totals[kind] = totals.get(kind, 0) + float(value)
        return Evidence(self._parts(model), history, song, shortlist, signals).terms(totals)

    def audience_screen(self, model: Model) -> Model:
        parts = self._parts(model)
        return parts.model(model.state.get("part") or ("content" if parts.has_content else "items"))

    def memory(self, data: Dataset) -> int:
        parts, users = Parts(data, {"lean": suits_lean(data)}, self.factors), len(data.users)
        # By time, the parts of the latest cut are kept while those of the others are learned.
        copies, draws = (2, training.MOST_DRAWS) if parts.knows_time else (1, 1)
        models = copies * sum(part.memory(data) for part in parts.methods.values())
        lists = EXAMPLE_BYTES * training.SAMPLE * users * self.splits * draws
        at_once = min(users, threads() * self.block_users)
        gathered = CANDIDATE_BYTES * at_once * shortlist_length(parts, self.candidates)
        return models + min(lists, training.MOST_BYTES) + gathered


def _weights(model: Model) -> network.Weights:
    return [layer for name, layer in model.state.items() if name.startswith("layer")]


def _scale_examples(lists: network.Examples) -> np.ndarray:
    """Rescales the training lists in place, and returns the scaling that it chose."""
    some = lists.signals[:: len(lists.hits) // SCALING_LISTS + 1]
    scaling = _learn_scaling(network.unpack(np.stack(some)))
    for packed in lists.signals:
        signals = network.unpack(packed)
        _rescale(signals, scaling)
        packed[:] = network.pack(signals)
    return scaling


def _learn_scaling(signals: np.ndarray) -> np.ndarray:
    """Returns each signal's gain before its logarithm, and its mean and spread after it."""
    scaling = []
    for values in signals.transpose(1, 0, 2):
        gain = 1 / np.quantile(values[values > 0], 0.1) if values.any() else 0
        logs = np.log1p(values * gain)
        scaling.append((gain, logs.mean(), max(logs.std(), 0.25)))
    return np.array(scaling, dtype=np.float32).T[:, :, None]


def _rescale(signals: np.ndarray, scaling: np.ndarray) -> None:
    gain, mean, spread = scaling
    signals *= gain
    signals += 1
    np.log(signals, out=signals)
    signals -= mean
    signals /= spread
