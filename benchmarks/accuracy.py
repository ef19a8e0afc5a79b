"""MAP@500 beside tuned irspack, implicit and hpfrec, with and without artists.

Peers are tuned on a split of the training data, and ranked and scored by Songlab's own rules.
"""

import itertools
import warnings
from dataclasses import field, replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix, hstack, vstack

import recsys
from benchmarks.common import arguments, header, row
from recsys.data.arrays import arrow, group_codes, membership, take_rows
from recsys.data.catalogue import DETAILS
from recsys.data.uses import TARGETS, USES
from recsys.evaluation.contenders import all_methods
from recsys.methods.blend.signals import GROUPS
from recsys.methods.registry import BUILT_IN, METHODS
from tests.support import renamed

NAME_USERS = (recsys.HPF, recsys.Blend)


class Peer(recsys.Method):
    name = "peer"
    block_users = 1024

    options: tuple = field(default=())

    def score(self, model, histories):
        left, right = model.state["left"][histories.users], model.state["right"]
        known = (histories.users >= 0)[:, None]
        if isinstance(left, np.ndarray):
            return recsys.DenseProduct(left * known, right)
        return recsys.SparseProduct(csr_matrix(left.multiply(known)), right)


class ItemKNN(Peer):
    title = "irspack item kNN"
    grid = {"top_k": [100, 500], "shrinkage": [0, 10, 50], "alpha": [0.3, 0.5, 0.7]}

    def rows(self, data, artists=0):
        """Songs are alike if they share rows of this matrix."""
        by_artist = [artists * membership(data.catalogue.artist_codes).T] if artists else []
        return vstack([data.plays.sign(), *by_artist], format="csr")

    def shown(self, histories):
        return histories.plays.sign().astype(np.float32)

    def learn(self, data, seed, progress):
        from irspack import AsymmetricCosineKNNRecommender

        options = dict(self.options)
        rows = self.rows(data, **{n: options.pop(n) for n in ("artists", "tags") if n in options})
        similar = AsymmetricCosineKNNRecommender(rows.astype(float), **options).learn().W
        return {"right": csr_matrix(similar)}

    def score(self, model, histories):
        return recsys.SparseProduct(self.shown(histories), model.state["right"])


class SittingKNN(ItemKNN):
    title = "irspack item kNN over sittings, from the last song"
    grid = {"top_k": [100], "shrinkage": [0, 5, 20], "alpha": [0.3, 0.5, 0.7]}

    def rows(self, data):
        users, songs, times = data.in_order()
        sittings = np.cumsum(np.append(0, (np.diff(users) != 0) | (np.diff(times) > 30 * 60)))
        return csr_matrix((np.ones(len(songs)), (sittings, songs))).sign()

    def shown(self, histories):
        return (histories.in_sitting == 1).astype(np.float32)


class ContentKNN(ItemKNN):
    title = "irspack item kNN over artists, albums and tags"
    grid = {"top_k": [100, 500], "shrinkage": [0, 10], "tags": [0.1, 0.3, 1]}
    scores_releases = True

    def rows(self, data, tags):
        groups = (data.catalogue.artist_codes, group_codes(arrow(data.catalogue.albums)))
        parts = [membership(codes) for codes in groups]
        if data.features:
            parts.append(tags * take_rows(data.features.tags, data.features.rows_of(data.songs)))
        return hstack(parts).T.tocsr()


class ArtistKNN(ItemKNN):
    title = "irspack item kNN, a row per artist"
    grid = {
        "top_k": [500],
        "shrinkage": [10, 50],
        "alpha": [0.3, 0.5, 0.7],
        "artists": [0.7, 1, 1.5],
    }


class UserKNN(Peer):
    title = "irspack user kNN"
    grid = {"top_k": [30, 100, 300], "shrinkage": [0, 10], "alpha": [0.3, 0.5, 0.7]}

    def learn(self, data, seed, progress):
        from irspack import AsymmetricCosineUserKNNRecommender

        played = data.plays.sign().astype(float)
        similar = AsymmetricCosineUserKNNRecommender(played, **dict(self.options)).learn().U
        return {"left": csr_matrix(similar), "right": played}


