"""Results in plain words, never stronger than the intervals allow."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from recsys.data.arrays import positions
from recsys.dataset import Split
from recsys.dates import day_and_time
from recsys.engine.evaluation import Evaluation
from recsys.errors import expect
from recsys.evaluation.contenders import Contender
from recsys.evaluation.result import Difference, paired
from recsys.evaluation.segments import KNOWN_ARTISTS, NO_ARTIST, REGULAR, REPEATS
from recsys.methods.method import PRESETS, Method
from recsys.study import version_one
from recsys.words import count, listing

EXPLORATORY = (
    "Some settings were changed by hand. If they were picked by looking at these test figures, the "
    "figures are exploratory and flatter them. Settings from tuning on validation do not."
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
    "Doubtful": "The Million Song Dataset warns that this name may belong to another song.",
    "Hit in top 10": "The share of listeners with at least one held-out song in their top 10.",
    "Hit rate": "The share of listeners with at least one held-out song in their top k.",
    "MRR": "Mean reciprocal rank: one over the rank of the first hit, averaged.",
    "Precision": "The share of the top k that is hits.",
    "Recall": "The share of a listener's held-out songs that are in their top k.",
    "NDCG": "Hits, discounted by the logarithm of their rank, relative to a perfect list.",
    "Coverage": "The share of all songs that are in somebody's top 20.",
    "Novelty": "How obscure the top 20s are, in bits: each bit halves the share of listeners.",
    "Artists per list": "How many different artists a top 20 has, on average.",
    "Largest artist": "The share of a top 20 that its most frequent artist takes, on average.",
    "Crowded lists": "The share of top 20s with more than two songs by one artist.",
    "New artists": "The share of the top 20s' songs whose artist the listener had not played.",
    "Evenness": "How evenly the top 20s spread over all songs: near 0 if a few songs fill them "
    "all, and 1 if every song is shown as often. It is one minus Gini's coefficient.",
    "Same listeners": "The change among the listeners who are in both runs.",
    "Held-out wins": "The chance that a held-out song scores above a random one; 50% is guessing.",
    "Pearson": "The correlation of a held-out song's score with its play count: 0 is none, and 1 "
    "is perfect.",
    "Kendall": "Per listener, how well the scores order their held-out songs by play count, from "
    "-1 to 1: the mean and the standard deviation.",
}


def in_hundred(share: float) -> str:
    return f"{100 * share:.0f}" if share >= 0.02 or share == 0 else f"{100 * share:.2g}"


def verdict(comparison: Evaluation) -> str:
    """Which method has the best MAP, and whether its lead is clear.

    >>> recsys.verdict(recsys.evaluate(split, [recsys.Popularity(), recsys.ItemItem()]))[:14]
    'Item-item wins'
    """
    expect(comparison, Evaluation, "comparison", "a result of recsys.evaluate")
    return " ".join([winner(comparison), *against_yardsticks(comparison)])


def winner(evaluation: Evaluation) -> str:
    best, *others = evaluation.ranking()
    label, value = evaluation.label(best), evaluation.ap(best).mean()
    if not value:
        return f"No method finds a held-out song in its top {evaluation.k}."
    figure = f"a MAP of {value:.4f}"
    baseline = evaluation.baseline
    if baseline and baseline != best and (charts := evaluation.ap(baseline).mean()):
        figure += f", {value / charts:.1f} times that of popularity"
    if not others:
        return f"{label} has {figure}."
    level = [evaluation.label(o) for o in others if not evaluation.difference(best, o).is_clear]
    if level:
        return (
            f"{label} scores highest, with {figure}, but with no "
            f"clear difference from {listing(level)}."
        )
    return f"{label} wins, with {figure}, clearly ahead of {evaluation.label(others[0])}."


def overlap_explained(evaluation: Evaluation) -> str:
    """For a clear lead above two intervals that overlap."""
    best, *others = evaluation.ranking()
    low = evaluation.results[best].map(evaluation.k).low
    is_hidden = any(
        evaluation.results[other].map(evaluation.k).high > low
        and evaluation.difference(best, other).is_clear
        for other in others
    )
    sentence = (
        "Methods are compared listener by listener, so a lead can be clear where lines overlap."
    )
    return sentence if is_hidden else ""


def against_yardsticks(evaluation: Evaluation) -> list[str]:
    """How the best method stands to those that only follow the trend, or repeat what was played."""
    best, *runner_up = map(evaluation.contender, evaluation.ranking()[:2])
    sentences = []
    for other, result in evaluation.yardsticks().items():
        is_named = any(other.method == second.method for second in runner_up)
        if type(other.method) is not type(best.method) and not is_named:
            theirs = result.average_precision(evaluation.k)
            gap = paired(evaluation.ap(best.name), theirs)
            standing = "clearly ahead of" if gap.estimate.mean > 0 else "clearly behind"
            sentences.append(
                f"{best.label} is {standing if gap.is_clear else 'not clearly different from'} "
                f"{other.method.gist} ({other.label}, {theirs.mean():.4f})."
            )
    return sentences


def how_split(split: Split) -> str:
    """What the held-out songs are."""
    if split.has_test_file:
        return "The held-out songs come from separate test data."
    if split.is_random:
        return "The held-out songs were played, but hidden from the methods at random."
    songs = "the new songs" if split.train.target == "new" else "all songs, repeats too,"
    until = split.rule.until
    end = f" before {day_and_time(until, split.train.has_dates)}" if until else ""
    return (
        f"The methods know the plays before {split.cut_in_words}. "
        f"Held out are {songs} that listeners went on to play{end}."
    )


def who_is_scored(evaluation: Evaluation) -> str:
    split, scored = evaluation.split, len(evaluation.users)
    have = f"{count(len(split.test.users), 'listener')} with a held-out song"
    who = f"all {have}" if scored == len(split.test.users) else f"a random {scored:,} of the {have}"
    others = len(split.whole.users) - int(
        np.sum(positions(split.test.users, split.whole.users) >= 0)
    )
    return f"{who}." + (
        f" Left out, as they have none: {count(others, 'listener')}." if others else ""
    )


def headline(evaluation: Evaluation, name: str = "") -> str:
    """A method's top 10s against popularity's. By default, of the one that serves the most."""
    hits = {own: evaluation.results[own].hit_rate(10) for own in evaluation.ranking()}
    order = sorted(hits, key=lambda own: -hits[own].mean())
    baseline = evaluation.baseline or order[0]
    best = name or next((other for other in order if other != baseline), baseline)
    song = "a hidden song"
    if evaluation.split.cut is not None:
        new = "new " if evaluation.split.train.target == "new" else ""
        song = f"a {new}song they went on to play"
    sentence = (
        f"{evaluation.label(best)} finds {song} in its top 10 "
        f"for {in_hundred(hits[best].mean())} in 100 listeners"
    )
    if best == baseline:
        return f"{sentence}."
    gap = paired(hits[best], hits[baseline])
    if not gap.is_clear:
        caution = " That is no clear difference."
    else:
        caution = "" if gap.estimate.mean > 0 else " Popularity does better."
    popular = in_hundred(hits[baseline].mean())
    return f"{sentence}, against {popular} with the most popular songs.{caution}"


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


def over_windows(windows: pd.DataFrame, evaluation: Evaluation) -> str:
    """Whether the best method is the best at every cut. `windows` has a MAP per cut and method."""
    maps = windows.pivot(index="cut", columns="method", values="map")
    best = next(name for name in evaluation.ranking() if name in maps)
    label, others = evaluation.label(best), maps.drop(columns=best)
    if others.empty:
        return f"{label}'s MAP runs from {maps[best].min():.4f} to {maps[best].max():.4f}."
    wins, cuts = int((maps[best] > others.max(axis=1)).sum()), count(len(maps), "cut")
    if wins == len(maps):
        return f"{label} wins every time: it has the highest MAP at {wins} of {cuts}."
    ahead = others[others.max(axis=1) > maps[best]].idxmax(axis=1).value_counts()
    rest = [f"{evaluation.label(name)} at {times}" for name, times in ahead.items()]
    return (
        f"{label} does not win every time: it has the highest MAP at "
        f"{listing([f'{wins} of {cuts}', *rest])}."
    )


def radio(table: pd.DataFrame, lineup: Sequence[Contender]) -> str:
    """`table` is the evaluation's of that name."""
    best = table.loc[table["value"].idxmax()]
    if not best["value"]:
        return "Started from one song, no method has the song that came next in its first 20."
    label = next(contender.label for contender in lineup if contender.name == best["method"])
    return (
        f"Started from one song, {label} has the song that really came next in its first 20 "
        f"{best['value']:.1%} of the time (95% interval {best['low']:.1%} to {best['high']:.1%}), "
        f"on average over {count(int(best['users']), 'listener')}."
    )


