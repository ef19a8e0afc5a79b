"""The rule by which data is split. `recsys.splits` carries it out."""

from dataclasses import dataclass
from numbers import Real

from recsys.data.uses import TARGETS
from recsys.errors import SonglabError, expect, expect_among, whole_number


@dataclass(frozen=True)
class Splitter:
    """The arguments of `Dataset.split`, with the dates in seconds since 1970."""

    share: float = 0.2
    seed: int = 0
    by: str = "auto"
    repeats_only: bool = False
    target: str = "new"
    cut: int | None = None
    until: int | None = None
    given: int = 0

    def __post_init__(self) -> None:
        expect(self.share, Real, "holdout", "a share, such as 0.2")
        if not 0 < self.share < 1:
            raise SonglabError(f"The held-out share must be above 0 and below 1, not {self.share}.")
        whole_number(self.seed, "seed", least=0)
        expect_among(self.by, ("auto", "time", "user", "row"), "split by")
        expect_among(self.target, TARGETS, "target")
        whole_number(self.given, "given", least=0)
        if self.given and self.target != "new":
            raise SonglabError(
                f"First songs given go with the target new, not with {self.target}. Choose one."
            )
        if self.is_dated and self.by in ("user", "row"):
            raise SonglabError("A cut and an end date go with a split by time, not a random one.")

    @property
    def use(self) -> str:
        """What the lists are for, as a key of `USES`."""
        return "given" if self.given else self.target

    @property
    def is_dated(self) -> bool:
        return self.cut is not None or self.until is not None

    def goes_by_time(self, has_times: bool) -> bool:
        return self.by == "time" or self.is_dated or (self.by == "auto" and has_times)
