"""Lists what a list can be for. Each use has its way of asking in `recsys.splits`."""

from typing import NamedTuple


class Use(NamedTuple):
    """Holds the words and the depth that go with one purpose of a list."""

    label: str
    about: str
    """This sentence says what the list is to do."""
    depth: int
    """Lists are scored down to this place, unless another is asked for."""


USES = {
    "new": Use("Discovery", "Songs that a listener has not played yet.", 500),
    "all": Use("Everything", "All that a listener plays next, repeats too.", 500),
    "radio": Use("Radio", "The next song of a sitting, given all that was played before it.", 20),
    "given": Use(
        "First songs given", "The rest of a playlist or of a newcomer's songs, after a few.", 500
    ),
    "releases": Use("New releases", "Songs that nobody has played yet.", 100),
}
WITH_REPEATS = ("all", "radio")
"""Under these targets, a list may offer songs that the listener has played."""
TARGETS = ("new", "all", "radio", "releases")
"""These uses are named by the target. The other is the target `new` with some songs given."""
