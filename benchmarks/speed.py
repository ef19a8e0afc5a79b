"""Songlab beside each step's peer: same data, settings and threads, each in its own process."""

import csv
import io
import multiprocessing
import resource
import statistics
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

import recsys
from benchmarks.common import arguments, files, header, row
from recsys.data.history import Histories
from recsys.evaluation.measure import measure
from recsys.evaluation.scoring import Scoring
from recsys.ranking import warm_up
from recsys.runtime.threads import threads

N, CHECKED, FACTOR_SAMPLE = 500, 300, 5000
COSINE = recsys.ItemItem(neighbours=100, shrinkage=0, asymmetry=0.5)
HPF = recsys.HPF(inference="paper", tolerance=0, user_shape=0.3, song_shape=0.3)


class Inputs:
    """Made before the clock starts. A step returns the work to time; that returns its answer."""

    def __init__(self, plays, songs):
        self.plays, self.songs = plays, songs

    @cached_property
    def split(self):
        return recsys.load(self.plays).split()

    @property
    def played(self):
        return self.split.train.plays.sign().astype(np.float32)

    @property
    def test(self):
        held = self.split.test.plays.tocoo()
        rows, columns = (
            self.split.questions.train_users[held.row],
            self.split.questions.train_songs[held.col],
        )
        known = columns >= 0
        return csr_matrix((held.data[known], (rows[known], columns[known])), self.played.shape)


def all_lists(model):
    """Every user's top N. Returns the first users' scores."""
    everyone = np.arange(len(model.data.users))
    firsts = [
        lists.scores[:CHECKED]
        for lists in model.each_block(everyone, lambda _, block: model.top(block, N), N)
    ][:1]
    return firsts[0]


def best_first(scores):
    """The first users' rows of a sparse matrix, as `all_lists` gives them."""
    rows = [-np.sort(-scores[user].data)[:N] for user in range(CHECKED)]
    return np.array([np.pad(np.maximum(own, 0), (0, N - len(own))) for own in rows])


def our_read(inputs):
    def work():
        data = recsys.load(inputs.plays, inputs.songs)
        return [*data.plays.shape, data.plays.nnz, data.catalogue.named.sum()]

    return work


def pandas_read(inputs, engine="c"):
    def work():
        text = {"header": None, "keep_default_na": False, "engine": engine}
        rows = pd.read_csv(inputs.plays, sep="\t", dtype={0: "str", 1: "str"}, **text)
        (users, _), (songs, ids) = (pd.factorize(rows[column], sort=True) for column in (0, 1))
        plays, named = csr_matrix((rows[2], (users, songs))), 0
        if inputs.songs:
            raw = inputs.songs.read_bytes().replace(b"<SEP>", b"\x1f")
            literal = {"quoting": csv.QUOTE_NONE} if engine == "c" else {"quotechar": "\x1e"}
            names = pd.read_csv(io.BytesIO(raw), sep="\x1f", dtype="str", **text, **literal)
            named = names.drop_duplicates(1).set_index(1).reindex(ids)[3].notna().sum()
        return [*plays.shape, plays.nnz, named]

    return work


def pandas_arrow_read(inputs):
    return pandas_read(inputs, "pyarrow")


def per_sweep(fit, few, many):
    """The time of one more sweep, so that neither side's set-up counts."""

    def work():
        times = []
        for sweeps in (few, many):
            started = time.perf_counter()
            users, songs = fit(sweeps)
            times.append(time.perf_counter() - started)
        expected_plays = users.sum(axis=0, dtype=float) @ songs.sum(axis=0, dtype=float)
        return Timed((times[1] - times[0]) / (many - few), [expected_plays])

    return work


class Timed:
    """From work that keeps its own time."""

    def __init__(self, seconds, answer):
        self.seconds, self.answer = seconds, answer


def our_sweep(inputs):
    train = inputs.split.train

    def fit(sweeps):
        state = HPF.with_values({"iterations": sweeps}).fit(train).state
        return state["users"], state["songs"]

    return per_sweep(fit, 10, 30)


def hpfrec_sweep(inputs):
    import hpfrec

    played = inputs.played.tocoo()

    def fit(sweeps):
        options = {
            "stop_crit": "maxiter",
            "check_every": None,
            "verbose": False,
            "keep_data": False,
        }
        model = hpfrec.HPF(k=30, maxiter=sweeps, ncores=threads(), random_seed=1, **options)
        model.fit(played)
        return model.Theta, model.Beta

    return per_sweep(fit, 10, 30)


def our_fit_and_map(inputs):
    split = inputs.split
    first = Histories.of(split.train, np.arange(CHECKED))

    def work():
        model = COSINE.fit(split.train)
        measure(model, Scoring(split, k=N)).map(N)
        return model.top(first, 1).scores.mean()

    return work


