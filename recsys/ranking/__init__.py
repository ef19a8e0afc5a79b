"""Scores to lists and ranks. Masking, ties, fill and the rules live here only."""

from recsys.ranking.ranker import Lists, Ranker, pair_scores, warm_up
from recsys.ranking.scores import DenseProduct, Scores, SparseProduct

__all__ = ["DenseProduct", "Lists", "Ranker", "Scores", "SparseProduct", "pair_scores", "warm_up"]
