"""Says in words how the advised method does for each group of listeners and of songs."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from recsys.engine.evaluation import Evaluation
from recsys.evaluation.breakdown import Breakdown
from recsys.evaluation.comparisons import Gap
from recsys.evaluation.criteria import (
    KNOWN_ARTISTS,
    NEW_ARTISTS,
    NO_ARTIST,
    OTHER_ARTIST,
    REPEATS,
    UNNAMED,
    HistoryLength,
    Loyalty,
    Novelty,
    StepArtist,
)
from recsys.evaluation.measure import TOP
from recsys.evaluation.metrics import METRICS
from recsys.evaluation.segments import Segment
from recsys.evaluation.verdict import TOP_HITS, Verdict
from recsys.formats.info import Info
from recsys.present import gaps
from recsys.present.findings import in_hundred
from recsys.words import count, listing

SMALLEST_GROUP = 20
"""A group of fewer listeners is too small for its interval to be trusted."""
MOST_WEAK_GROUPS = 3
"""The report's first page names so many, so that it stays one page."""
INTERVALS = "Upright lines are 95% intervals. Among many groups, one can stand out by chance."
SHARES = "Who gets the places in the lists"
ABOUT_SHARES = (
    f"Bars are each group's share of the top {TOP}s. The line across them is its share of the "
    "listening: of the plays that the methods saw."
)
BETTER, WORSE, LEVEL = "clearly better than", "clearly worse than", "not clearly different from"


class Measure(NamedTuple):
    """Says what a breakdown's values are."""

    title: str
    format: str
    noun: str


def measure(breakdown: Breakdown) -> Measure:
    scoring = breakdown.scoring
    if breakdown.criterion.counts_found:
        noun = f"the share of held-out songs found in the top {scoring.k}"
        return Measure(f"Found in the top {scoring.k}", ".1%", noun)
    return Measure(scoring.title, ".4f", scoring.noun)


def axis_title(breakdown: Breakdown) -> str:
    members = "held-out songs" if breakdown.criterion.of_songs else "listeners"
    return f"By {breakdown.criterion.title}, with the number of {members} in brackets"


def coverage(info: Info, users: pd.Index) -> str:
    """Says how many of the data's listeners a table of listeners has."""
    covered = f"{info.covers(users):,} of the {count(len(users), 'listener')}"
    return f"{info.preview.file} covers {covered}."


def _subject_and_rival(table: pd.DataFrame, verdict: Verdict) -> list[tuple[str, pd.DataFrame]]:
    names = dict.fromkeys([verdict.subject, verdict.rival])
    return [(verdict.label(name), table[table["method"] == name]) for name in names]


def _gaps(breakdown: Breakdown, verdict: Verdict) -> dict[Segment, Gap]:
    """Returns the advised method's lead over its rival, in each group that is large enough."""
    return {
        segment: breakdown.gap(segment, verdict.subject, verdict.rival)
        for segment in breakdown.segments
        if breakdown.listeners(segment).sum() >= SMALLEST_GROUP
    }


def _groups(segments: list[Segment]) -> str:
    labels = listing([f"“{segment.label}”" for segment in segments])
    return f"the group{'s' if segments[1:] else ''} {labels}"


def standing(breakdown: Breakdown, verdict: Verdict) -> str:
    """Says in which groups the advised method is better than its rival, and in which worse."""
    own, other = verdict.label(verdict.subject), verdict.label(verdict.rival)
    if verdict.subject == verdict.rival:
        return f"There is no other method to compare {own} with."
    found, sentences = _gaps(breakdown, verdict), list[str]()
    standings = {
        BETTER: [segment for segment, gap in found.items() if gap.is_gain],
        WORSE: [segment for segment, gap in found.items() if gap.is_loss],
        LEVEL: [segment for segment, gap in found.items() if not gap.is_clear],
    }
    for words, segments in standings.items():
        if segments:
            start = "It" if sentences else f"Judged by {measure(breakdown).noun}, {own}"
            is_everywhere = len(segments) == len(breakdown.segments) > 1
            where = "every group" if is_everywhere else _groups(segments)
            sentences.append(f"{start} is {words} {other} in {where}.")
    if small := [segment for segment in breakdown.segments if segment not in found]:
        sentences.append(f"There are too few listeners to tell in {_groups(small)}.")
    return " ".join(sentences)


