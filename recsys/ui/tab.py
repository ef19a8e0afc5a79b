"""What one browser tab has chosen. Widgets show this state; they do not own it."""

import secrets
import weakref
from dataclasses import dataclass, field, replace
from typing import Any

from recsys.cache import Task
from recsys.data import folder
from recsys.data.unpack import File
from recsys.errors import SonglabError
from recsys.evaluation.comparison import Contender, line_up
from recsys.launch import Launch
from recsys.methods.base import Method
from recsys.params import Configurable, slider
from recsys.sources import Sources

ORIGINS = {
    "given": "Opened at start",
    "demo": "Demo",
    "folder": "Data folder",
    "download": "Download",
    "upload": "Upload",
}
FILE_ROLES = ("plays", "songs", "test")
MOST_PINS = 6


class Display(Configurable):
    n: int = slider(
        20,
        1,
        500,
        offers=(5, 10, 15, 20, 30, 50, 100, 200, 500),
        label="List length",
        help="How many songs each list shows.",
    )


@dataclass(frozen=True)
class DataChoice:
    origin: str
    files: dict[str, str] = field(default_factory=dict)
    """By role: names from the data folder's listing, and never paths."""
    uploads: dict[str, File] = field(default_factory=dict)
    columns: dict[str, str] = field(default_factory=dict)
    scope: str = ""
    """For uploads: a secret that keys everything derived from them."""

    def sources(self, launch: Launch) -> Sources:
        if self.origin == "upload":
            plays, songs, test, mismatches = map(self.uploads.get, (*FILE_ROLES, "mismatches"))
            return Sources(plays, songs, test, self.columns, mismatches, self.scope)
        if self.origin == "folder":
            listing = folder.listing()
            for name in set(self.files.values()) - set(listing):
                raise SonglabError(f"{name} is no longer in the data folder.")
            paths = [listing.get(self.files.get(role, "")) for role in FILE_ROLES]
            return Sources(paths[0], paths[1], paths[2], self.columns)
        if self.origin == "given":
            return replace(launch.sources, columns=self.columns or launch.sources.columns)
        return Sources()


class Tab:
    def __init__(self, launch: Launch) -> None:
        self.launch = launch
        self.usual_data = self.data = DataChoice("given" if launch.sources.plays else "demo")
        self.protocol, self.settings = launch.protocol, dict(launch.settings)
        self.shown, self.display = list(launch.shown), Display()
        self.pins: list[Method] = []
        self.lists = list(launch.lists)
        self.score_all = False
        self.user: str | None = None
        self.edits: dict[str, int] | None = None
        """Plays by song id that stand in place of the user's history."""
        self.section = ""
        self.errands: dict[str, Task[Any]] = {}
        """Work that goes on while the visitor is on other pages."""
        self.scratch: dict[str, Any] = {}
        """What the pages remember about the current data."""
        self.messages: list[str] = []
        """Problems to show on the next run."""

    @property
    def contenders(self) -> list[Contender]:
        methods = [method for name, method in self.settings.items() if name in self.shown]
        methods += self.lists
        labels = {len(methods) + i: f"{pin.label}, pin {i + 1}" for i, pin in enumerate(self.pins)}
        return line_up([*methods, *self.pins], labels)

    def open(self, data: DataChoice) -> None:
        """Turn to other data, and let go of all that belonged to the old."""
        memory = self.launch.store.memory
        if self.data.scope:
            memory.forget(self.data.scope)
        if data.origin == "upload":
            data = replace(data, scope=secrets.token_hex(16))
            weakref.finalize(self, memory.forget, data.scope)
        self.data, self.score_all, self.scratch = data, False, {}
        self.cancel("tuning")
        self.look_at(None)

    def look_at(self, user: str | None, edits: dict[str, int] | None = None) -> None:
        self.user, self.edits = user, edits
        for passing in ("why", "matched"):
            self.scratch.pop(passing, None)

    def cancel(self, errand: str) -> None:
        self.errands.pop(errand, None)

    def apply(self, method: Method) -> None:
        self.settings[method.name] = method
        if method.name not in self.shown:
            self.shown.append(method.name)
