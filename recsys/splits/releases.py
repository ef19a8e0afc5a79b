"""Asking which of the songs that nobody has played yet a listener will play."""

from dataclasses import replace

import numpy as np

from recsys.data.arrays import positions
from recsys.data.catalogue import Catalogue
from recsys.data.interactions import Interactions
from recsys.data.splitter import Splitter
from recsys.data.unplayed import widened
from recsys.errors import SonglabError
from recsys.splits import by_time, from_file
from recsys.splits.questions import Questions
from recsys.words import count

FLATTERS = (
    "Only new releases are ranked, and it is known that somebody will play each. That flatters, "
    "so do not set these figures beside those of other uses."
)


def ask[Data: Interactions](data: Data, rule: Splitter, test: Data | None) -> Questions[Data]:
    """Returns questions whose training data ends in an empty column for each new release."""
    if test is not None:
        releases = of_files(data)  # The test file may well have no other songs.
        asked = replace(from_file.ask(widened(data, releases), test, rule), train=data)
    elif rule.goes_by_time(data.has_times):
        asked = by_time.ask(data, rule)
        past = by_time.unfiltered(data).between(None, asked.cut)
        is_new = positions(asked.test.songs, past.songs) < 0
        releases = asked.test.catalogue.take(np.flatnonzero(is_new))
    else:
        asked = _hide_songs(data, rule)
        releases = asked.test.catalogue
    if not len(releases.songs):
        raise SonglabError(
            "There is no new release: every song that is played after the cut was played before "
            "it. Cut earlier."
            if asked.cut is not None
            else "There are too few songs to hide some as new releases. Hold out a larger share."
        )
    is_release = positions(asked.test.songs, releases.songs) >= 0
    notes = [*asked.notes, FLATTERS]
    if test is not None and (others := int(np.sum(~is_release))):
        notes.append(
            f"{count(others, 'song')} of the test file are not scored, as they have training "
            "plays or are not in the files of names and features."
        )
    return replace(
        asked,
        train=widened(asked.train, releases),
        test=asked.test.keep(is_release[asked.test.plays.indices]),
        notes=tuple(notes),
    )


def of_files(data: Interactions) -> Catalogue:
    """Returns the new releases of data from which nothing is hidden."""
    if data.unplayed is None or not len(data.unplayed.songs):
        raise SonglabError(
            "There is no new release. Those are the songs that a file of names or of features "
            "has, and that nobody has played."
        )
    return data.unplayed


def _hide_songs[Data: Interactions](data: Data, rule: Splitter) -> Questions[Data]:
    """Hides all plays of a share of the songs, and leaves at least one song."""
    played = np.flatnonzero(data.listeners)
    how_many = min(int(rule.share * len(played) + 0.5), len(played) - 1)
    is_hidden = np.zeros(len(data.songs), dtype=bool)
    is_hidden[np.random.default_rng(rule.seed).choice(played, how_many, replace=False)] = True
    hidden = is_hidden[data.plays.indices]
    train, test = data.keep(~hidden), data.keep(hidden)
    if skips := data.skips:  # Nobody can have skipped a song that is not out yet.
        is_out = positions(skips.songs, test.songs) < 0
        train = replace(train, skips=skips.keep(is_out[skips.plays.indices]))
    return Questions(train, test)
