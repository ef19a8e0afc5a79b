"""Says in words how the advised method does for each kind of listener and of song."""

import numpy as np
import pandas as pd

from recsys.dataset import Split
from recsys.engine.evaluation import Evaluation
from recsys.evaluation import segments
from recsys.evaluation.comparisons import Gap, gap_between
from recsys.evaluation.metrics import METRICS
from recsys.evaluation.segments import KNOWN_ARTISTS, NO_ARTIST, REGULAR, REPEATS
from recsys.evaluation.verdict import TOP_HITS, Verdict
from recsys.present import gaps
from recsys.present.findings import in_hundred
from recsys.words import count, listing

SMALLEST_GROUP = 20
"""In a group of fewer listeners, the lack of a clear gain says nothing."""


def _subject_and_rival(table: pd.DataFrame, verdict: Verdict) -> list[tuple[str, pd.DataFrame]]:
    names = dict.fromkeys([verdict.subject, verdict.rival])
    return [(verdict.label(name), table[table["method"] == name]) for name in names]


def by_novelty(table: pd.DataFrame, verdict: Verdict) -> str:
    """`table` is the evaluation's of that name."""
    (label, own), *rivals = _subject_and_rival(table, verdict)
    groups = [f"{r.value:.1%} of the {r.size:,} {r.segment.lower()}" for r in own.itertuples()]
    sentence = f"In its top {verdict.k}, {label} finds {listing(groups)}."
    for other, theirs in rivals:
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


def by_loyalty(table: pd.DataFrame, verdict: Verdict) -> str:
    (label, own), *rivals = _subject_and_rival(table, verdict)
    groups = [
        f"{row.value:.4f} for {count(row.size, row.segment.lower().removesuffix('s'))}"
        for row in own.itertuples()
    ]
    sentence = f"The {METRICS[verdict.metric]} of {label} is {listing(groups)}."
    for other, theirs in rivals:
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


def weak_spots(verdict: Verdict, evaluation: Evaluation) -> str:
    """Says for whom the advised method fails, or does no clearly better than the yardstick."""
    method, yardstick = verdict.subject, verdict.yardstick
    missed = in_hundred(1 - verdict.top_hits[method].mean())
    sentences = [f"{missed} in 100 listeners have no held-out song in their top {TOP_HITS}."]
    if method == yardstick:
        return sentences[0]
    weak, other = _weak_groups(verdict, evaluation), verdict.label(yardstick)
    for is_loss, standing in ((True, "clearly worse"), (False, "not clearly better")):
        if groups := [
            f"{who} ({gaps.short_size(gap)})" for who, gap in weak.items() if gap.is_loss == is_loss
        ]:
            sentences.append(f"It is {standing} than {other} for {listing(groups)}.")
    found = evaluation.by_novelty().set_index(["method", "segment"])
    if (method, segments.NEW_ARTISTS) in found.index:
        own, theirs = (found["value"][name, segments.NEW_ARTISTS] for name in (method, yardstick))
        sentences.append(
            f"Of the held-out songs by artists new to the listener, its top {evaluation.k} has "
            f"{own:.1%}, against {theirs:.1%} for {other}."
        )
    return " ".join(sentences)


def _weak_groups(verdict: Verdict, evaluation: Evaluation) -> dict[str, Gap]:
    own, theirs = verdict.values[verdict.subject], verdict.values[verdict.yardstick]
    scoring, groups = evaluation.scoring, {}
    if evaluation.split.train.events is not None:
        groups = {name.lower(): inside for name, inside in segments.loyalty_bands(scoring).items()}
    for label, inside in segments.history_bands(scoring).items():
        if not any(np.array_equal(inside, other) for other in groups.values()):
            groups[f"listeners with a history of {label}"] = inside
    found = {
        f"the {inside.sum():,} {label}": gap_between(own[inside], theirs[inside])
        for label, inside in groups.items()
        if inside.sum() >= SMALLEST_GROUP
    }
    return {who: gap for who, gap in found.items() if not gap.is_gain}
