"""Several methods' results on the same listeners: what `evaluate` returns, and pages ask."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from recsys.data.history import History
from recsys.data.interactions import Id
from recsys.dataset import Split
from recsys.engine import series
from recsys.engine.breakdowns import dividing, offered
from recsys.engine.first_songs import STEPS, by_given
from recsys.engine.scoring import checks_of, fit_of, model_of, result_of
from recsys.errors import SonglabError, expect, expect_among, whole_number
from recsys.evaluation import criteria, examples, lists
from recsys.evaluation.breakdown import Breakdown
from recsys.evaluation.checks import Checks
from recsys.evaluation.columns import criterion_named
from recsys.evaluation.contenders import Contender, with_yardsticks
from recsys.evaluation.examples import EVERYONE, Pool, WorkedExample
from recsys.evaluation.listener import Listener, require_known
from recsys.evaluation.measure import require_held_out
from recsys.evaluation.result import (
    Difference,
    Result,
    Results,
    depth_table,
    named_after,
    paired,
)
from recsys.evaluation.scoring import Scoring
from recsys.evaluation.segments import Criterion
from recsys.evaluation.verdict import TOP_HITS, Verdict, Window
from recsys.formats.tables.opening import Source
from recsys.methods.model import Model
from recsys.ranking.rules import Rules
from recsys.runtime.tasks import Store, Work, task
from recsys.study.study import Study
from recsys.words import count

USUAL_DEPTHS = (1, 2, 5, 10, 20, 50, 100, 200, 500)
AP_BANDS = (0, 0.01, 0.05, 0.2, 0.5, 1)


@dataclass(frozen=True, repr=False)
class Evaluation:
    """Methods' results on the same listeners. In every table, `method` is a contender's name.

    >>> methods = {"charts": recsys.Popularity(), "ours": recsys.ItemItem()}
    >>> recsys.evaluate(split, methods).ranking()
    ['ours', 'charts']
    """

    scoring: Scoring
    contenders: list[Contender]
    results: Results
    store: Store = field(default_factory=Store, compare=False)
    origin: Study | None = None
    """The Study that was run, if there was one. `study` is the one that gives these figures."""
    lesser_ks: tuple[int, ...] = ()
    """Further depths, for which `maps`, `summary` and `per_user` have rows too."""
    criteria: tuple[Criterion, ...] = ()
    """What was chosen to break the results down by, in `groups` and in the report."""

    @classmethod
    def run(
        cls, store: Store, scoring: Scoring, lineup: Sequence[Contender], study: Study | None = None
    ) -> Self:
        """Fits and scores every contender, unless the store has its result."""
        if not lineup:
            raise SonglabError("Give at least one method to evaluate.")
        require_held_out(scoring.split)
        series.require_lists(lineup, scoring.split)
        results = {own.name: store.run(result_of(scoring, own.method)) for own in lineup}
        return cls(scoring, list(lineup), results, store, study)

    def __repr__(self) -> str:
        means = ", ".join(f"{name} {self.values(name).mean():.4f}" for name in self.ranking())
        return f"<{self.scoring.title} for {count(len(self.users), 'user')}: {means}>"

    @property
    def split(self) -> Split:
        return self.scoring.split

    @property
    def k(self) -> int:
        return self.scoring.k

    @property
    def rules(self) -> Rules:
        return self.scoring.rules

    @property
    def users(self) -> np.ndarray:
        """The scored listeners, as indices into the test users."""
        return self.scoring.users

    @property
    def study(self) -> Study | None:
        """The Study that gives these figures, if they come from one."""
        return self.origin and replace(self.origin, k=self.k)

    def contender(self, name: str) -> Contender:
        expect_among(name, self.results, "evaluated method")
        return next(own for own in self.contenders if own.name == name)

    def label(self, name: str) -> str:
        return self.contender(name).label

    def remembered[T](self, make: Callable[[Self], T]) -> T:
        """Returns one of its tables, such as `Evaluation.summary`, which is computed only once."""
        return self.store.run(_table(self, make))

    def at(self, k: int) -> Self:
        """Returns the same results, scored down to another depth.

        >>> recsys.evaluate(split, [recsys.Popularity()]).at(10).k
        10
        """
        depth = min(result.depth for result in self.results.values())
        if whole_number(k, "k") > depth:
            raise SonglabError(f"The lists were ranked down to {depth}. Evaluate with k={k}.")
        return replace(self, scoring=replace(self.scoring, k=k), lesser_ks=())

    def with_rules(self, rules: Rules) -> Self:
        """Returns the same fits and listeners, scored under other rules.

        >>> free = recsys.evaluate(split, [recsys.ItemItem()])
        >>> capped = free.with_rules(recsys.Rules(per_artist=1))
        >>> capped.variety()["artists_per_list"].tolist()
        [20.0]
        """
        other = self.run(self.store, replace(self.scoring, rules=rules), self.contenders)
        return replace(other, lesser_ks=self.lesser_ks, criteria=self.criteria)

    def ap(self, name: str) -> np.ndarray:
        """Returns a method's average precision for each scored listener."""
        return self.results[self.contender(name).name].average_precision(self.k)

    def values(self, name: str) -> np.ndarray:
        """Returns a method's value of the chosen metric for each scored listener."""
        return self.scoring.values(self.results[self.contender(name).name])

    def ranking(self) -> list[str]:
        """Returns the methods' names from the best to the worst, by the chosen metric."""
        return self.verdict().ranking

    def with_yardsticks(self) -> Self:
        """Returns it with the simple methods that the data can serve, which advice also weighs."""
        field = with_yardsticks(self.contenders, self.split.train)
        results = {
            own.name: self.results.get(own.name)
            or self.store.run(result_of(self.scoring, own.method))
            for own in field
        }
        return replace(self, contenders=field, results=results)

    def only(self, names: Collection[str]) -> Self:
        """Returns it with some of its contenders."""
        kept = [own for own in self.contenders if own.name in names]
        return replace(self, contenders=kept, results={c.name: self.results[c.name] for c in kept})

    def backtest(self, cuts: int) -> list[Window]:
        """Scores the same contenders anew at so many cuts."""
        return self.store.run(series.backtest(self.scoring, self.contenders, cuts))

    def verdict(self, windows: Sequence[Window] = ()) -> Verdict:
        """Returns who leads among these contenders and what to do, in the light of a backtest."""
        return Verdict(
            {own.name: own for own in self.contenders},
            {name: self.values(name) for name in self.results},
            {name: result.hit_rate(TOP_HITS) for name, result in self.results.items()},
            self.scoring.metric,
            self.k,
            windows,
        )

    def difference(self, first: str, second: str) -> Difference:
        """Returns the first method's metric minus the second's, listener by listener.

        >>> both = recsys.evaluate(split, [recsys.Popularity(), recsys.ItemItem()])
        >>> both.difference("item-item", "popularity").is_clear
        True
        """
        return paired(self.values(first), self.values(second))

    def _rows(self) -> list[tuple[str, Result, int]]:
        return [(name, r, k) for name, r in self.results.items() for k in (*self.lesser_ks, self.k)]

    def maps(self) -> pd.DataFrame:
        """Returns a row per method and depth, with the MAP and its 95% interval."""
        return named_after("map", self.means("map"))

    def means(self, metric: str = "") -> pd.DataFrame:
        """Returns the same for the chosen metric or another, as `value`, `low` and `high`."""
        return depth_table(self.results, metric or self.scoring.metric, (*self.lesser_ks, self.k))

    def summary(self) -> pd.DataFrame:
        """Returns a row per method and depth: the MAP, the other metrics, and the timings.

        The MAP and the chosen metric have their 95% intervals, as in `map_low` and `map_high`.
        For radio on songs with names, `to_another_artist` is the chosen metric on such steps.

        >>> recsys.evaluate(split, [recsys.Popularity()], k=[10, 100]).summary()["k"].tolist()
        [10, 100]
        """
        rows = [
            {"hit_rate_at_10": result.hit_rate(TOP_HITS).mean()}
            | {name: own.mean() for name, own in result.metrics(k).items() if name != "ap"}
            | lists.reach(self.split.train, result)
            | {"fit_seconds": result.fit_seconds, "evaluate_seconds": result.evaluate_seconds}
            for _, result, k in self._rows()
        ]
        table = self.maps().join(pd.DataFrame(rows)).merge(self.variety(), on="method", how="left")
        table = table.assign(**named_after(self.scoring.metric, self.means()[["low", "high"]]))
        if criteria.StepArtist() in criteria.usual_criteria(self.split):
            table["to_another_artist"] = [self._to_another_artist(n, k) for n, _, k in self._rows()]
        return table

    def _to_another_artist(self, name: str, k: int) -> float:
        segments = self.store.run(dividing(self.scoring, criteria.StepArtist()))
        own = {name: self.results[name]}
        table = Breakdown.of(criteria.StepArtist(), replace(self.scoring, k=k), own, segments).table
        return float(table["value"][table["segment"] == criteria.OTHER_ARTIST].mean())

    def per_user(self) -> pd.DataFrame:
        """Returns a row per method and listener. With several depths, a column `k` parts them."""
        users, lengths = self.split.test.users[self.users], self.scoring.history_lengths
        tables = [
            pd.DataFrame(
                {"user": users, "method": name, "k": k, "history": lengths}
                | {"held_out": np.bincount(result.owners, result.wanted).astype(int)}
                | result.metrics(k)
            )
            for name, result, k in self._rows()
        ]
        table = pd.concat(tables, ignore_index=True)
        return table if self.lesser_ks else table.drop(columns="k")

    def caveats(self) -> dict[str, str]:
        """Returns what a reader of a method's results should know, by its label."""
        return {self.label(name): r.caveat for name, r in self.results.items() if r.caveat}

    def most_hits(self, n: int, among: str = EVERYONE) -> np.ndarray:
        """Returns each listener's hits in the top `n` of whichever method serves them best.

        among: One of `groups`.
        """
        hits = np.max([result.hits(n) for result in self.results.values()], axis=0)
        return hits if among == EVERYONE else hits[self.pool(among).listeners]

    def map_by_depth(self) -> pd.DataFrame:
        """Returns each method's MAP at some depths up to k."""
        depths = [*(own for own in USUAL_DEPTHS if own < self.k), self.k]
        table = depth_table(self.results, "map", depths).rename(columns={"value": "map"})
        return table[["method", "k", "map", "low", "high"]]

    def ap_spread(self) -> pd.DataFrame:
        """Returns the share of listeners in each band of AP."""
        bands = ["0", *(f"to {top}" for top in AP_BANDS[1:])]
        rows = []
        for name in self.results:
            places = np.searchsorted(AP_BANDS[:-1], self.ap(name))
            shares = np.bincount(places, minlength=len(bands)) / len(places)
            rows += [(name, band, share) for band, share in zip(bands, shares, strict=True)]
        return pd.DataFrame(rows, columns=["method", "segment", "value"])

    def variety(self) -> pd.DataFrame:
        """Returns figures on the artists of each method's top 20s, and on their evenness.

        >>> recsys.evaluate(split, [recsys.ItemItem()]).variety().shape
        (1, 6)
        """
        return lists.variety(self.scoring, self.results)

    def list_contents(self) -> pd.DataFrame:
        """Returns the shares of each method's top 20s that are hits, fill, or by a known artist."""
        return lists.contents(self.scoring, self.results)

    def overlap(self) -> pd.DataFrame:
        """Returns, for each pair of methods, how many songs their top 20s share on average."""
        return lists.overlap(lists.comparable_tops(self.split.train, self.results))

    def breakdown(self, criterion: Criterion) -> Breakdown:
        """Returns the results in each group of a criterion."""
        segments = self.store.run(dividing(self.scoring, criterion))
        return Breakdown.of(criterion, self.scoring, self.results, segments)

    def all_criteria(self) -> list[Criterion]:
        """Returns the chosen criteria, and then the usual ones that the data can serve."""
        return list(dict.fromkeys([*self.criteria, *criteria.usual_criteria(self.split)]))

    def by(
        self, column: str, listeners: Source | None = None, songs: Source | None = None
    ) -> pd.DataFrame:
        """Returns the metric by a column of the listeners, or the share found by one of the songs.

        column: In any letter case. The songs' artist, album, year and genre need no table.
        listeners: A file or table with a row per listener. By default, the Study's.
        songs: A file or table of song names, for its further columns. By default, the Study's.

        >>> plans = pd.DataFrame({"user": data.users, "plan": ["free", "paid"] * 150})
        >>> recsys.evaluate(split, [recsys.ItemItem()]).by("plan", plans)["segment"].tolist()
        ['free', 'paid']
        """
        return self.breakdown(self._criteria([column], listeners, songs)[0]).table

    def with_breakdowns(
        self, *columns: str, listeners: Source | None = None, songs: Source | None = None
    ) -> Self:
        """Returns it with the groups of further columns, as for `by`, in `groups` and the report.

        >>> evaluation = recsys.evaluate(split, [recsys.ItemItem()]).with_breakdowns("artist")
        >>> "artist: Others" in evaluation.groups()
        True
        """
        found = self._criteria(columns, listeners, songs)
        return replace(self, criteria=tuple({c.name: c for c in (*self.criteria, *found)}.values()))

    def _criteria(
        self, names: Sequence[str], listeners: Source | None, songs: Source | None
    ) -> list[Criterion]:
        for name in names:
            expect(name, str, "column", "a column's name")
        known = offered(self.store, self.split, self.origin or Study(), listeners, songs)
        if listeners is None and songs is None:
            known = list({own.name: own for own in (*known, *self.criteria)}.values())
        return [criterion_named(name, known) for name in names]

    def by_given(self, steps: Sequence[int] = STEPS) -> pd.DataFrame:
        """Returns the metric after so many first songs, and whether it clearly `beats_charts`.

        The fits and the listeners are the same at every step. Popularity stands for the charts
        or, after a cut, Trending.

        >>> table = recsys.evaluate(data.split(given=5), [recsys.ItemItem()]).by_given([1, 3])
        >>> table["given"].tolist()
        [1, 1, 3, 3]
        """
        expect(steps, list | tuple | range, "steps", "a list of numbers, such as [1, 3, 5]")
        found = self.store.run(by_given(self.scoring, self.contenders, tuple(steps)))
        return named_after(self.scoring.metric, found.table)

    def by_history(self) -> pd.DataFrame:
        """Returns the metric by the length of the training history."""
        return self.breakdown(criteria.HistoryLength()).table

    def by_loyalty(self) -> pd.DataFrame:
        """Returns the metric for newcomers, returning listeners, and regular ones.

        Without times, the groups are newcomers and those with few songs, or with more.
        """
        return self.breakdown(criteria.Loyalty()).table

    def by_popularity(self) -> pd.DataFrame:
        """Returns the share of held-out songs found in the top k, by their number of listeners."""
        return self.breakdown(criteria.SongPopularity()).table

    def by_novelty(self) -> pd.DataFrame:
        """Returns the share found of repeats, new songs by known artists, and new artists."""
        return self.breakdown(criteria.Novelty()).table

    def by_step(self) -> pd.DataFrame:
        """Returns a radio's metric on steps that stay with the artist, and on those to another.

        >>> radio = recsys.evaluate(log.split(target="radio"), [recsys.Follows()])
        >>> radio.by_step()["segment"].tolist()
        ['To the same artist', 'To another artist']
        """
        return self.breakdown(criteria.StepArtist()).table

    def by_artist_size(self) -> pd.DataFrame:
        """Returns the share of held-out songs found, by their artist's number of listeners.

        A tier has `list_share` of the method's top 20s, and `listening_share` of training plays.
        """
        return self.breakdown(criteria.ArtistSize()).table

    def tighten(self, rule: str = "per_artist") -> pd.DataFrame:
        """Returns each method's metric and variety at steps of `per_artist` or `mainstream`."""
        steps = series.by_rule(self.scoring, self.contenders, rule)
        return named_after(self.scoring.metric, series.joined(self.store, steps))

    def model(self, name: str) -> Model:
        """Returns a method as it was fitted on the training data."""
        method = self.contender(name).method
        return model_of(self.scoring, method, self.store.run(fit_of(self.scoring, method)))

    def checks(self, name: str, matched: bool = False) -> Checks:
        """Returns a method's score checks, as `check_scores` gives them."""
        return self.store.run(checks_of(self.scoring, self.contender(name).method, matched))

    def _pools(self) -> dict[str, Pool]:
        breakdowns = map(self.breakdown, self.all_criteria())
        return examples.pools(self.scoring, self.results, breakdowns, self.label)

    def groups(self) -> list[str]:
        """Returns the groups of listeners among whom `examples` can look."""
        return list(self.remembered(Evaluation._pools))

    def pool(self, group: str) -> Pool:
        """Returns the listeners of one of `groups`."""
        pools = self.remembered(Evaluation._pools)
        expect_among(group, pools, "group")
        return pools[group]

    def examples(self, first: str, second: str, among: str = EVERYONE, n: int = 3) -> pd.DataFrame:
        """Returns typical listeners, whose `winner` is empty, and each method's best cases.

        >>> both = recsys.evaluate(split, [recsys.Popularity(), recsys.ItemItem()])
        >>> both.examples("item-item", "popularity", n=1)["winner"].tolist()
        ['', 'item-item', 'popularity']
        """
        pool, pair = self.pool(among), (self.contender(first).name, self.contender(second).name)
        merits = pool.merits(self.scoring, self.results)
        return examples.examples(self.scoring, merits, pair, pool.listeners, whole_number(n, "n"))

    def worked_example(self, name: str) -> WorkedExample | None:
        """Returns one listener's AP term by term, or None if the method has no hit."""
        return examples.worked_example(self.scoring, self.results[self.contender(name).name])

    def listeners(self, n: int = 20, artist: str = "") -> pd.DataFrame:
        """Returns each listener's length of history and hits in each top `n`, or an artist's."""
        expect(artist, str, "artist", "text")
        return examples.listeners(self.scoring, self.at(n).results, n, artist)

    def lists(
        self, user: Id, n: int = 20, history: History | None = None, step: int = 1
    ) -> pd.DataFrame:
        """Returns each method's list for a user, with `hit` marking their held-out songs.

        step: For radio, the number of the user's step, from 1.

        >>> recsys.evaluate(split, [recsys.ItemItem()]).lists("demo-007", n=2).shape
        (2, 8)
        """
        listener, tables = self._listener(user, history, step), []
        for name in self.results:
            model = self.model(name)
            served = listener.served_by(model, whole_number(n, "n"), self.k)
            table = model.table(served.lists, with_rows=False).assign(hit=served.is_hit)
            table.insert(0, "method", name)
            tables.append(table)
        return pd.concat(tables, ignore_index=True)

    def held_out(self, user: Id, history: History | None = None, step: int = 1) -> pd.DataFrame:
        """Returns a user's held-out songs, and each method's rank for them if it is within k."""
        listener = self._listener(user, history, step)
        ranks = {
            name: listener.served_by(self.model(name), 1, self.k).ranks for name in self.results
        }
        return listener.held_out_table(ranks)

    def _listener(self, user: Id, history: History | None, step: int) -> Listener:
        require_known(self.split, user)
        listener = Listener.of(self.split, user, history, step=whole_number(step, "step"))
        if step > (total := listener.step.total if listener.step else 1):
            has = count(total, "step") if listener.step else "no steps"
            raise SonglabError(f"There is no step {step:,}: the user '{user}' has {has} here.")
        return listener


Comparison = Evaluation


@task("Summing up")
def _table[T](work: Work, evaluation: Evaluation, make: Callable[[Any], T]) -> T:
    return make(evaluation)
