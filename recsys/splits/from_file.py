"""Asking for the songs of a test file, with nothing hidden from the training data."""

import numpy as np

from recsys.data.arrays import positions
from recsys.data.interactions import Interactions
from recsys.data.splitter import Splitter
from recsys.errors import SonglabError
from recsys.splits.questions import Questions
from recsys.words import count


def ask[Data: Interactions](train: Data, test: Data, rule: Splitter) -> Questions[Data]:
    if rule.is_dated:
        raise SonglabError("Give a cut or a test file, not both.")
    sides = {"listener": (test.users, train.users), "song": (test.songs, train.songs)}
    if rule.given:  # Those who show their first songs are meant to be strangers.
        del sides["listener"]
    for noun, (in_test, in_training) in sides.items():
        if len(in_test) and positions(in_test, in_training).max() < 0:
            raise SonglabError(
                f"The test file shares no {noun} with the training data: it has ids such as "
                f"'{in_test[0]}', and the training data such as '{in_training[0]}'. Check that its "
                "columns are in the same order, and its ids spelled alike."
            )
    notes = []
    if (strangers := int(np.sum(positions(test.users, train.users) < 0))) > len(test.users) / 2:
        notes.append(
            f"{strangers:,} of the test file's {count(len(test.users), 'listener')} have no "
            "training plays. If that is a surprise, check that the ids are spelled alike."
        )
    if rule.target == "new" and (seen := test.shared_with(train)).any():
        notes.append(f"Dropped {seen.sum():,} test pairs that are also in training.")
        test = test.keep(~seen)
    return Questions(train, test, tuple(notes))
