"""The metrics by which methods can be ranked. It imports nothing, so that `--help` is quick."""

METRICS = {"map": "MAP", "ndcg": "NDCG", "recall": "recall", "hit_rate": "hit rate", "mrr": "MRR"}
"""Maps each metric's name to the word for it in a sentence."""


def heading(metric: str) -> str:
    """Returns the word for a metric at the start of a sentence, or above a column."""
    return METRICS[metric][0].upper() + METRICS[metric][1:]
