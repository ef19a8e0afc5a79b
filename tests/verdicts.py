"""Verdicts on made-up results."""

from dataclasses import replace

import numpy as np
import pandas as pd

import recsys
from recsys.evaluation.contenders import line_up, with_baseline, with_trust
from recsys.evaluation.verdict import Verdict, Window
from recsys.methods.registry import METHODS

LISTS = pd.DataFrame({"user": ["u"], "rank": [1], "song": ["s"]})


def verdict_on(values, baseline="", windows=(), trust=(), top_hits=None):
    """`values` has each listener's metric by method. Any other name stands for outside lists."""
    methods = [METHODS[n]() if n in METHODS else recsys.read_lists(LISTS, n) for n in values]
    lineup = with_trust(line_up(methods), trust)
    lineup = with_baseline(lineup, baseline) if baseline else lineup
    values = {name: np.asarray(own, float) for name, own in values.items()}
    hits = top_hits or {name: 1.0 * (own > 0) for name, own in values.items()}
    verdict = Verdict({own.name: own for own in lineup}, values, hits, "map", 500)
    cuts = [Window(at, at + 1, f"day {at}", own) for at, own in enumerate(windows, start=1)]
    return replace(verdict, windows=cuts)


def served(listeners=300, **counts):
    """Each method has a perfect list for so many of the listeners, and no hit for the others."""
    return {n.replace("_", "-"): 1.0 * (np.arange(listeners) < own) for n, own in counts.items()}


def skewed(rng, listeners, strengths):
    """Most listeners get nothing and a few get much. Some are easy for every method."""
    ease = rng.lognormal(0, 1, listeners)
    has_hit = rng.random((len(strengths), listeners)) < 0.35
    luck = rng.lognormal(0, 0.8, has_hit.shape) * has_hit
    return {n: 0.01 * own * ease * luck[at] for at, (n, own) in enumerate(strengths.items())}
