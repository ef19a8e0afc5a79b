"""The library's calls on data that is already loaded. They keep nothing on the disk."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import pandas as pd

from recsys.data.dataset import Dataset
from recsys.data.split import Split
from recsys.errors import SonglabError, expect, whole_number
from recsys.evaluation.comparison import Contender, Methods, line_up
from recsys.evaluation.result import Estimate, estimate
from recsys.evaluation.tuning import Trials
from recsys.methods.method import Method, expect_method
from recsys.params import Value
from recsys.ranking.rules import NO_RULES, Rules
from recsys.runtime.cluster import Cluster, expect_cluster
from recsys.runtime.store import Store
from recsys.runtime.tasks import run_all
from recsys.study.evaluation import Evaluation
from recsys.study.experiment import Experiment
from recsys.study.validation import Validation


def evaluate(
    split: Split,
    methods: Methods,
    k: int | Iterable[int] = 500,
    seed: int = 0,
    sample: int | None = None,
    rules: Rules = NO_RULES,
) -> Evaluation:
    """Fit each method on the training part, and score it on the held-out songs.

    methods: A list, or a dict that names them.
    k: The depth scored, or several. What needs a single depth takes the largest.
    seed: Of the fits and the sample.
    sample: Score only so many random users.
    rules: For every method's lists.

    >>> variants = {"few": recsys.UserUser(neighbours=2), "many": recsys.UserUser(neighbours=50)}
    >>> recsys.evaluate(split, variants, k=[10, 100]).ranking()
    ['many', 'few']
    """
    given = k if isinstance(k, Iterable) and not isinstance(k, str) else [k]
    depths = sorted({whole_number(depth, "k") for depth in given})
    if not depths:
        raise SonglabError("Give at least one k.")
    experiment, contenders = (
        _experiment(split, depths[-1], seed, sample, rules),
        _contenders(methods),
    )
    evaluation = Evaluation.of(experiment, contenders, experiment.results(contenders))
    return replace(evaluation, lesser_ks=tuple(depths[:-1]))


def repeat(
    split: Split,
    methods: Methods,
    seeds: int = 5,
    k: int = 500,
    seed: int | None = None,
    sample: int | None = None,
    rules: Rules = NO_RULES,
    cluster: Cluster | None = None,
) -> pd.DataFrame:
    """Each method's MAP under so many `seeds`: a row per seed and method.

    The data is split anew by the same rule each time, if that is a random one. The first
    split is the given one, and the fits' first `seed` is by default the split's.

    >>> recsys.repeat(split, [recsys.Popularity()], seeds=3)["seed"].tolist()
    [0, 1, 2]
    """
    expect(split, Split, "split", "a Split, from data.split()")
    first = split.train.splitter.seed if seed is None else seed
    experiment = _experiment(split, k, first, sample, rules, cluster)
    contenders = _contenders(methods)
    _require_of_all(contenders, experiment.can_repeat)
    tasks = experiment.repeats(contenders, whole_number(seeds, "seeds"))
    return pd.concat(run_all(tasks), ignore_index=True)


def backtest(
    split: Split,
    methods: Methods,
    windows: int = 4,
    k: int = 500,
    seed: int = 0,
    sample: int | None = None,
    rules: Rules = NO_RULES,
    cluster: Cluster | None = None,
) -> pd.DataFrame:
    """Each method's MAP at so many cuts: a row per window and method, with `cut` and `until`.

    The windows divide the held-out time, with about as many plays in each. For every one, the
    methods are fitted anew on all that came before it.

    >>> recsys.backtest(log.split(), [recsys.Trending()], windows=3)["cut"].nunique()
    3
    """
    experiment = _experiment(split, k, seed, sample, rules, cluster)
    contenders = _contenders(methods)
    _require_of_all(contenders, experiment.can_backtest)
    return experiment.backtests(contenders, whole_number(windows, "windows"))


def compare_presets(
    split: Split,
    methods: Methods,
    k: int = 500,
    seed: int = 0,
    sample: int | None = None,
    rules: Rules = NO_RULES,
) -> pd.DataFrame:
    """Each method's MAP under each preset: a row per preset and method.

    >>> recsys.compare_presets(split, [recsys.ItemItem()])["preset"].tolist()
    ['recommended', 'textbook', 'textbook-dot']
    """
    tasks = _experiment(split, k, seed, sample, rules).presets(_contenders(methods))
    return pd.concat(run_all(tasks), ignore_index=True)


def validate(
    train: Dataset | Split, method: Method, k: int = 500, seed: int = 0, rules: Rules = NO_RULES
) -> Estimate:
    """A method's MAP on splits of the training data alone, with its 95% interval.

    Songs are hidden by the rule that made `train`. Of a Split, only the training part is used.

    >>> recsys.validate(split.train, recsys.ItemItem()).mean > 0
    True
    """
    return estimate(_validation(train, method, k, seed, rules).ap(method).run())


def sweep(
    train: Dataset | Split,
    method: Method,
    parameter: str,
    values: Iterable[Value] | None = None,
    k: int = 500,
    seed: int = 0,
    rules: Rules = NO_RULES,
) -> pd.DataFrame:
    """`validate` for several values of one parameter. By default they span its slider.

    >>> recsys.sweep(split.train, recsys.UserUser(), "neighbours", [5, 50]).columns.tolist()
    ['neighbours', 'map', 'map_low', 'map_high']
    """
    expect(parameter, str, "parameter", 'a name, such as "neighbours"')
    expect(values, Iterable | None, "values", "a list")
    tasks = _validation(train, method, k, seed, rules).sweep(method, parameter, values)
    if not tasks:
        raise SonglabError("Give at least one value to sweep.")
    return pd.concat(run_all(tasks), ignore_index=True)


def tune_trials(
    train: Dataset | Split,
    start: Method,
    seconds: float = 60,
    k: int = 500,
    seed: int = 0,
    rules: Rules = NO_RULES,
    cluster: Cluster | None = None,
) -> Trials:
    """Search the sliders' ranges for so many seconds, judging as `validate` does.

    >>> trials = recsys.tune_trials(split.train, recsys.UserUser(), seconds=0.2)
    >>> trials[0].method, trials.best.map.mean >= trials[0].map.mean
    (UserUser(), True)
    """
    return Trials(_validation(train, start, k, seed, rules, cluster).search(start, seconds))


def tune(
    train: Dataset | Split,
    start: Method,
    seconds: float = 60,
    k: int = 500,
    seed: int = 0,
    rules: Rules = NO_RULES,
    cluster: Cluster | None = None,
) -> Method:
    """The best settings that `tune_trials` finds.

    >>> recsys.tune(split.train, recsys.Popularity(by="plays"))
    Popularity()
    """
    return tune_trials(train, start, seconds, k, seed, rules, cluster).best.method


def _experiment(
    split: Split,
    k: int,
    seed: int,
    sample: int | None,
    rules: Rules,
    cluster: Cluster | None = None,
) -> Experiment:
    expect(rules, Rules, "rules", "a recsys.Rules")
    expect(split, Split, "split", "a Split, from data.split()")
    size = None if sample is None else whole_number(sample, "sample")
    return Experiment(
        split,
        whole_number(seed, "seed", least=0),
        whole_number(k, "k"),
        size,
        _store(cluster),
        rules,
    )


def _contenders(methods: Methods) -> list[Contender]:
    if not (contenders := line_up(methods)):
        raise SonglabError("Give at least one method to evaluate.")
    return contenders


def _require_of_all(contenders: list[Contender], can_split_anew: Callable[[Method], bool]) -> None:
    for contender in contenders:
        if not can_split_anew(contender.method):
            raise SonglabError(f"The lists {contender.label} hold for one split alone.")


def _validation(
    train: Dataset | Split,
    method: Method,
    k: int,
    seed: int,
    rules: Rules,
    cluster: Cluster | None = None,
) -> Validation:
    expect(rules, Rules, "rules", "a recsys.Rules")
    expect(train, Dataset | Split, "train", "training data, such as split.train")
    expect_method(method)
    data = train.train if isinstance(train, Split) else train
    seed, k = whole_number(seed, "seed", least=0), whole_number(k, "k")
    return Validation(data, seed, k, _store(cluster), rules)


def _store(cluster: Cluster | None) -> Store:
    expect_cluster(cluster)
    return Store(cluster=cluster)