def implicit_fit_and_map(inputs):
    from implicit.evaluation import mean_average_precision_at_k
    from implicit.nearest_neighbours import CosineRecommender

    played, test = inputs.played.astype(float), inputs.test

    def work():
        model = CosineRecommender(K=101, num_threads=threads())
        model.fit(played, show_progress=False)
        mean_average_precision_at_k(model, played, test, N, False, threads())
        return model.recommend(np.arange(CHECKED), played[:CHECKED], 1)[1].clip(0).mean()

    return work


def lists_of(method):
    def step(inputs):
        model = method.fit(inputs.split.train)
        return lambda: all_lists(model)

    return step


def similaripy_item_lists(inputs):
    import similaripy

    played, similar = inputs.played, COSINE.fit(inputs.split.train).state["similar"]
    options = {"verbose": False, "num_threads": threads(), "format_output": "csr"}
    return lambda: best_first(
        similaripy.dot_product(played, similar, N, filter_cols=played, **options)
    )


def our_user_lists(inputs):
    train = inputs.split.train
    return lambda: all_lists(recsys.UserUser(neighbours=100).fit(train))[:, 0].mean()


def similaripy_user_lists(inputs):
    import similaripy

    played = inputs.played
    options = {"verbose": False, "num_threads": threads(), "format_output": "csr"}

    def work():
        # A user is their own nearest neighbour here, but offers only songs that are filtered out.
        nearest = similaripy.cosine(played, k=101, **options)
        lists = similaripy.dot_product(nearest, played, N, filter_cols=played, **options)
        return best_first(lists)[:, 0].mean()

    return work


def implicit_lists_of(method):
    def step(inputs):
        from implicit.cpu.als import AlternatingLeastSquares

        state, played = method.fit(inputs.split.train).state, inputs.played
        model = AlternatingLeastSquares(factors=method.factors, num_threads=threads())
        model.user_factors, model.item_factors = state["users"], state["songs"]
        users = np.arange(min(FACTOR_SAMPLE, played.shape[0]))

        def work():
            started = time.perf_counter()
            scores = model.recommend(users, played[users], N)[1]
            return Timed(
                (time.perf_counter() - started) * played.shape[0] / len(users), scores[:CHECKED]
            )

        return work

    return step


# Name: our step, the peer, its step, and how closely the answers must agree. Where each side
# breaks ties at the neighbour cut-off in its own way, or starts at random, they agree loosely.
STEPS = {
    "Read plays and names": (our_read, "pandas", pandas_read, 0),
    "The same": (our_read, "pandas, Arrow engine", pandas_arrow_read, 0),
    "One HPF sweep, 30 factors": (our_sweep, "hpfrec", hpfrec_sweep, 0.05),
    "Item-item, 100 neighbours: fit and MAP@500": (
        our_fit_and_map,
        "implicit",
        implicit_fit_and_map,
        0.02,
    ),
    "Item-item top 500": (lists_of(COSINE), "similaripy", similaripy_item_lists, 1e-4),
    "User-user, 100 neighbours: fit and top 500": (
        our_user_lists,
        "similaripy",
        similaripy_user_lists,
        0.02,
    ),
    "HPF top 500": (lists_of(HPF), "implicit", implicit_lists_of(HPF), 1e-4),
    "ALS top 500": (lists_of(recsys.ALS()), "implicit", implicit_lists_of(recsys.ALS()), 1e-3),
}


def run(name, side, paths, runs):
    warnings.simplefilter("ignore")
    if side == 0:
        warm_up()
    work, times = STEPS[name][side](Inputs(*paths)), []
    for _ in range(runs):
        started = time.perf_counter()
        answer = work()
        result = (
            answer if isinstance(answer, Timed) else Timed(time.perf_counter() - started, answer)
        )
        times.append(result.seconds)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    return statistics.median(times), peak, result.answer


def main():
    parser = arguments(__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", default="", help="the steps whose name has this text")
    args = parser.parse_args()
    pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1)
    paths, disagreements = pool.submit(files, args).result(), []
    header("Step", "Songlab", "Peer", "Ratio", "Peak GB, ours / peer's", "Same answer")
    for name, (_, peer, _, tolerance) in STEPS.items():
        if args.only in name:
            ours, theirs = (
                pool.submit(run, name, side, paths, args.runs).result() for side in (0, 2)
            )
            same = np.allclose(ours[2], theirs[2], rtol=tolerance, atol=1e-6)
            disagreements += [] if same else [name]
            times = (
                f"{ours[0]:.3g} s",
                f"{peer}, {theirs[0]:.3g} s",
                f"{theirs[0] / ours[0]:.1f}x",
            )
            row(name, *times, f"{ours[1]:.1f} / {theirs[1]:.1f}", "yes" if same else "NO")
    if disagreements:
        raise SystemExit(f"The answers differ: {disagreements}")


if __name__ == "__main__":
    main()