class ImplicitALS(Peer):
    title = "implicit ALS"
    grid = {"factors": [64, 256], "alpha": [10, 30, 100], "regularization": [50, 100, 250]}

    def learn(self, data, seed, progress):
        from implicit.cpu.als import AlternatingLeastSquares
        from threadpoolctl import threadpool_limits

        with threadpool_limits(1, "blas"):
            model = AlternatingLeastSquares(iterations=10, random_state=seed, **dict(self.options))
            model.fit(data.plays.sign().astype(np.float32), show_progress=False)
        return {"left": model.user_factors, "right": model.item_factors}


class HPFRec(Peer):
    title = "hpfrec"
    grid = {"k": [30, 100], "shape": [0.1, 0.3, 0.5]}

    def learn(self, data, seed, progress):
        import hpfrec

        k, shape = (value for _, value in self.options)
        options = {"stop_crit": "maxiter", "maxiter": 50, "check_every": None, "verbose": False}
        model = hpfrec.HPF(k=k, a=shape, c=shape, random_seed=seed + 1, keep_data=False, **options)
        model.fit(data.plays.sign().astype(np.float32).tocoo())
        return {"left": model.Theta, "right": model.Beta}


def map_of(method, split, seed=0):
    """After a cut, discovery and everything count only listeners with a past, as the peers must."""
    evaluation = recsys.evaluate(split, {"one": method}, seed=seed)
    counts_all = split.cut is None or split.rule.use not in ("new", "all")
    return evaluation.ap("one")[(evaluation.scoring.history_lengths > 0) | counts_all].mean()


def tuned(peer, train):
    validation = train.inner_split(0.2, 0, seed=1)
    grid = [tuple(zip(peer.grid, v, strict=True)) for v in itertools.product(*peer.grid.values())]
    return max((peer(options=options) for options in grid), key=lambda m: map_of(m, validation))


def with_names(split, **columns):
    return replace(split, questions=replace(split.questions, train=renamed(split.train, **columns)))


def against_peers(split):
    train = split.train
    blank = [""] * len(train.songs)
    unnamed = with_names(split, **dict.fromkeys(DETAILS, blank))
    header("Method", "With artists", "Without")
    for peer in (ItemKNN, UserKNN, ImplicitALS, HPFRec):
        row(f"{peer.title}, tuned", "", f"{map_of(tuned(peer, train), unnamed):.4f}")
    if train.catalogue.has_artists:
        row(f"{ArtistKNN.title}, tuned", f"{map_of(tuned(ArtistKNN, train), split):.4f}", "")
    for method in (method for method in BUILT_IN if method.suits(train)):
        named = train.catalogue.has_artists and method in (
            *NAME_USERS,
            recsys.SameArtist,
            recsys.Content,
        )
        row(
            method.name,
            f"{map_of(method(), split):.4f}" if named else "",
            f"{map_of(method(), unnamed):.4f}",
        )
    row("hpf, the paper's updates", "", f"{map_of(recsys.HPF(inference='paper'), unnamed):.4f}")
    for way in ("sampling", "leave-one-out"):
        row(f"hpf, by {way}", "", f"{map_of(recsys.HPF(inference=way), unnamed):.4f}")
    for method, title, controlled in controls(split):
        row(f"{method.name}, {title}", f"{map_of(method, controlled):.4f}", "")


def against_a_peer(split, methods):
    """For radio, first songs given and new releases, each at its own depth."""
    peer = {"radio": SittingKNN, "given": ItemKNN, "releases": ContentKNN}[split.rule.use]
    defaults_alone(split, methods or all_methods(split.train))
    row(f"{peer.title}, tuned", f"{map_of(tuned(peer, split.train), split):.4f}")
    if split.train.features and split.rule.use == "releases":
        row("content, features shuffled", f"{map_of(recsys.Content(), mixed_up(split)):.4f}")


