"""The advice is no surer than the intervals and the backtest."""

import numpy as np
import pandas as pd
import pytest

import recsys
from recsys.engine.decision import decide
from recsys.evaluation.contenders import line_up
from recsys.evaluation.result import Result
from recsys.evaluation.scoring import Scoring
from recsys.present import advice as decision
from recsys.present import rules

METHODS = [recsys.Popularity(), recsys.ItemItem(), recsys.Blend()]


def comparison(split, *served):
    """Each method has a hit for so many of the listeners, or for the flagged ones."""
    users = np.arange(len(split.test.users))
    flags = [users < own if np.isscalar(own) else own for own in served]
    results = [
        Result(users, np.arange(len(users) + 1), own.astype(int), None, None) for own in flags
    ]
    lineup = line_up(METHODS[: len(served)])
    return recsys.Evaluation(
        Scoring(split), lineup, {c.name: r for c, r in zip(lineup, results, strict=True)}
    )


@pytest.mark.parametrize(
    ("hits", "advice"),
    [
        ((30, 60, 90), "Ship Blend. It has the highest MAP (0.3000), clearly ahead of Item-item"),
        ((30, 60, 61), "No clear winner: take the simplest, Item-item. Blend (0.2033) has the"),
        ((59, 60, 61), "No clear winner: take the simplest, Popularity."),
        ((90, 60, 30), "Ship Popularity."),
        ((0, 0, 0), "Ship nothing yet. No method finds"),
        ((30,), "Only Popularity was measured"),
    ],
)
def test_what_to_ship(split, hits, advice):
    assert recsys.advice(comparison(split, *hits)).startswith(advice)


@pytest.mark.parametrize(
    ("last", "advice"),
    [
        (0.3, "No method beats it at any of 2 cuts"),
        (0.1, "beaten at one or more of 2 cuts in time by Item-item"),
    ],
)
def test_a_lost_window_takes_the_clear_win_away(split, last, advice):
    maps = [
        ("a", "item-item", 0.2),
        ("a", "blend", 0.3),
        ("b", "item-item", 0.2),
        ("b", "blend", last),
    ]
    windows = pd.DataFrame(maps, columns=["cut", "method", "map"])
    found = recsys.advice(comparison(split, 30, 60, 90), windows)
    assert advice in found and found.startswith("Ship Blend.") == (last == 0.3)


def test_a_simple_method_that_nobody_asked_for_can_be_the_one_to_ship(log):
    evaluation = recsys.evaluate(log.split(target="all"), [recsys.Popularity()])
    assert recsys.advice(evaluation).startswith("Ship Favourites.")


def test_the_gain_and_the_groups_for_whom_it_fails(split):
    lengths = split.questions.history_lengths(np.arange(len(split.test.users)))
    is_short = lengths <= np.quantile(lengths, 0.25, method="lower")
    chosen = decide(comparison(split, is_short, ~is_short))
    gain = (~is_short).sum() / is_short.sum() - 1
    assert decision.gain(chosen).startswith(f"{gain:+.0%} in MAP")
    assert list(chosen.weak_groups().values()) == [(is_short.sum(), True)]


@pytest.mark.parametrize(
    ("after", "effect"),
    [
        ((30, 86), "costs Item-item 14% of its MAP, and it still leads."),
        ((30, 31), "costs Item-item 69% of its MAP, and it has no clear lead."),
        ((30, 10), "costs Item-item 90% of its MAP, and Popularity now scores highest."),
        ((30, 99), "makes no clear difference to the MAP of Item-item, and it still leads."),
        ((30, 120), "raises the MAP of Item-item by 20%, and it still leads."),
    ],
)
def test_the_cost_of_a_rule_in_words(split, after, effect):
    both = (comparison(split, *after), comparison(split, 30, 100))
    sentence = rules.cost(recsys.Rules(per_artist=2), *both, "item-item")
    assert sentence == f"At most two songs per artist {effect}"
