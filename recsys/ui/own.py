"""Names the things that stay in their tab, and words what it means to be without them."""

from collections.abc import Iterable
from dataclasses import dataclass

from recsys.words import listing

DATA, ALLOW_LIST, BLOCK_LIST = "data", "allow-list", "block-list"
LISTS, BASELINE, LISTENERS = "lists", "baseline", "table"
HISTORY, EDITS, SEARCH = "history", "edits", "search"
SONG_FILES = {ALLOW_LIST: "only", BLOCK_LIST: "without"}
"""These are the rules' files, with the options that hold them."""


@dataclass(frozen=True)
class Own:
    noun: str
    without_it: str
    pages: tuple[str, ...] = ()
    """These are the titles of the pages on which it matters. None means all of them."""


KINDS = {
    DATA: Own("the uploaded data", "All that you see is from other data."),
    ALLOW_LIST: Own("the uploaded file of allowed songs", "Any song may now be in the lists."),
    BLOCK_LIST: Own(
        "the uploaded file of excluded songs", "Excluded songs may now be in the lists."
    ),
    LISTS: Own("the uploaded lists", "They take no part in the comparison."),
    BASELINE: Own("the choice of what runs today", "It went with the uploaded lists."),
    LISTENERS: Own(
        "the uploaded table of listeners",
        "Results are not broken down by its columns.",
        ("Evaluate", "Report"),
    ),
    HISTORY: Own(
        "the uploaded history",
        "You are looking at one of the data's own listeners.",
        ("Compare", "Explore"),
    ),
    EDITS: Own(
        "the edited history",
        "You are looking at one of the data's own listeners, with no edits.",
        ("Compare", "Explore"),
    ),
    SEARCH: Own("the auto-tune search", "Settings that were applied are still in use.", ("Tune",)),
}


def named(kinds: Iterable[str]) -> str:
    """Lists these things in words, always in the same order."""
    return listing([own.noun for kind, own in KINDS.items() if kind in set(kinds)])


def missed_on(page: str, lost: frozenset[str]) -> frozenset[str]:
    """Returns those of the lost things that matter on a page."""
    return frozenset(kind for kind in lost if page in (KINDS[kind].pages or (page,)))


def loss(lost: frozenset[str]) -> str:
    """Says what could not come back, and what follows from that."""
    effects = " ".join(own.without_it for kind, own in KINDS.items() if kind in lost)
    return f"This page is without {named(lost)}, which a link or a reload cannot bring. {effects}"
