"""Results in plain words, never stronger than the intervals allow."""

from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from recsys.dataset import Split
from recsys.dates import day_and_time
from recsys.engine.evaluation import Evaluation
from recsys.evaluation.checks import Checks
from recsys.evaluation.metrics import METRICS, heading
from recsys.evaluation.result import estimate
from recsys.evaluation.scoring import Scoring
from recsys.evaluation.verdict import Verdict
from recsys.methods.method import PRESETS, Method
from recsys.present import first_songs, gaps
from recsys.study import old_defaults
from recsys.words import count

EXPLORATORY = (
    "Some settings were changed by hand. If they were picked by looking at these test figures, the "
    "figures are exploratory and flatter them. Settings from tuning on validation do not."
)
TIES = (
    "Two songs with no score tie, so a method that scores few songs stays nearer to 50%, "
    "however good its lists are."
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
        "The range in which the figure would likely fall with other listeners like these. "
        "For a difference between methods, it is widened for the number of comparisons made."
    ),
    "Simple methods": "Popularity, Trending, Favourites and Same artist, and for radio Follows in "
    "place of Favourites. Each takes part wherever the data can serve it.",
    "Fill": "Songs that top up a list when the method has nothing more to suggest. They are the "
    "most popular ones: of late if the data has times, unless the all-time charts were chosen.",
    "Doubtful": "The Million Song Dataset warns that this name may belong to another song.",
    "Hit in top 10": "The share of listeners with at least one held-out song in their top 10. "
    "For radio, the share of a listener's steps, averaged.",
    "Hit rate": "The share of listeners with at least one held-out song in their top k.",
    "MRR": "Mean reciprocal rank: one over the rank of the first hit, averaged.",
    "Precision": "The share of the top k that is hits.",
    "Recall": "The share of a listener's held-out songs that are in their top k.",
    "NDCG": "Hits, discounted by the logarithm of their rank, relative to a perfect list.",
    "Coverage": "The share of all songs on offer that are in somebody's top 20.",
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


def overlap_explained(verdict: Verdict) -> str:
    """Explains a clear lead above two intervals that overlap, if there is one."""
    low = estimate(verdict.values[verdict.leader]).low
    behind = [name for name in verdict.ranking[1:] if name not in verdict.level]
    if not any(estimate(verdict.values[name]).high > low for name in behind):
        return ""
    return "Methods are compared listener by listener, so a lead can be clear where lines overlap."


def measure(scoring: Scoring) -> str:
    """Says in one sentence what the chosen metric rewards."""
    meanings = {
        "recall": f"Recall is the share of them that are in a listener's top {scoring.k}.",
        "hit_rate": f"Hit rate is the share of listeners with any in their top {scoring.k}.",
        "mrr": f"MRR rises as the first of them stands higher in the top {scoring.k}.",
    }
    if scoring.split.rule.use == "radio":
        name = heading(scoring.metric)
        return f"{name} rises the better the next song ranks in the top {scoring.k}."
    rises = f"{scoring.noun} rises as more of them stand higher in the top {scoring.k}."
    return meanings.get(scoring.metric, rises)


def how_split(split: Split) -> str:
    """Says what the methods know, and what the held-out songs are."""
    rule = split.rule
    if rule.given:
        return first_songs.how_split(split)
    if split.has_test_file:
        which = " Only those that nobody played before count." if rule.use == "releases" else ""
        return f"The held-out songs come from separate test data.{which}"
    if split.is_random and rule.use == "releases":
        return "The new releases are songs picked at random, with all their plays hidden."
    if split.is_random:
        return "The held-out songs were played, but hidden from the methods at random."
    end = f" before {day_and_time(rule.until, split.train.has_dates)}" if rule.until else ""
    later = f"after that and{end}" if end else "after that"
    held_out = {
        "new": f"Held out are the new songs that listeners went on to play{end}.",
        "all": f"Held out are all songs, repeats too, that listeners went on to play{end}.",
        "radio": f"At each step of the later sittings{end}, they see all that the listener has "
        "played so far, and are to find the next song.",
        "releases": f"Held out are the songs that were first played {later}.",
    }
    return f"The methods know the plays before {split.cut_in_words}. {held_out[rule.use]}"


def who_is_scored(evaluation: Evaluation) -> str:
    split, scored = evaluation.split, len(evaluation.users)
    what = "a scored step" if split.rule.use == "radio" else "a held-out song"
    have = f"{count(len(split.test.users), split.whole.noun)} with {what}"
    who = f"all {have}" if scored == len(split.test.users) else f"a random {scored:,} of the {have}"
    others = 0 if split.rule.use in ("given", "radio") else split.unscored
    return f"{who}." + (
        f" Left out, as they have none: {count(others, split.whole.noun)}." if others else ""
    )


def head_to_head(verdict: Verdict, first: str, second: str) -> str:
    gap, one, other = verdict.gap(first, second), verdict.label(first), verdict.label(second)
    figures = gaps.size(gap, METRICS[verdict.metric])
    if not gap.is_clear:
        return f"There is no clear difference between {one} and {other}: {figures}."
    return f"{one} is clearly {'better' if gap.is_gain else 'worse'} than {other}: {figures}."


def over_seeds(runs: pd.DataFrame, verdict: Verdict) -> str:
    """Says how often the leader stays on top. `runs` has a value per seed and method."""
    values = runs.pivot(index="seed", columns="method", values="value")
    name = next(name for name in verdict.ranking if name in values)
    wins = int(((values[name] > 0) & (values[name] == values.max(axis=1))).sum())
    highest = f"the highest {METRICS[verdict.metric]}"
    return f"{verdict.label(name)} has {highest} with {wins} of {count(len(values), 'seed')}."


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


def checked(checks: Checks) -> str:
    """Says what the score checks cover, which is the same for every method."""
    songs = count(len(checks.scores), "held-out song")
    sentences = [f"The checks cover {songs} of {count(checks.listeners, 'listener')}."]
    if checks.newcomers:
        sentences.append(
            "Left out for every method, as there is no history to score from: "
            f"{count(checks.newcomers, 'listener')}."
        )
    if checks.left_out:
        sentences.append(
            "Left out, as nobody played them in training or no unplayed song is there to compare "
            f"them with: {count(checks.left_out, 'held-out song')}."
        )
    return " ".join([*sentences, TIES])


def is_exploratory(methods: Iterable[Method], tuned: Sequence[Method]) -> bool:
    """Whether any method's settings come neither from a preset, old or new, nor from tuning."""

    def given(method: Method) -> tuple[Method, ...]:
        usual = method.preset("recommended")
        old = (old_defaults.of_method(method.name, version) for version in old_defaults.PARAMETERS)
        return (*tuned, *map(usual.with_values, old), *map(method.preset, PRESETS))

    return any(method not in given(method) for method in methods)
