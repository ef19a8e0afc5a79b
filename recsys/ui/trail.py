"""Keeps the values of a tab that no link can hold, so that Back and Forward can return to them."""

import secrets

from recsys.formats.limits import MAX_UPLOAD_MB
from recsys.ui import own
from recsys.ui.value import TabValue

MOST_STEPS = 200
MOST_BYTES = MAX_UPLOAD_MB * 2**20
"""Older steps are dropped once the uploads that they alone hold are larger than this."""


class Trail:
    """Holds a tab's latest values under random marks, which mean nothing to any other tab."""

    def __init__(self) -> None:
        self._steps: dict[str, TabValue] = {}

    def mark_of(self, value: TabValue) -> str:
        """Returns the mark for the tab's present value, which is new if the value has changed."""
        mark = next(reversed(self._steps), "")
        if self._steps.get(mark) != value:
            mark = secrets.token_hex(4)
            self._steps[mark] = value
            self._trim(value)
        return mark

    def return_to(self, mark: str) -> TabValue | None:
        """Returns the value under a mark, if it is still kept, and makes it the present one."""
        if value := self._steps.pop(mark, None):
            self._steps[mark] = value
        return value

    def forget_uploaded_data(self) -> None:
        self._steps = {at: step for at, step in self._steps.items() if own.DATA not in step.held}

    def _trim(self, present: TabValue) -> None:
        counted, size = {file.token for file in present.uploads}, 0
        for age, (mark, step) in enumerate(reversed(list(self._steps.items()))):
            sizes = {f.token: len(f.content) for f in step.uploads if f.token not in counted}
            if age >= MOST_STEPS or size + sum(sizes.values()) > MOST_BYTES:
                del self._steps[mark]
            else:
                counted, size = counted | sizes.keys(), size + sum(sizes.values())
