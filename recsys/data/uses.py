"""Lists what a list can be for. Each use has its way of asking in `recsys.splits`."""

from typing import NamedTuple

CORE = ("popularity", "item-item", "user-user", "hpf")
"""These methods are compared when none is asked for."""


class Use(NamedTuple):
    """Holds the words and the depth that go with one purpose of a list."""

    label: str
    about: str
    """This sentence says what the list is to do."""
    depth: int
    """Lists are scored down to this place, unless another is asked for."""
    methods: tuple[str, ...] = CORE
    """These methods suit it, and are shown first."""


USES = {
    "new": Use("Discovery", "Songs that a listener has not played yet.", 500),
    "all": Use("Everything", "All that a listener plays next, repeats too.", 500),
    "radio": Use(
        "Radio",
        "The next song of a sitting, given all that was played before it.",
        20,
        ("popularity", "item-item", "user-user", "follows"),
    ),
    "given": Use(
        "First songs given", "The rest of a playlist or of a newcomer's songs, after a few.", 500
    ),
    "releases": Use(
        "New releases", "Songs that nobody has played yet.", 100, ("same-artist", "content")
    ),
}
WITH_REPEATS = ("all", "radio")
"""Under these targets, a list may offer songs that the listener has played."""
TARGETS = ("new", "all", "radio", "releases")
"""These uses are named by the target. The other is the target `new` with some songs given."""