def summary(breakdown: Breakdown, verdict: Verdict) -> str:
    """Returns the `standing` and, by the novelty of the songs, how familiar the hits are."""
    familiar = _familiar(breakdown.table, verdict) if breakdown.criterion == Novelty() else ""
    return f"{standing(breakdown, verdict)} {familiar}".strip()


def side_by_side(breakdown: Breakdown, verdict: Verdict) -> pd.DataFrame:
    """Formats a row per group, with the advised method's figure, its rival's, and the gap."""
    segments, form = breakdown.segments, f"{{:{measure(breakdown).format}}}".format
    table = breakdown.table[breakdown.table["size"] > 0]
    members = "Held-out songs" if breakdown.criterion.of_songs else "Listeners"
    columns = [
        ("Group", [segment.label for segment in segments]),
        (members, [f"{segment.inside.sum():,}" for segment in segments]),
    ]
    for label, own in _subject_and_rival(table, verdict):
        columns.append((label, list(map(form, own["value"]))))
    if verdict.subject != verdict.rival:
        found = _gaps(breakdown, verdict)
        sizes = [gaps.short_size(found[s]) if s in found else "too few listeners" for s in segments]
        columns.append(("Difference", sizes))
    headings, cells = zip(*columns, strict=True)
    return pd.DataFrame(zip(*cells, strict=True), columns=headings)


def exposure(table: pd.DataFrame, verdict: Verdict) -> str:
    """Sets the smallest and the largest artists' share of the lists beside that of the plays."""
    tiers = table[(table["listening_share"] > 0) & (table["segment"] != UNNAMED)]
    sentences = []
    for tier in dict.fromkeys(tiers["segment"].iloc[[0, -1]]):
        rows = tiers[tiers["segment"] == tier]
        (label, own), *rivals = _subject_and_rival(rows, verdict)
        sentence = (
            f"Artists with {tier} have {gaps.percent(own['listening_share'].item())} of the "
            f"listening, and {gaps.percent(own['list_share'].item())} of the top {TOP}s of {label}"
        )
        for other, theirs in rivals:
            sentence += f" ({other}: {gaps.percent(theirs['list_share'].item())})"
        sentences.append(f"{sentence}.")
    return " ".join(sentences)


def by_novelty(table: pd.DataFrame, verdict: Verdict) -> str:
    """Gives the figures of the evaluation's table of this name."""
    (label, own), *rivals = _subject_and_rival(table, verdict)
    groups = [f"{r.value:.1%} of the {r.size:,} {r.segment.lower()}" for r in own.itertuples()]
    sentence = f"In its top {verdict.k}, {label} finds {listing(groups)}."
    for other, theirs in rivals:
        sentence += f" {other} finds {listing([f'{value:.1%}' for value in theirs['value']])}."
    return f"{sentence} {_familiar(table, verdict)}".strip()


def _familiar(table: pd.DataFrame, verdict: Verdict) -> str:
    (label, own), *_ = _subject_and_rival(table, verdict)
    hits = (own["value"] * own["size"]).set_axis(own["segment"])
    if KNOWN_ARTISTS not in hits or not hits.any():
        return ""
    at_least = "at least " if hits.get(NO_ARTIST) else ""
    familiar = hits[hits.index.isin([REPEATS, KNOWN_ARTISTS])].sum() / hits.sum()
    return (
        f"Of the hits of {label}, {at_least}{familiar:.0%} are by artists "
        "whom the listener had played."
    )


def by_loyalty(table: pd.DataFrame, verdict: Verdict) -> str:
    """Gives the figures of the evaluation's table of this name, for data with times."""
    (label, own), *rivals = _subject_and_rival(table, verdict)
    groups = [
        f"{row.value:.4f} for {count(row.size, row.segment.lower().removesuffix('s'))}"
        for row in own.itertuples()
    ]
    sentence = f"The {METRICS[verdict.metric]} of {label} is {listing(groups)}."
    for other, theirs in rivals:
        sentence += f" {other} has {listing([f'{value:.4f}' for value in theirs['value']])}."
    return sentence