def _best_and_charts(table: pd.DataFrame, evaluation: Evaluation) -> list[tuple[str, pd.DataFrame]]:
    names = dict.fromkeys(filter(None, [evaluation.ranking()[0], evaluation.baseline]))
    return [(evaluation.label(name), table[table["method"] == name]) for name in names]


def by_novelty(table: pd.DataFrame, evaluation: Evaluation) -> str:
    """`table` is the evaluation's of that name."""
    (label, own), *charts = _best_and_charts(table, evaluation)
    groups = [f"{r.value:.1%} of the {r.size:,} {r.segment.lower()}" for r in own.itertuples()]
    sentence = f"In its top {evaluation.k}, {label} finds {listing(groups)}."
    for other, theirs in charts:
        sentence += f" {other} finds {listing([f'{value:.1%}' for value in theirs['value']])}."
    hits = (own["value"] * own["size"]).set_axis(own["segment"])
    if KNOWN_ARTISTS in hits and hits.any():
        at_least = "at least " if hits.get(NO_ARTIST) else ""
        familiar = hits[hits.index.isin([REPEATS, KNOWN_ARTISTS])].sum() / hits.sum()
        sentence += (
            f" Of the hits of {label}, {at_least}{familiar:.0%} are by artists "
            "whom the listener had played."
        )
    return sentence


