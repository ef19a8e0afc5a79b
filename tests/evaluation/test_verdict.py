"""The verdict's rule, and how often it errs."""

import numpy as np
import pytest
from scipy import stats

from recsys.evaluation.comparisons import Comparisons, gap_between, live_test_size
from tests.verdicts import served, skewed, verdict_on

SIX = ("popularity", "item-item", "user-user", "ease", "hpf", "blend")
RUNS = 400


@pytest.mark.parametrize("listeners", [70, 3000])
def test_among_equal_methods_the_baseline_is_seldom_replaced(listeners):
    rng = np.random.default_rng(listeners)
    runs = [skewed(rng, listeners, dict.fromkeys(SIX, 1)) for _ in range(RUNS)]
    actions = [verdict_on(values, baseline="user-user").action for values in runs]
    assert set(actions) <= {"ship", "keep"} and actions.count("ship") <= 0.05 * RUNS


@pytest.mark.parametrize("listeners", [70, 3000])
@pytest.mark.parametrize(
    "strengths",
    [
        (0.3, 0.5, 0.7, 0.85, 0.95, 1),
        (0.88, 0.88, 0.88, 0.88, 0.88, 1),
        (1, 0.98, 0.8, 1, 0.6, 0.9),
    ],
)
def test_advice_misses_the_best_no_more_often_than_the_leader_does(listeners, strengths):
    rng, truth = np.random.default_rng(listeners), dict(zip(SIX, strengths, strict=True))
    verdicts = [verdict_on(skewed(rng, listeners, truth)) for _ in range(RUNS)]
    misses = sum(truth[own.method] < 0.9 for own in verdicts)
    assert misses <= sum(truth[own.leader] < 0.9 for own in verdicts)


def test_a_real_gain_replaces_the_baseline():
    rng, truth = np.random.default_rng(0), dict.fromkeys(SIX, 1) | {"hpf": 1.5}
    methods = [verdict_on(skewed(rng, 3000, truth), "user-user").method for _ in range(50)]
    assert methods.count("hpf") >= 45


def test_the_correction_is_holms():
    rng, found = np.random.default_rng(0), set()
    for _ in range(100):
        values = {at: rng.normal(0.5 + 0.012 * at, 0.1, 100) for at in range(6)}
        tests = Comparisons(values, [(at, 0) for at in values])
        chances = {at: stats.ttest_rel(values[at], values[0]).pvalue for at in range(1, 6)}
        order = sorted(chances, key=chances.get)
        adjusted = np.maximum.accumulate(
            [(5 - step) * chances[at] for step, at in enumerate(order)]
        )
        clear = [tests.gap(at, 0).is_clear for at in order]
        assert clear == list(adjusted < 0.05)
        assert clear == [tests.gap(0, at).is_clear for at in order]
        found.add(sum(clear))
    assert len(found) > 3


@pytest.mark.parametrize(
    ("values", "baseline", "expected"),
    [
        (served(popularity=30, item_item=60, blend=90), "", ("ship", "blend", True)),
        (served(popularity=30, item_item=60, blend=63), "", ("ship", "blend", False)),
        (served(popularity=30, item_item=199, blend=200), "", ("ship", "item-item", False)),
        (served(popularity=30, item_item=60, blend=63), "item-item", ("keep", "item-item", False)),
        (served(popularity=30, item_item=60, blend=90), "item-item", ("ship", "blend", True)),
        (served(popularity=30, item_item=60, blend=90), "blend", ("keep", "blend", True)),
        (served(popularity=0, hpf=0), "", ("withheld", None, False)),
        (served(popularity=0, hpf=0), "hpf", ("keep", "hpf", False)),
        (served(popularity=30, item_item=199, ours=200), "", ("ship", "ours", False)),
        (served(popularity=30, blend=200, ours=199), "", ("ship", "blend", False)),
        (served(popularity=30, ours=91, theirs=95), "", ("withheld", None, False)),
        (served(popularity=30, ours=89), "", ("ship", "ours", True)),
        (served(1, popularity=0, hpf=1), "popularity", ("keep", "popularity", False)),
    ],
)
def test_the_rule(values, baseline, expected):
    verdict = verdict_on(values, baseline)
    assert (verdict.action, verdict.method, verdict.is_clear) == expected


def test_only_a_clear_defeat_at_a_cut_counts():
    overall = served(item_item=60, blend=90)
    narrow, wide = (served(item_item=60, blend=own) for own in (59, 30))
    assert verdict_on(overall, windows=[overall, narrow]).is_clear
    beaten = verdict_on(overall, windows=[overall, wide])
    assert (beaten.method, beaten.is_clear) == ("blend", False)
    assert [(w.day, victor) for w, victor in beaten.defeats("blend")] == [("day 2", "item-item")]


def test_a_simpler_method_that_clearly_loses_a_cut_does_not_stand_in():
    overall, cut = served(item_item=199, blend=200), served(item_item=30, blend=60)
    assert verdict_on(overall, windows=[overall, overall]).method == "item-item"
    assert verdict_on(overall, windows=[overall, cut]).method == "blend"


def test_a_live_test_of_that_size_has_the_stated_power():
    size, rng = live_test_size(0.12, 0.10), np.random.default_rng(0)
    new, old = (rng.binomial(size, rate, 20_000) / size for rate in (0.12, 0.10))
    pooled = (new + old) / 2
    is_found = new - old > 1.96 * np.sqrt(2 * pooled * (1 - pooled) / size)
    assert is_found.mean() == pytest.approx(0.8, abs=0.01)


@pytest.mark.parametrize("ratio", [0.5, 1.1, 20])
def test_the_interval_of_a_share_covers_the_true_one_and_agrees_on_what_is_clear(ratio):
    rng = np.random.default_rng(1)
    gaps = [gap_between(*skewed(rng, 2000, {"a": ratio, "b": 1}).values()) for _ in range(RUNS)]
    assert 0.92 <= np.mean([own.share.low <= ratio - 1 <= own.share.high for own in gaps]) <= 0.98
    assert all(own.is_clear == (own.share.low > 0 or own.share.high < 0) for own in gaps)
