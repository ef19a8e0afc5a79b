"""The library's calls on data that is already loaded. They keep nothing on the disk."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import chain

import pandas as pd

from recsys.dataset import Dataset, Split
from recsys.engine import series, validation
from recsys.engine.evaluation import Evaluation
from recsys.engine.run import Run
from recsys.errors import SonglabError, expect, whole_number
from recsys.evaluation.contenders import (
    Contender,
    Methods,
    all_methods,
    line_up,
    sitting_out,
    taking_part,
    with_baseline,
    with_trust,
)
from recsys.evaluation.result import Estimate, estimate, named_after
from recsys.evaluation.scoring import Scoring
from recsys.evaluation.tuning import Trials
from recsys.methods.method import Method, expect_method
from recsys.methods.registry import METHODS, methods_from
from recsys.params import Value
from recsys.ranking.rules import NO_RULES, Rules
from recsys.runtime.cluster import Cluster, expect_cluster
from recsys.runtime.tasks import Store
from recsys.saved.runs import values_to_rerun
from recsys.study import command
from recsys.study.declared import ALL
from recsys.study.study import Study


def evaluate(
    split: Split,
    methods: Methods | str,
    k: int | Iterable[int] = 0,
    seed: int = 0,
    sample: int | None = None,
    rules: Rules = NO_RULES,
    metric: str = "map",
    baseline: str | Method | None = None,
    trust: str | Iterable[str] = (),
) -> Evaluation:
    """Fits each method on the training part, and scores it on the held-out songs.

    methods: A list, a dict that names them, or "all" for all that the data can serve.
    k: The depth scored, or several. What needs a single depth takes the largest. By default
        it is 20 for radio, 100 for new releases, and otherwise 500.
    seed: Of the fits and the sample.
    sample: Score only so many random users.
    rules: For every method's lists.
    metric: What ranks and compares the methods: map, ndcg, recall, hit_rate or mrr.
    baseline: What runs today, or its name. Advice keeps it unless something clearly beats it.
    trust: The names of lists made elsewhere that have seen the training part alone.

    >>> variants = {"few": recsys.UserUser(neighbours=2), "many": recsys.UserUser(neighbours=50)}
    >>> recsys.evaluate(split, variants, k=[10, 100]).ranking()
    ['many', 'few']
    """
    given = k if isinstance(k, Iterable) and not isinstance(k, str) else [k]
    depths = sorted({whole_number(depth, "k", least=0) for depth in given})
    if not depths:
        raise SonglabError("Give at least one k.")
    scoring = Scoring(split, seed, depths[-1], sample, rules, metric)
    if isinstance(methods, str) and methods == ALL:
        methods = [METHODS[name]() for name in all_methods(split.train)]
    expect(baseline, str | Method | None, "baseline", "a method or its name")
    expect(trust, Iterable, "trust", "a list of names")
    lineup = with_trust(
        _taking_part(methods, split), [trust] if isinstance(trust, str) else map(str, trust)
    )
    lineup = with_baseline(lineup, baseline) if baseline else lineup
    evaluation = Evaluation.run(Store(), scoring, lineup)
    return replace(evaluation, lesser_ks=tuple(filter(None, depths[:-1])))


def repeat(
    split: Split,
    methods: Methods,
    seeds: int = 5,
    k: int = 0,
    seed: int | None = None,
    sample: int | None = None,
    rules: Rules = NO_RULES,
    cluster: Cluster | None = None,
    metric: str = "map",
) -> pd.DataFrame:
    """Returns each method's metric under so many `seeds`, as a row per seed and method.

    The data is split anew by the same rule each time, if that is a random one. The first
    split is the given one, and the fits' first `seed` is by default the split's.

    >>> recsys.repeat(split, [recsys.Popularity()], seeds=3)["seed"].tolist()
    [0, 1, 2]
    """
    expect(split, Split, "split", "a Split, from data.split()")
    scoring = Scoring(split, split.rule.seed if seed is None else seed, k, sample, rules, metric)
    lineup = _contenders(methods, split, lambda method: series.can_repeat(method, split))
    store = _store(cluster)
    batches = series.by_seed(store, scoring, lineup, whole_number(seeds, "seeds"))
    return named_after(metric, pd.concat(chain(*map(store.run, batches)), ignore_index=True))


def backtest(
    split: Split,
    methods: Methods,
    windows: int = 4,
    k: int = 0,
    seed: int = 0,
    sample: int | None = None,
    rules: Rules = NO_RULES,
    cluster: Cluster | None = None,
    metric: str = "map",
) -> pd.DataFrame:
    """Returns each method's metric at so many cuts, as rows with `cut` and `until`.

    The windows divide the held-out time, with about as many plays in each. For every one, the
    methods are fitted anew on all that came before it. A window in which nobody can be scored
    has 0 `users` and no figures.

    >>> recsys.backtest(log.split(), [recsys.Trending()], windows=3)["cut"].nunique()
    3
    """
    scoring = Scoring(split, seed, k, sample, rules, metric)
    lineup = _contenders(methods, split, series.can_backtest)
    found = _store(cluster).run(series.backtest(scoring, lineup, whole_number(windows, "windows")))
    return named_after(metric, series.window_table(found, scoring.k))


def compare_presets(
    split: Split,
    methods: Methods,
    k: int = 0,
    seed: int = 0,
    sample: int | None = None,
    rules: Rules = NO_RULES,
    metric: str = "map",
) -> pd.DataFrame:
    """Returns each method's metric under each preset, as a row per preset and method.

    >>> recsys.compare_presets(split, [recsys.ItemItem()])["preset"].tolist()
    ['recommended', 'textbook', 'textbook-dot']
    """
    scoring = Scoring(split, seed, k, sample, rules, metric)
    steps = series.by_preset(scoring, _contenders(methods, split))
    return named_after(metric, series.joined(Store(), steps))


def validate(
    train: Dataset | Split,
    method: Method,
    k: int = 0,
    seed: int = 0,
    rules: Rules = NO_RULES,
    metric: str = "map",
) -> Estimate:
    """Returns a method's metric on splits of the training data alone, with its interval.

    Songs are hidden by the rule that made `train`. Of a Split, only the training part is used.

    >>> recsys.validate(split.train, recsys.ItemItem()).mean > 0
    True
    """
    store = Store()
    scoring = _validation(store, train, method, k, seed, rules, metric)
    return estimate(store.run(validation.validating(scoring, method)))


def sweep(
    train: Dataset | Split,
    method: Method,
    parameter: str,
    values: Iterable[Value] | None = None,
    k: int = 0,
    seed: int = 0,
    rules: Rules = NO_RULES,
    metric: str = "map",
) -> pd.DataFrame:
    """Runs `validate` for several values of one parameter, which by default span its slider.

    >>> recsys.sweep(split.train, recsys.UserUser(), "neighbours", [5, 50]).columns.tolist()
    ['neighbours', 'map', 'map_low', 'map_high']
    """
    expect(parameter, str, "parameter", 'a name, such as "neighbours"')
    expect(values, Iterable | None, "values", "a list")
    store = Store()
    scoring = _validation(store, train, method, k, seed, rules, metric)
    if not (points := validation.sweep(scoring, method, parameter, values)):
        raise SonglabError("Give at least one value to sweep.")
    return named_after(metric, series.joined(store, points)).rename(columns={"setting": parameter})


def tune_trials(
    train: Dataset | Split,
    start: Method,
    seconds: float = 60,
    k: int = 0,
    seed: int = 0,
    rules: Rules = NO_RULES,
    cluster: Cluster | None = None,
    metric: str = "map",
) -> Trials:
    """Searches the sliders' ranges for so many seconds, judging as `validate` does.

    >>> trials = recsys.tune_trials(split.train, recsys.UserUser(), seconds=0.2)
    >>> trials[0].method, trials.best.score.mean >= trials[0].score.mean
    (UserUser(), True)
    """
    store = _store(cluster)
    scoring = _validation(store, train, start, k, seed, rules, metric)
    return Trials(validation.search(store, scoring, start, seconds))


def tune(
    train: Dataset | Split,
    start: Method,
    seconds: float = 60,
    k: int = 0,
    seed: int = 0,
    rules: Rules = NO_RULES,
    cluster: Cluster | None = None,
    metric: str = "map",
) -> Method:
    """Returns the best settings that `tune_trials` finds.

    >>> recsys.tune(split.train, recsys.Popularity(by="plays"))
    Popularity()
    """
    return tune_trials(train, start, seconds, k, seed, rules, cluster, metric).best.method


def from_command(line: str) -> Study:
    """Returns the Study of a command line, such as a report's. It never runs a plug-in.

    >>> recsys.from_command("songlab evaluate plays.txt --seed 3 -o out.csv")
    Study(plays=('plays.txt',), seed=3)
    """
    args, groups = command.parse(line)
    for path in args.plugin or []:
        if not methods_from(path):
            raise SonglabError(
                f"The line names the plug-in {path}, which would run with your rights. "
                "If you trust it, give it to recsys.load_plugin first."
            )
    study = command.study_of(args, groups, values_to_rerun, warnings.warn)
    return Run(study).with_all_methods() if command.wants_all_methods(args) else study


def _taking_part(methods: Methods | str, split: Split) -> list[Contender]:
    """Lines up the methods, without any that sit out. A warning names those."""
    lineup, target = line_up(methods), split.train.target
    able = taking_part(lineup, target)
    if sentence := sitting_out(lineup, target):
        if not able:
            raise SonglabError(f"{sentence} Choose another method.")
        warnings.warn(sentence, stacklevel=3)
    return able


def _contenders(
    methods: Methods, split: Split, can_split_anew: Callable[[Method], bool] = lambda _: True
) -> list[Contender]:
    if not (contenders := _taking_part(methods, split)):
        raise SonglabError("Give at least one method to evaluate.")
    for contender in contenders:
        if not can_split_anew(contender.method):
            raise SonglabError(f"The lists {contender.label} hold for one split alone.")
    return contenders


def _validation(
    store: Store,
    train: Dataset | Split,
    method: Method,
    k: int,
    seed: int,
    rules: Rules,
    metric: str,
) -> Scoring:
    expect(train, Dataset | Split, "train", "training data, such as split.train")
    expect_method(method)
    data = train.train if isinstance(train, Split) else train
    split = store.run(validation.inner_split(data, whole_number(seed, "seed", least=0)))
    return Scoring(split, seed, k, validation.USERS, rules, metric)


def _store(cluster: Cluster | None) -> Store:
    expect_cluster(cluster)
    return Store(cluster=cluster)