def mixed_up(split):
    """Gives each song the features of another, among those that have any."""
    features = split.train.features
    order = np.random.default_rng(0).permutation(len(features.songs))
    features = replace(features, numbers=features.numbers[order], tags=features.tags[order])
    train = replace(split.train, features=features)
    return replace(split, questions=replace(split.questions, train=train))


def shuffled(split, details):
    """Among the songs that have them. They still tell which songs those are, and nothing else."""
    catalogue, rng, columns = split.train.catalogue, np.random.default_rng(0), {}
    for names in details:
        order, known = np.arange(len(catalogue.songs)), getattr(catalogue, names[0]) != ""
        order[known] = rng.permutation(order[known])
        columns |= {name: getattr(catalogue, name)[order] for name in names}
    return with_names(split, **columns)


def controls(split):
    catalogue = split.train.catalogue
    if catalogue.has_artists:
        yield from ((m(), "all names shuffled", shuffled(split, [DETAILS])) for m in NAME_USERS)
    if further := [[name] for name in DETAILS[2:] if (getattr(catalogue, name) != "").any()]:
        yield recsys.Blend(), "album, year and genre shuffled", shuffled(split, further)


def in_copies(split, copies):
    """The same questions, after training on several copies of the plays under new ids."""
    train, plays = split.train, split.train.plays.tocoo()
    pairs = pd.DataFrame({"user": train.users[plays.row], "song": train.songs[plays.col]})
    frames = [pairs, *(f"copy-{copy}-" + pairs for copy in range(1, copies))]
    whole = pd.concat([frame.assign(plays=plays.data) for frame in frames])
    return recsys.load(whole).split(test=split.test)


def defaults_alone(split, methods):
    header("Method", f"MAP@{USES[split.rule.use].depth}")
    for name in methods:
        row(name, f"{map_of(METHODS[name](), split):.4f}")


def signals(train, seed):
    """On a split of the training data. The candidates stay the same throughout."""
    split = train.inner_split(0.2, 0, seed + 1)

    def ap(without):
        return recsys.evaluate(split, [recsys.Blend(without=without)]).ap("blend").mean()

    whole, base = ap(()), ("popularity", "history")
    header("Signals", "Alone, with popularity and history", "All the others")
    row("all", f"{whole:.4f}", "")
    for group in GROUPS:
        alone = ap(tuple(other for other in GROUPS if other not in (group, *base)))
        row(group, f"{alone:.4f}", f"{ap((group,)) / whole - 1:+.1%}")


def main():
    parser = arguments(__doc__)
    parser.add_argument("--test", type=Path, help="default: a split of PLAYS")
    parser.add_argument("--cut", help="of a log with times")
    parser.add_argument("--target", choices=TARGETS)
    parser.add_argument("--given", type=int, default=0)
    parser.add_argument("--features", type=Path, action="append")
    parser.add_argument("--signals", action="store_true", help="what each of the blend's is worth")
    parser.add_argument("--copies", type=int, help="train on so many copies, without names")
    parser.add_argument("--method", action="append", choices=METHODS, help="default: every method")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    data = (
        recsys.load(args.plays, args.songs, features=args.features)
        if args.plays
        else recsys.demo(5000, 15_000, times=False)
    )
    split = data.split(
        seed=args.seed,
        cut=args.cut,
        target=args.target,
        given=args.given,
        test=args.test and recsys.load(args.test),
    )
    if args.copies:
        split = in_copies(split, args.copies)
    if args.signals:
        signals(split.train, args.seed)
    elif split.rule.use not in ("new", "all"):
        against_a_peer(split, args.method)
    elif args.method:
        defaults_alone(split, args.method)
    else:
        against_peers(split)


if __name__ == "__main__":
    main()
