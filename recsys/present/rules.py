"""Rules, and what they cost, in words."""

from recsys.engine.evaluation import Evaluation
from recsys.evaluation.comparisons import gap_between
from recsys.present import gaps
from recsys.ranking.rules import Rules
from recsys.words import count, listing


def phrases(rules: Rules) -> list[str]:
    """Returns a phrase for each rule that is on, such as "only new artists"."""
    return [rule.words(value) for rule, value in rules.active()]


def in_force(rules: Rules) -> str:
    """Lists the rules of a run, a model or an evaluation, and names those without effect."""
    listed = [f"Rules: {'; '.join(phrases(rules))}."] if rules else []
    return " ".join([*listed, *rules.notes()])


def cost(ruled: Evaluation, free: Evaluation, name: str, would: bool = False) -> str:
    """Says what rules do to one method. The evaluations have the same listeners."""
    said, gap = listing(phrases(ruled.rules)), gap_between(ruled.values(name), free.values(name))
    noun, label = ruled.scoring.noun, ruled.label(name)
    if not (gap.low or gap.high):
        return f"With {said}, the {noun} of {label} {'would stay' if would else 'stays'} the same."
    verb = "would change" if would else "changes"
    return f"With {said}, the {noun} of {label} {verb} by {gaps.size(gap)}."


def on_sample(listeners: int, scored: int) -> str:
    """If a cost was measured on fewer listeners than all else was."""
    return f"That is on a sample of {count(listeners, 'listener')}." if listeners < scored else ""
