"""What the app was started with: the starting point of every browser tab."""

from contextlib import suppress
from dataclasses import dataclass, field

from recsys.engine.loading import sizing
from recsys.engine.run import Run
from recsys.engine.scoring import opening_listener
from recsys.errors import SonglabError
from recsys.runtime.disk import Disk
from recsys.runtime.tasks import Store
from recsys.study.sources import usual_files
from recsys.study.study import Study


@dataclass(frozen=True)
class Launch:
    study: Study = field(default_factory=Study)
    names_data: bool = False
    """False if each new tab is to look for the Kaggle files, which may be downloaded later."""
    store: Store = field(default_factory=lambda: Store(disk=Disk()))
    is_shared: bool = False
    """True if `--allow-host` was given, which says that visitors come through a proxy."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "study", self.study.watched())

    @property
    def start(self) -> Study:
        if self.names_data or self.study.plays:
            return self.study
        return self.study.with_values(usual_files())

    def prepare(self) -> None:
        """Reads the data while the browser opens. The page reports any failure."""
        with suppress(SonglabError, OSError):
            run = Run(self.start, self.store)
            if run.study.listeners or not run.store.run(sizing(run.files)):
                run.store.run(opening_listener(run.split, run.study.seed))


_current: Launch | None = None


def configure(launch: Launch | None) -> None:
    global _current
    _current = launch


def current() -> Launch:
    """Returns what `songlab` was started with or, under `streamlit run`, the defaults."""
    global _current
    _current = _current or Launch()
    return _current
