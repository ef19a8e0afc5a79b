"""Rules, and what they cost, in words."""

from recsys.engine.evaluation import Evaluation
from recsys.evaluation.result import paired
from recsys.ranking.rules import Rules
from recsys.words import count, listing


def phrases(rules: Rules) -> list[str]:
    """Returns a phrase for each rule that is on, such as "only new artists"."""
    return [rule.words(value) for rule, value in rules.active()]


def in_force(rules: Rules) -> str:
    return f"Rules: {'; '.join(phrases(rules))}." if rules else ""


def cost(rules: Rules, ruled: Evaluation, free: Evaluation, name: str, would: bool = False) -> str:
    """What rules do to one method's MAP. The evaluations have the same methods and listeners."""
    said, label = listing(phrases(rules)), ruled.label(name)
    before, gap = free.ap(name).mean(), paired(ruled.ap(name), free.ap(name))

    def verb(word: str) -> str:
        return f"would {word}" if would else word if len(phrases(rules)) > 1 else f"{word}s"

    if not gap.is_clear or not before:
        effect = f"{verb('make')} no clear difference to the MAP of {label}"
    elif gap.estimate.mean < 0:
        effect = f"{verb('cost')} {label} {_share(-gap.estimate.mean / before)} of its MAP"
    else:
        effect = f"{verb('raise')} the MAP of {label} by {_share(gap.estimate.mean / before)}"
    return f"{said[0].upper()}{said[1:]} {effect}{_standing(ruled, free, name, would)}."


def on_sample(listeners: int, scored: int) -> str:
    """If a cost was measured on fewer listeners than all else was."""
    return f"That is on a sample of {count(listeners, 'listener')}." if listeners < scored else ""


def _share(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else "under 1%"


def _standing(ruled: Evaluation, free: Evaluation, name: str, would: bool) -> str:
    best, *others = ruled.ranking()
    if not others or free.ranking()[0] != name or not ruled.ap(best).any():
        return ""
    if best != name:
        return f", and {ruled.label(best)} {'would score' if would else 'now scores'} highest"
    if all(ruled.difference(best, other).is_clear for other in others):
        return ", and it would still lead" if would else ", and it still leads"
    return f", and it {'would have' if would else 'has'} no clear lead"
