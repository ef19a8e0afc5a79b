"""What the app was started with: the starting point of every browser tab."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from recsys.cache import Disk, Memory
from recsys.errors import SonglabError
from recsys.experiment import Experiment, Store
from recsys.methods.base import Method
from recsys.methods.registry import CORE
from recsys.present.listener import opening_user
from recsys.ranking import warm_up
from recsys.settings import Protocol, Settings, preset
from recsys.sources import Sources


@dataclass(frozen=True)
class Launch:
    store: Store = field(default_factory=lambda: Store(Memory(), Disk()))
    given: Sources | None = None
    """The files of the command line."""
    protocol: Protocol = field(default_factory=Protocol)
    settings: Settings = field(default_factory=preset)
    shown: tuple[str, ...] = CORE
    lists: tuple[Method, ...] = ()
    plugins: tuple[Path, ...] = ()

    @property
    def sources(self) -> Sources:
        return self.given or Sources.usual()

    def prepare(self) -> None:
        """Use the time that the browser takes to open. The page reports any failure."""
        with suppress(SonglabError, OSError):
            whole = self.store.open(self.sources).run()
            loaded = self.store.filtered(whole, self.protocol).run()
            split = self.store.split(loaded, self.protocol).run()
            experiment = Experiment(split, self.protocol.seed, self.protocol.k, store=self.store)
            opening_user(experiment).run()
        warm_up()


_current: Launch | None = None


def configure(launch: Launch | None) -> None:
    global _current
    _current = launch


def current() -> Launch:
    """Under a plain `streamlit run`, the defaults."""
    global _current
    _current = _current or Launch()
    return _current
