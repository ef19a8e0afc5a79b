"""The grounds of the advice: the gain, what to be wary of, and what it takes to go on."""

import numpy as np

from recsys.dataset import Dataset, Split
from recsys.evaluation.comparisons import live_test_size
from recsys.evaluation.contenders import untried
from recsys.evaluation.metrics import METRICS
from recsys.evaluation.result import Result
from recsys.evaluation.verdict import TOP_HITS, Verdict
from recsys.present import gaps
from recsys.present.findings import in_hundred
from recsys.words import count, listing

DURATIONS = {
    10: "under 10 seconds",
    60: "under a minute",
    600: "under 10 minutes",
    3600: "under an hour",
}
"""Words a time by its seconds. The steps are coarse, since times depend on the machine's load."""
LIST_TIMES = {0.01: "under 10 milliseconds", 0.1: "under a tenth of a second", 1: "under a second"}
FEW_LISTENERS = 10
"""So many listeners are few if they are at most a fifth of all. One in a hundred always is."""
LIMITS = (
    "This measures how well lists foresee what people played anyway. Only a live test shows "
    "whether they would play more."
)


def gain(found: Verdict) -> str:
    """Gives the gain over the yardstick or, if that is what to run, the gain that may be hidden."""
    if found.method is None or not found.mean(found.leader):
        return ""
    noun, method, yardstick = METRICS[found.metric], found.method, found.yardstick
    if method != yardstick:
        gap = found.gap(method, yardstick)
        role = "which runs today" if found.baseline else "the best of the simple methods"
        sentence = (
            f"{found.label(method)} gains {gaps.size(gap, noun)} over "
            f"{found.label(yardstick)}, {role}."
        )
        return sentence if gap.is_clear else f"{sentence} That gain is unproven."
    others = {name: found.gap(name, method) for name in found.ranking if name != method}
    if not others:
        return ""
    hope = max(others, key=lambda name: others[name].high)
    gap, label = others[hope], found.label(hope)
    change = f"With {label}, the {noun} would change by {gaps.size(gap)}"
    itself = "" if found.baseline else f"{found.label(method)} is itself the best simple method. "
    if gap.high <= 0:
        return f"{itself}The data rules out a gain from any other that was tried. {change}."
    most = gaps.figures(gap)[-1].removeprefix("+")
    return f"{itself}The data could still hide a gain of up to {most}. {change}."


def top_lists(found: Verdict, split: Split) -> str:
    """Says how often the advised method's top 10 has a hit, beside its rival's."""
    use, whom = split.rule.use, f"{split.whole.noun}s"
    song = f"a {'new ' if use == 'new' else ''}song they went on to play"
    if use == "radio":
        song, whom = "the next song", "steps"
    elif use == "releases":
        song = "a new release that they played"
    elif split.cut is None:
        song = "a hidden song"
    subject, rival = found.subject, found.rival
    own, theirs = (in_hundred(found.top_hits[name].mean()) for name in (subject, rival))
    sentence = f"{found.label(subject)} finds {song} in its top {TOP_HITS} for {own} in 100 {whom}"
    if rival == subject:
        return f"{sentence}."
    gap = gaps.short_size(found.hit_gap(subject, rival))
    return f"{sentence}, against {theirs} for {found.label(rival)} ({gap})."


def live_test(found: Verdict) -> str:
    """Says how many listeners it would take to see the difference in hit rate in a live test."""
    one, other = (found.label(name) for name in (found.subject, found.rival))
    own, theirs = (float(found.top_hits[name].mean()) for name in (found.subject, found.rival))
    if own == theirs:
        return f"There is no difference in hits in the top {TOP_HITS} for one to detect."
    return (
        f"Telling {one} from {other} by hits in the top {TOP_HITS} takes "
        f"{count(live_test_size(own, theirs), 'listener')} in each of two groups. That assumes "
        f"that {own:.1%} and {theirs:.1%} hold live, for active listeners who each count once, "
        "with 80% power and a 5% risk of a false alarm. A smaller difference takes far more."
    )


def cautions(found: Verdict, train: Dataset) -> list[str]:
    """Lists what could make a reader doubt the advice."""
    if found.suspects:
        return []
    sentences = [_other_top_lists(found), _few_listeners(found), _unequal_inputs(found, train)]
    if missing := untried(list(found.field.values()), train):
        labels = listing([kind.label for kind in missing])
        sentences.append(f"Not tried, though the data could serve them: {labels}.")
    return list(filter(None, sentences))


def _other_top_lists(found: Verdict) -> str:
    leads = {name: found.hit_gap(name, found.subject) for name in found.field}
    if not (ahead := [name for name, gap in leads.items() if gap.is_gain]):
        return ""
    best = max(ahead, key=lambda name: leads[name].mean)
    return (
        f"Hits in the top {TOP_HITS} clearly favour {found.label(best)} over "
        f"{found.label(found.subject)} ({gaps.short_size(leads[best])})."
    )


def _few_listeners(found: Verdict) -> str:
    totals = np.cumsum(np.sort(found.values[found.subject])[::-1])
    few, everybody = int(np.searchsorted(totals, totals[-1] / 2, side="right")) + 1, len(totals)
    if few > max(min(FEW_LISTENERS, everybody / 5), everybody / 100):
        return ""
    return (
        f"Most of the {METRICS[found.metric]} of {found.label(found.subject)} comes from "
        f"{few:,} of the {everybody:,} listeners."
    )


def _unequal_inputs(found: Verdict, train: Dataset) -> str:
    known = [own for own in found.field.values() if own.is_built_in]
    given = [own.label for own in known if own.method.uses_artists]
    without = [own.label for own in known if not (own.method.uses_artists or own.is_simple)]
    if not (train.catalogue.is_grouped_by_artist and given and without):
        return ""
    return f"The artists' names were given to {listing(given)}, but not to {listing(without)}."


def running_cost(result: Result) -> str:
    fit = next((words for most, words in DURATIONS.items() if result.fit_seconds < most), "hours")
    each = result.evaluate_seconds / len(result.users)
    listing_time = next((words for most, words in LIST_TIMES.items() if each < most), "seconds")
    size = f"about {result.model_bytes / 1e6:,.0f} MB" if result.model_bytes > 1e6 else "under 1 MB"
    return (
        f"On the machine that made this report, learning took {fit}, and lists {listing_time} "
        f"each. What it learns takes {size}."
    )
