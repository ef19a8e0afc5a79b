"""What to ship, in words."""

import pandas as pd

from recsys.engine.decision import Decision, decide
from recsys.engine.evaluation import Evaluation
from recsys.errors import expect
from recsys.evaluation import segments
from recsys.evaluation.result import Result
from recsys.present.findings import in_hundred
from recsys.words import count, listing

DURATIONS = {
    10: "under 10 seconds",
    60: "under a minute",
    600: "under 10 minutes",
    3600: "under an hour",
}
"""By seconds. Coarse, since a time depends on the machine and on its load."""
LIST_TIMES = {0.01: "under 10 milliseconds", 0.1: "under a tenth of a second", 1: "under a second"}


def advice(comparison: Evaluation, windows: pd.DataFrame | None = None) -> str:
    """What to ship, and why. `windows` is a backtest of the same methods.

    >>> recsys.advice(recsys.evaluate(split, [recsys.Popularity(), recsys.ItemItem()]))[:15]
    'Ship Item-item.'
    """
    expect(comparison, Evaluation, "comparison", "a result of recsys.evaluate")
    expect(windows, pd.DataFrame | None, "windows", "a result of recsys.backtest")
    decision = decide(comparison, windows)
    return f"{what_to_ship(decision)} {why(decision)}"


def what_to_ship(decision: Decision) -> str:
    evaluation = decision.evaluation
    label = evaluation.label(decision.choice)
    if not evaluation.ap(decision.best).any():
        return "Ship nothing yet."
    if len(evaluation.results) == 1:
        return f"Only {label} was measured, so there is nothing to choose between."
    return (
        f"Ship {label}." if decision.is_clear else f"No clear winner: take the simplest, {label}."
    )


def why(decision: Decision) -> str:
    evaluation, best = decision.evaluation, decision.best

    def named(names: list[str]) -> str:
        return listing([f"{evaluation.label(n)} ({evaluation.ap(n).mean():.4f})" for n in names])

    if not evaluation.ap(best).any():
        return f"No method finds a held-out song in its top {evaluation.k}."
    if len(evaluation.results) == 1:
        return f"Its MAP is {evaluation.ap(best).mean():.4f}."
    if decision.is_clear:
        steady = f" No method beats it at any of {count(decision.cuts, 'cut')} in time."
        return (
            f"It has the highest MAP ({evaluation.ap(best).mean():.4f}), clearly ahead of "
            f"{named(evaluation.ranking()[1:2])}.{steady if decision.cuts > 1 else ''}"
        )
    doubts = [f"it is not clearly ahead of {named(decision.level)}"] if decision.level else []
    if decision.unsteady:
        when = f"at one or more of {count(decision.cuts, 'cut')} in time"
        doubts.append(f"it is beaten {when} by {named(decision.unsteady)}")
    return f"{named([best])} has the highest MAP, but {', and '.join(doubts)}."


def gain(decision: Decision) -> str:
    evaluation, baseline = decision.evaluation, decision.baseline
    if baseline is None or baseline == decision.choice:
        return "It is itself the simple baseline: it learns nothing about taste."
    gap, theirs = evaluation.difference(decision.choice, baseline), evaluation.ap(baseline).mean()
    mean, low, high = gap.estimate
    size = f"{mean:+.4f} in MAP (95% interval {low:+.4f} to {high:+.4f})"
    if theirs:
        mean, low, high = (value / theirs for value in gap.estimate)
        size = f"{mean:+.0%} in MAP (95% interval {low:+.0%} to {high:+.0%})"
    label = evaluation.label(baseline)
    sentence = f"{size} over {label}, the best method here that learns nothing about taste."
    return sentence if gap.is_clear else f"{sentence} That is no clear difference."


def failures(decision: Decision) -> str:
    evaluation, choice, baseline = decision.evaluation, decision.choice, decision.baseline
    missed = 1 - evaluation.results[choice].hit_rate(10).mean()
    sentences = [f"{in_hundred(missed)} in 100 listeners have no held-out song in their top 10."]
    if baseline in (None, choice):
        return sentences[0]
    weak, other = decision.weak_groups(), evaluation.label(str(baseline))
    for is_worse, standing in ((True, "clearly worse"), (False, "not clearly better")):
        if groups := [f"the {n:,} {who}" for who, (n, worse) in weak.items() if worse == is_worse]:
            sentences.append(f"It is {standing} than {other} for {listing(groups)}.")
    found = evaluation.by_novelty().set_index(["method", "segment"])
    if (choice, segments.NEW_ARTISTS) in found.index:
        own, theirs = (found["value"][name, segments.NEW_ARTISTS] for name in (choice, baseline))
        sentences.append(
            f"Of the held-out songs by artists new to the listener, its top {evaluation.k} has "
            f"{own:.1%}, against {theirs:.1%} for {other}."
        )
    return " ".join(sentences)


def running_cost(result: Result) -> str:
    fit = next((words for most, words in DURATIONS.items() if result.fit_seconds < most), "hours")
    each = result.evaluate_seconds / len(result.users)
    listing_time = next((words for most, words in LIST_TIMES.items() if each < most), "seconds")
    size = f"about {result.model_bytes / 1e6:,.0f} MB" if result.model_bytes > 1e6 else "under 1 MB"
    return (
        f"On the machine that made this report, learning took {fit}, and lists {listing_time} "
        f"each. What it learns takes {size}."
    )
