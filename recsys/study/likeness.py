"""Tells whether the answers that were given for one table hold for another."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from recsys.formats.answers import Answers
from recsys.study.slots import Slot

FREE_TEXT = "text"
LEAST_CODE_LENGTH = 8
"""Cells of one length that are at least so long are codes, such as hashes."""


class Look(NamedTuple):
    """Sums up a table, as it is read with its answers. Each field is a short digest."""

    columns: str
    """This stands for the headings or, without a header, for the form of each column's cells."""
    encoding: str
    """This stands for the encoding that the reader would guess, if one was named."""
    dates: str
    """This stands for the form of the times."""
    first_row: str = ""
    """This is set where the forms of the cells do not tell the columns apart."""


class Answered(NamedTuple):
    """Pairs the answers about a table with its look, which is None if it cannot be opened."""

    answers: Answers
    look: Look | None


def look_of(slot: Slot, answers: Answers, others: Sequence[Answers]) -> Look | None:
    """Looks at the table that `answers` name. `others` are those about the slot's other tables."""
    preview = slot.tables([*others, answers]).get(answers.target)
    if not preview or not (layout := preview.layout):
        return None
    guess = None
    if answers.encoding:
        guess = slot.tables([*others, replace(answers, encoding="")]).get(answers.target)
    forms = [_form_of(layout.cells(column)) for column in range(len(layout.names))]
    is_clear = layout.has_header or len(set(forms)) == len(forms)
    return Look(
        columns=_digest([name.lower() for name in layout.names] if layout.has_header else forms),
        encoding=_digest(guess.encoding) if guess else "",
        dates=_digest(forms[layout.roles["time"]]) if "time" in layout.roles else "",
        first_row="" if is_clear else _digest(list(layout.sample[0])),
    )


def _form_of(cells: Iterable[str]) -> str:
    """Returns what most cells look like, such as "user-0" for user-17, or "40" for a hash."""
    distinct = list(dict.fromkeys(filter(None, cells)))
    patterns = [re.sub(r"\d+", "0", cell) for cell in distinct if re.search(r"\d", cell)]
    lengths = [str(len(cell)) for cell in distinct if len(cell) >= LEAST_CODE_LENGTH]
    for forms in (patterns, lengths):
        for form, cells_of_form in Counter(forms).most_common(1):
            if 2 * cells_of_form > len(distinct):
                return form
    return FREE_TEXT


def _digest(value: object) -> str:
    return hashlib.blake2s(ascii(value).encode(), digest_size=4).hexdigest()


def fitting(slot: Slot, earlier: Sequence[Answered]) -> list[Answers]:
    """Gives each of the slot's tables the first of the earlier answers that hold for it."""
    found: list[Answers] = []
    tried: set[str] = set()
    # A table that cannot be read hides those behind it, so they are listed anew each time.
    while earlier and (targets := [own for own in slot.tables(found) if own not in tried]):
        tried.add(targets[0])
        for answered in earlier:
            if answers := _carried_over(answered, slot, targets[0], found):
                found.append(answers)
                break
    return found


def _carried_over(
    earlier: Answered, slot: Slot, target: str, others: Sequence[Answers]
) -> Answers | None:
    """Returns earlier answers for a table with the same columns, or None for any other.

    A copy may have been saved on another sheet, in another encoding or with other dates. It then
    keeps the remaining answers.
    """
    answers, then = replace(earlier.answers, target=target), earlier.look
    if not then:
        return None
    now = look_of(slot, answers, others)
    if not now and (answers.sheet or answers.encoding):
        answers = replace(answers, sheet="", encoding="")
        now = look_of(slot, answers, others)
    if not now or now.columns != then.columns or then.first_row not in ("", now.first_row):
        return None
    if now.encoding != then.encoding:
        answers = replace(answers, encoding="")
    if then.dates and now.dates != then.dates:
        answers = replace(answers, time_format="")
    return answers
