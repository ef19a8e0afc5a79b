"""Rules, and what they cost, in words."""

from recsys.evaluation.comparison import Comparison
from recsys.evaluation.result import paired
from recsys.ranking.rules import Rules
from recsys.words import count, listing

SPELLED = {1: "one song", 2: "two songs", 3: "three songs"}


def phrases(rules: Rules) -> list[str]:
    """One per rule that is on."""
    songs = SPELLED.get(rules.per_artist, f"{rules.per_artist} songs")
    lean = "more" if rules.mainstream > 0 else "less"
    wordings = [
        (rules.per_artist, f"at most {songs} per artist"),
        (rules.versions == "one", "one version of a song"),
        (rules.mainstream, f"{lean} mainstream ({rules.mainstream:+g})"),
        (rules.artists == "new", "only new artists"),
        (rules.artists == "known", "only artists already played"),
        (rules.genres, f"only {' or '.join(rules.genres)}"),
        (rules.without_genres, f"no {' or '.join(rules.without_genres)}"),
        (rules.from_year, f"nothing from before {rules.from_year}"),
        (rules.to_year, f"nothing from after {rules.to_year}"),
        (rules.only is not None, f"only {count(len(rules.only or ()), 'listed song')}"),
        (rules.without, f"leaving out {count(len(rules.without), 'listed song')}"),
    ]
    return [words for is_on, words in wordings if is_on]


def in_force(rules: Rules) -> str:
    return f"Rules: {'; '.join(phrases(rules))}." if rules else ""


def cost(rules: Rules, ruled: Comparison, free: Comparison, name: str, would: bool = False) -> str:
    """What rules do to one method's MAP. The comparisons have the same methods and listeners."""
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


def _standing(ruled: Comparison, free: Comparison, name: str, would: bool) -> str:
    best, *others = ruled.ranking()
    if not others or free.ranking()[0] != name or not ruled.ap(best).any():
        return ""
    if best != name:
        return f", and {ruled.label(best)} {'would score' if would else 'now scores'} highest"
    if all(ruled.difference(best, other).is_clear for other in others):
        return ", and it would still lead" if would else ", and it still leads"
    return f", and it {'would have' if would else 'has'} no clear lead"
