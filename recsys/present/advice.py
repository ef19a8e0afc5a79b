"""The verdict in words: what to run, who leads, and how surely."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from recsys.dataset import Dataset
from recsys.engine.evaluation import Evaluation
from recsys.errors import expect, whole_number
from recsys.evaluation.metrics import METRICS
from recsys.evaluation.verdict import Action, Verdict
from recsys.present import gaps, grounds
from recsys.words import count, listing


@dataclass(frozen=True, repr=False)
class Advice:
    """What to run, and why. Methods go by their names, as in an evaluation's tables.

    >>> recsys.advise(recsys.evaluate(split, [recsys.ItemItem()], baseline="popularity")).action
    'ship'
    """

    action: Action
    """Either `ship` another method, or `keep` the baseline, or the advice is `withheld`."""
    method: str | None
    """What to run, or None if the advice is withheld."""
    leader: str
    """The method with the highest value of the metric."""
    is_clear: bool
    """Whether the leader is clearly ahead of all others, and clearly beaten at no cut."""
    baseline: str | None
    metric: str
    k: int
    field: list[str]
    """All that took part."""
    reasons: list[str]
    """The advice in sentences, of which the first says what to do."""

    def __repr__(self) -> str:
        return f"<Advice: {self.reasons[0]}>"

    def __str__(self) -> str:
        return " ".join(self.reasons)


def advise(evaluation: Evaluation, windows: int | None = None) -> Advice:
    """Says what to run. The simple methods that the data can serve take part, chosen or not.

    windows: The cuts of a backtest. By default those of the evaluation's Study, if it has one.

    >>> methods = [recsys.Trending(), recsys.Follows()]
    >>> recsys.advise(recsys.evaluate(log.split(), methods), windows=2).field
    ['trending', 'follows', 'popularity', 'same-artist']
    """
    expect(evaluation, Evaluation, "evaluation", "a result of recsys.evaluate")
    return advice_from(_verdict_on(evaluation, windows), evaluation.split.train)


def advice_from(found: Verdict, train: Dataset) -> Advice:
    reasons = [headline(found), *why(found), grounds.gain(found), *grounds.cautions(found, train)]
    return Advice(
        found.action,
        found.method,
        found.leader,
        found.is_clear,
        found.baseline,
        found.metric,
        found.k,
        list(found.field),
        list(filter(None, reasons)),
    )


def advice(comparison: Evaluation, windows: pd.DataFrame | int | None = None) -> str:
    """Returns the gist of `advise` as text. `windows` may also be a backtest of the same split.

    >>> recsys.advice(recsys.evaluate(split, [recsys.ItemItem()], baseline="same-artist"))[:17]
    'Keep Same artist.'
    """
    expect(comparison, Evaluation, "comparison", "a result of recsys.evaluate")
    expect(windows, pd.DataFrame | int | None, "windows", "a number or a result of recsys.backtest")
    cuts = windows["cut"].nunique() if isinstance(windows, pd.DataFrame) else windows
    return in_short(_verdict_on(comparison, cuts))


def verdict(comparison: Evaluation) -> str:
    """Says which method leads, and whether its lead is clear. The simple methods take part.

    >>> recsys.verdict(recsys.evaluate(split, [recsys.ItemItem()]))[:16]
    'Same artist wins'
    """
    expect(comparison, Evaluation, "comparison", "a result of recsys.evaluate")
    return standing(_verdict_on(comparison, None))


def _verdict_on(evaluation: Evaluation, cuts: int | None) -> Verdict:
    if cuts is None:
        cuts = evaluation.study.windows if evaluation.study else 1
    field = evaluation.with_yardsticks()
    return field.verdict(field.backtest(cuts) if whole_number(cuts, "windows") > 1 else ())


def in_short(found: Verdict) -> str:
    return " ".join([headline(found), *why(found)])


def headline(found: Verdict) -> str:
    """Says what to do."""
    if found.suspects:
        return f"No advice yet: {_labels(found, found.suspects)} may have seen the answers."
    if found.method is None:
        return "Ship nothing yet."
    label = found.label(found.method)
    if found.action == "keep":
        return f"Keep {label}."
    if found.baseline:
        return f"Ship {label} in place of {found.label(found.baseline)}."
    if found.method == found.leader and not found.is_clear:
        return f"Ship {label}, though its lead is unproven."
    return f"Ship {label}."


def why(found: Verdict) -> list[str]:
    """Gives the sentences that lead from the results to the headline."""
    if found.suspects:
        trust = "Advice follows once you confirm that they were made from the training part alone."
        return [standing(found), trust]
    sentences = [standing(found), _against_baseline(found), _on_simplicity(found), at_cuts(found)]
    return list(filter(None, sentences))


def _labels(found: Verdict, names: Sequence[str]) -> str:
    return listing([found.label(name) for name in names])


def _with_figures(found: Verdict, names: Sequence[str]) -> str:
    return listing([f"{found.label(name)} ({found.mean(name):.4f})" for name in names])


def standing(found: Verdict) -> str:
    """Says who leads, and how surely."""
    leader, *others = found.ranking
    noun, label = METRICS[found.metric], found.label(leader)
    if not found.mean(leader):
        return f"No method finds a held-out song in its top {found.k}."
    if found.suspects and found.best_trusted:
        return (
            f"{_with_figures(found, found.suspects)} came from a file, with over three times the "
            f"{noun} of the best other method, {_with_figures(found, [found.best_trusted])}."
        )
    highest = f"the highest {noun} ({found.mean(leader):.4f})"
    if found.level:
        level = _with_figures(found, found.level)
        return f"{label} has {highest}, but is not clearly ahead of {level}."
    if not others:
        return f"Only {label} was measured, and its {noun} is {found.mean(leader):.4f}."
    ahead = f"clearly ahead of the next best, {_with_figures(found, others[:1])}"
    return f"{label} {'wins, with' if found.is_clear else 'has'} {highest}, {ahead}."


def _against_baseline(found: Verdict) -> str:
    if found.baseline is None or (found.method == found.leader and not found.level):
        return ""
    today = f"{_with_figures(found, [found.baseline])}, which runs today"
    if found.action == "keep":
        return f"Nothing is clearly ahead of {today}."
    only = "" if found.leader in found.candidates else f", and {found.label(found.leader)} is not"
    return f"{found.label(found.subject)} is clearly ahead of {today}{only}."


def _on_simplicity(found: Verdict) -> str:
    """Says why a simpler method stands in for the best one, or why it does not."""
    if found.action != "ship":
        return ""
    best, method = found.candidates[0], found.subject
    simpler = [n for n in found.candidates if n in found.level and found.is_simpler(n, best)]
    name = method if method != best else next(iter(simpler), None)
    if name is None or found.defeats(name) or not (share := found.gap(name, best).share):
        return ""
    loss = gaps.percent(-share.low)
    if name != method:
        return f"{found.label(name)} is simpler, but could be up to {loss} worse."
    most = f"at most {loss} behind" if share.low < 0 else "no worse"
    return f"{_with_figures(found, [method])} is simpler than {found.label(best)}, and {most}."


def at_cuts(found: Verdict) -> str:
    """Says how the leader fares in the backtest, and which part of it could not be run."""
    if not found.windows or not found.mean(found.leader):
        return ""
    leader, label = found.leader, found.label(found.leader)
    sentences = []
    if windows := found.windows_of(leader):
        wins = sum(own.leads(leader) for own in windows)
        defeats = [f"by {found.label(victor)} from {w.day}" for w, victor in found.defeats(leader)]
        sentences.append(
            f"{label} scores highest at {wins} of {count(len(windows), 'cut')} in time, and is "
            f"clearly beaten {listing(defeats) if defeats else 'at none'}."
        )
    if found.action == "ship" and found.subject != leader and found.defeats(found.subject):
        cuts = count(len(found.defeats(found.subject)), "cut")
        sentences.append(f"{found.label(found.subject)} is clearly beaten at {cuts}.")
    if empty := [own.day for own in found.windows if own.is_empty]:
        sentences.append(f"Nobody could be scored in the window from {listing(empty)}.")
    if absent := [name for name in found.field if all(name not in w.values for w in found.windows)]:
        sentences.append(f"The backtest leaves out {_labels(found, absent)}, made for one cut.")
    return " ".join(sentences)
