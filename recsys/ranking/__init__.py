"""Turns scores into lists and ranks. Only this package handles masking, ties, fill and rules."""

from recsys.ranking.ranker import Lists, Ranker, pair_scores, warm_up
from recsys.ranking.scores import DenseProduct, Scores, SparseProduct

__all__ = ["DenseProduct", "Lists", "Ranker", "Scores", "SparseProduct", "pair_scores", "warm_up"]