def by_loyalty(table: pd.DataFrame, evaluation: Evaluation) -> str:
    (label, own), *charts = _best_and_charts(table, evaluation)
    groups = [
        f"{row.value:.4f} for {count(row.size, row.segment.lower().removesuffix('s'))}"
        for row in own.itertuples()
    ]
    sentence = f"{label} has a MAP of {listing(groups)}."
    for other, theirs in charts:
        sentence += f" {other} has {listing([f'{value:.4f}' for value in theirs['value']])}."
    return sentence


def leaders(table: pd.DataFrame, evaluation: Evaluation, subject: str) -> str:
    """Which method scores highest in each segment of a table. `subject` has a {} for segments."""
    led: dict[str, list[str]] = {}
    for segment, own in table.groupby("segment", sort=False):
        if (best := own[own["value"] == own["value"].max()])["value"].any():
            led.setdefault(listing([*map(evaluation.label, best["method"])]), []).append(
                str(segment)
            )
    parts = [f"{who} for {subject.format(listing(segments))}" for who, segments in led.items()]
    return f"Highest: {'; '.join(parts)}." if parts else "No method has a hit in any group."


def loyalty_terms(split: Split) -> str:
    regular = f"on {REGULAR} or more days" if split.train.events else f"{REGULAR} or more songs"
    return f"Newcomers have no play that the methods know of. Regular listeners played {regular}."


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


def is_exploratory(methods: Iterable[Method], tuned: Sequence[Method]) -> bool:
    """Whether any method's settings come neither from a preset, old or new, nor from tuning."""

    def given(method: Method) -> tuple[Method, ...]:
        old = method.preset("recommended").with_values(version_one.PARAMETERS.get(method.name, {}))
        return (*tuned, old, *map(method.preset, PRESETS))

    return any(method not in given(method) for method in methods)
