"""A comparison that still has its models: what `evaluate` returns, and what the pages ask."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self, TypeVar

import pandas as pd

from recsys.data.dataset import Id
from recsys.data.history import History
from recsys.errors import expect, expect_among, whole_number
from recsys.evaluation import examples, segments
from recsys.evaluation.checks import Checks
from recsys.evaluation.comparison import Comparison, Contender, yardsticks_for
from recsys.evaluation.examples import WorkedExample
from recsys.evaluation.listener import Listener, require_known
from recsys.evaluation.radio import radio_table
from recsys.evaluation.result import Result
from recsys.methods.model import Model
from recsys.ranking.rules import Rules
from recsys.runtime.tasks import run_all
from recsys.study.experiment import Experiment, key_of
from recsys.study.study import Study

T = TypeVar("T")


@dataclass(frozen=True, repr=False)
class Evaluation(Comparison):
    """A `Comparison` that can also look into its models and at single listeners.

    >>> methods = {"charts": recsys.Popularity(), "ours": recsys.ItemItem()}
    >>> evaluation = recsys.evaluate(split, methods)
    >>> evaluation.by_history()["method"].unique().tolist()
    ['charts', 'ours']
    """

    experiment: Experiment = field(kw_only=True)
    study: Study | None = field(default=None, kw_only=True)
    """The Study that it is the result of, if there is one."""

    @classmethod
    def of(
        cls,
        experiment: Experiment,
        contenders: Sequence[Contender],
        results: Mapping[str, Result],
        study: Study | None = None,
    ) -> Self:
        """Of those contenders that have a result."""
        ready = [contender for contender in contenders if contender.name in results]
        return cls(
            experiment.split, ready, results, experiment.k, experiment=experiment, study=study
        )

    def remembered(self, make: Callable[[Self], T]) -> T:
        """One of this class's tables, such as `Evaluation.summary`, computed only once."""
        # Timings are in some tables, and differ if a result has been computed anew.
        timings = tuple(result.evaluate_seconds for result in self.results.values())
        depths = (*self.lesser_ks, self.k)
        key = (make, self.experiment.key, depths, key_of(self.contenders), timings)
        return self.experiment.store.task("", key, lambda _: make(self)).run()

    def model(self, name: str) -> Model:
        """A method as it was fitted on the training data."""
        return self.experiment.model(self.contender(name).method)

    def checks(self, name: str, matched: bool = False) -> Checks:
        """A method's score checks, as `check_scores` gives them."""
        return self.experiment.checks(self.contender(name).method, matched).run()

    def by_history(self) -> pd.DataFrame:
        """MAP by the length of the training history."""
        return segments.by_history(self)

    def by_popularity(self) -> pd.DataFrame:
        """The share of held-out songs found in the top k, by how many listeners they have."""
        return segments.by_popularity(self)

    def by_novelty(self) -> pd.DataFrame:
        """The share found of the held-out repeats, new songs by known artists, and new artists."""
        return segments.by_novelty(self)

    def by_loyalty(self) -> pd.DataFrame:
        """MAP for newcomers, returning listeners, and regular ones."""
        return segments.by_loyalty(self)

    def yardsticks(self) -> dict[Contender, Result]:
        return {c: self.experiment.result(c.method).run() for c in yardsticks_for(self.split)}

    @property
    def rules(self) -> Rules:
        return self.experiment.rules

    def with_rules(self, rules: Rules) -> Self:
        """The same fits and listeners, scored under other rules.

        >>> free = recsys.evaluate(split, [recsys.ItemItem()])
        >>> capped = free.with_rules(recsys.Rules(per_artist=1))
        >>> capped.variety()["artists_per_list"].tolist()
        [20.0]
        """
        expect(rules, Rules, "rules", "a recsys.Rules")
        experiment = replace(self.experiment, rules=rules)
        results = experiment.results(self.contenders)
        return replace(self, experiment=experiment, results=results, study=None)

    def tighten(self, rule: str = "per_artist") -> pd.DataFrame:
        """MAP and variety per method, at some steps of `per_artist` or `mainstream`."""
        steps = self.experiment.tightening(self.contenders, rule)
        return pd.concat(run_all(steps), ignore_index=True)

    def radio(self) -> pd.DataFrame:
        """Per method, how often the song that came next is among a radio's first 20.

        >>> list(recsys.evaluate(log.split(), [recsys.Follows()]).radio())
        ['method', 'value', 'low', 'high', 'users']
        """
        return radio_table({c.name: self.experiment.radio(c.method).run() for c in self.contenders})

    def groups(self) -> list[str]:
        """The groups of listeners among whom `examples` can look."""
        return list(self.remembered(segments.user_groups))

    def examples(
        self, first: str, second: str, among: str = segments.EVERYONE, n: int = 3
    ) -> pd.DataFrame:
        """Typical listeners, whose `winner` is empty, and each method's best cases.

        >>> both = recsys.evaluate(split, [recsys.Popularity(), recsys.ItemItem()])
        >>> both.examples("item-item", "popularity", n=1)["winner"].tolist()
        ['', 'item-item', 'popularity']
        """
        expect_among(among, self.groups(), "group")
        inside = self.remembered(segments.user_groups)[among]
        merits = segments.merits(self, among)
        return examples.examples(self, merits, (first, second), inside, whole_number(n, "n"))

    def worked_example(self, name: str) -> WorkedExample | None:
        """One listener's AP term by term, or None if the method has no hit."""
        return examples.worked_example(self, name)

    def listeners(self, n: int = 20, artist: str = "") -> pd.DataFrame:
        """Per user, or fan of an artist: their history's length, and the hits in each top `n`."""
        expect(artist, str, "artist", "text")
        return examples.listeners(self.split, self, self.at(n).k, artist)

    def lists(self, user: Id, n: int = 20, history: History | None = None) -> pd.DataFrame:
        """Each method's list for a user, with `hit` marking their held-out songs.

        >>> recsys.evaluate(split, [recsys.ItemItem()]).lists("demo-007", n=2).shape
        (2, 8)
        """
        listener, tables = self._listener(user, history), []
        for name in self.results:
            model = self.model(name)
            served = listener.served_by(model, whole_number(n, "n"), self.k)
            table = model.table(served.lists, with_rows=False).assign(hit=served.is_hit)
            table.insert(0, "method", name)
            tables.append(table)
        return pd.concat(tables, ignore_index=True)

    def held_out(self, user: Id, history: History | None = None) -> pd.DataFrame:
        """A user's held-out songs, and the rank that each method gives them, if it is within k."""
        listener = self._listener(user, history)
        ranks = {
            name: listener.served_by(self.model(name), 1, self.k).ranks for name in self.results
        }
        return listener.held_out_table(ranks)

    def _listener(self, user: Id, history: History | None) -> Listener:
        require_known(self.split, user)
        return Listener.of(self.split, user, history)
