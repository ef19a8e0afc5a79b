"""Results in plain words, never stronger than the intervals allow."""

from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from recsys.errors import expect
from recsys.evaluation.comparison import Comparison, Contender
from recsys.evaluation.result import Difference, paired
from recsys.methods.method import PRESETS, Method
from recsys.words import count, listing

EXPLORATORY = (
    "Settings have been changed, so these test figures are exploratory: settings picked by "
    "looking at them flatter a method. Tuning on the validation split avoids that."
)

GLOSSARY = {
    "MAP": "Mean average precision: each listener's AP, averaged. It rises as more held-out songs "
    "stand near the top of the lists, and is 1 for perfect lists.",
    "AP": "Average precision: at each hit, hits so far over its rank; summed, and divided by the "
    "number of held-out songs (or by k, if that is smaller).",
    "Held-out": (
        "Songs that a listener really played, hidden from the methods to see if they find them."
    ),
    "95% interval": (
        "The range in which the figure would likely fall with other listeners like these."
    ),
    "Fill": "Popular songs that top up a list when the method has nothing more to suggest.",
    "Doubtful": "The Million Song Dataset lists this name as a possible mismatch.",
    "Hit in top 10": "The share of listeners with at least one held-out song in their top 10.",
    "Hit rate": "The share of listeners with at least one held-out song in their top k.",
    "MRR": "Mean reciprocal rank: one over the rank of the first hit, averaged.",
    "Precision": "The share of the top k that is hits.",
    "Recall": "The share of a listener's held-out songs that are in their top k.",
    "NDCG": "Hits, discounted by the logarithm of their rank, relative to a perfect list.",
    "Coverage": "The share of all songs that are in somebody's top 20.",
    "Novelty": "How obscure the top 20s are, in bits: each bit halves the share of listeners.",
    "Held-out wins": "The chance that a held-out song scores above a random one; 50% is guessing.",
    "Pearson": "The correlation of a held-out song's score with its play count.",
    "Kendall": "Per listener, how well the scores order their held-out songs by play count, from "
    "-1 to 1: the mean and the standard deviation.",
}


def day(moment: object) -> str:
    """Such as 1 March 2024."""
    date = pd.Timestamp(moment)
    return f"{date.day} {date.month_name()} {date.year}"


def in_hundred(share: float) -> str:
    return f"{100 * share:.0f}" if share >= 0.02 or share == 0 else f"{100 * share:.2g}"


def verdict(comparison: Comparison) -> str:
    """Which method has the best MAP, and whether its lead is clear.

    >>> recsys.verdict(recsys.evaluate(split, [recsys.Popularity(), recsys.ItemItem()]))[:14]
    'Item-item wins'
    """
    expect(comparison, Comparison, "comparison", "a result of recsys.evaluate")
    best, *others = comparison.ranking()
    label, value = comparison.label(best), comparison.ap(best).mean()
    if not value:
        return f"No method finds a held-out song in its top {comparison.k}."
    figure = f"a MAP of {value:.4f}"
    baseline = comparison.baseline
    if baseline and baseline != best and (charts := comparison.ap(baseline).mean()):
        figure += f", {value / charts:.1f} times that of popularity"
    if not others:
        return f"{label} has {figure}."
    level = [comparison.label(o) for o in others if not comparison.difference(best, o).is_clear]
    if level:
        return (
            f"{label} scores highest, with {figure}, but with no "
            f"clear difference from {listing(level)}."
        )
    return f"{label} wins, with {figure}, clearly ahead of {comparison.label(others[0])}."


def headline(comparison: Comparison) -> str:
    """The best personal method against the charts, as a manager could repeat it."""
    baseline = comparison.baseline or comparison.ranking()[0]
    best = next((name for name in comparison.ranking() if name != baseline), baseline)
    hits = {name: 1.0 * (comparison.results[name].hits(10) > 0) for name in {best, baseline}}
    sentence = (
        f"{comparison.label(best)} finds a song they went on to play in its top 10 "
        f"for {in_hundred(hits[best].mean())} in 100 listeners"
    )
    if best == baseline:
        return f"{sentence}."
    gap = paired(hits[best], hits[baseline])
    if not gap.is_clear:
        caution = " That is no clear difference."
    else:
        caution = "" if gap.estimate.mean > 0 else " The charts do better."
    return f"{sentence}, against {in_hundred(hits[baseline].mean())} for the charts.{caution}"


def head_to_head(first: str, second: str, difference: Difference) -> str:
    mean, low, high = difference.estimate
    figures = f"{mean:+.4f} in MAP (95% interval {low:+.4f} to {high:+.4f})"
    if not difference.is_clear:
        return f"There is no clear difference between {first} and {second}: {figures}."
    return f"{first} is clearly {'better' if mean > 0 else 'worse'} than {second}: {figures}."


def over_seeds(runs: pd.DataFrame, lineup: Sequence[Contender]) -> str:
    """`runs` has a MAP per seed and method."""
    wins = runs.loc[runs.groupby("seed")["map"].idxmax(), "method"].value_counts()
    label = next(contender.label for contender in lineup if contender.name == wins.index[0])
    seeds = count(runs["seed"].nunique(), "seed")
    return f"{label} has the highest MAP with {wins.iloc[0]} of {seeds}."


def separation(win_chances: Mapping[str, float], matched: bool) -> str:
    """`win_chances` is by label."""
    order = sorted(win_chances, key=lambda label: -win_chances[label])
    rival = "an equally popular random song" if matched else "a random song"
    best = (
        f"A held-out song outscores {rival} {win_chances[order[0]]:.0%} "
        f"of the time under {order[0]}"
    )
    worst = f", and {win_chances[order[-1]]:.0%} under {order[-1]}" if len(order) > 1 else ""
    return f"{best}{worst}. Guessing would give 50%."


def is_exploratory(methods: Iterable[Method]) -> bool:
    """Whether any method's settings are not those of a preset."""
    return any(all(method != method.preset(name) for name in PRESETS) for method in methods)
