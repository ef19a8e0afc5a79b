"""What the app was started with: the starting point of every browser tab."""

from contextlib import suppress
from dataclasses import dataclass, field

from recsys.errors import SonglabError
from recsys.runtime.disk import Disk
from recsys.runtime.jobs import CancelledError
from recsys.runtime.store import Store
from recsys.study.run import Run
from recsys.study.sources import usual_files
from recsys.study.study import Study


@dataclass(frozen=True)
class Launch:
    study: Study = field(default_factory=Study)
    names_data: bool = False
    """If not, each new tab looks for the Kaggle files, which may have been downloaded since."""
    store: Store = field(default_factory=lambda: Store(disk=Disk()))

    @property
    def start(self) -> Study:
        if self.names_data or self.study.plays:
            return self.study
        return self.study.with_values(usual_files())

    def prepare(self) -> None:
        """Use the time that the browser takes to open. The page reports any failure."""
        with suppress(SonglabError, OSError):
            run = Run(self.start, self.store).sampled_if_huge()
            run.experiment.opening_user().run()
            for contender in run.contenders:
                with suppress(CancelledError):
                    run.experiment.fit(contender.method).run(_only_from_the_cache)


def _only_from_the_cache(done: float) -> None:
    raise CancelledError


_current: Launch | None = None


def configure(launch: Launch | None) -> None:
    global _current
    _current = launch


def current() -> Launch:
    """Under a plain `streamlit run`, the defaults."""
    global _current
    _current = _current or Launch()
    return _current