def to_another_artist(evaluation: Evaluation, verdict: Verdict) -> str:
    """Gives a radio's figure for steps to another artist, if there are such steps."""
    if StepArtist() not in evaluation.all_criteria():
        return ""
    table = evaluation.remembered(Evaluation.by_step)
    (label, own), *rivals = _subject_and_rival(table[table["segment"] == OTHER_ARTIST], verdict)
    if not len(own):
        return ""
    row = own.iloc[0]
    sentence = (
        f"On the {count(int(row['size']), 'step')} to another artist, {label} has "
        f"{row['value']:.4f} in {evaluation.scoring.title} "
        f"(95% interval {row['low']:.4f} to {row['high']:.4f})"
    )
    for other, theirs in rivals:
        sentence += f", and {other} {theirs['value'].item():.4f}"
    return f"{sentence}."


def weak_spots(verdict: Verdict, evaluation: Evaluation) -> str:
    """Says for whom the advised method fails, or does no clearly better than the yardstick."""
    missed = in_hundred(1 - verdict.top_hits[verdict.subject].mean())
    sentences = [f"{missed} in 100 listeners have no held-out song in their top {TOP_HITS}."]
    sentences.append(to_another_artist(evaluation, verdict))
    if verdict.subject != verdict.yardstick:
        sentences += _weak_sentences(_weak_groups(verdict, evaluation), verdict)
    if verdict.subject != verdict.rival and evaluation.split.train.catalogue.is_grouped_by_artist:
        sentences.append(_new_artists(evaluation.breakdown(Novelty()), verdict))
    return " ".join(filter(None, sentences))


def _weak_groups(verdict: Verdict, evaluation: Evaluation) -> list[tuple[Segment, Gap]]:
    """Returns the groups of listeners with no clear gain: clear losses first, then by size."""
    criteria = [Loyalty()] if evaluation.split.train.has_times else []
    found: dict[Segment, Gap] = {}
    for criterion in (*criteria, HistoryLength(), *evaluation.criteria):
        if not criterion.of_songs:
            breakdown = replace(evaluation.breakdown(criterion), values=verdict.values)
            for segment, gap in _gaps(breakdown, verdict).items():
                if not any(np.array_equal(segment.inside, other.inside) for other in found):
                    found[segment] = gap
    weak = [(segment, gap) for segment, gap in found.items() if not gap.is_gain]
    return sorted(weak, key=lambda own: (not own[1].is_loss, -own[0].inside.sum()))


def _weak_sentences(weak: list[tuple[Segment, Gap]], verdict: Verdict) -> list[str]:
    sentences, other = [], verdict.label(verdict.rival)
    for is_loss, words in ((True, WORSE), (False, f"not {BETTER}")):
        if groups := [
            f"the {segment.inside.sum():,} {segment.who} ({gaps.short_size(gap)})"
            for segment, gap in weak[:MOST_WEAK_GROUPS]
            if gap.is_loss == is_loss
        ]:
            sentences.append(f"It is {words} {other} for {listing(groups)}.")
    if rest := weak[MOST_WEAK_GROUPS:]:
        sentences.append(f"It has no clear gain in {count(len(rest), 'more group')}.")
    return sentences


def _new_artists(novelty: Breakdown, verdict: Verdict) -> str:
    segment = next((own for own in novelty.segments if own.label == NEW_ARTISTS), None)
    if segment is None:
        return ""
    own, theirs = (
        novelty.values[name][segment.inside].mean() for name in (verdict.subject, verdict.rival)
    )
    gap = _gaps(novelty, verdict).get(segment)
    size = gaps.short_size(gap) if gap else "too few listeners to tell"
    return (
        f"Of the {count(segment.inside.sum(), 'held-out song')} by artists new to the listener, "
        f"its top {verdict.k} has {own:.1%}, against {theirs:.1%} for "
        f"{verdict.label(verdict.rival)} ({size})."
    )
