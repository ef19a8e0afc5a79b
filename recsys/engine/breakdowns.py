"""Finds what results can be broken down by, and divides them into groups, as cached tasks."""

import pandas as pd

from recsys.data.arrays import index
from recsys.dataset import Split
from recsys.engine.loading import Input
from recsys.errors import SonglabError
from recsys.evaluation.columns import criteria_on_offer
from recsys.evaluation.scoring import Scoring
from recsys.evaluation.segments import Criterion, Segment
from recsys.formats.answers import Guidance
from recsys.formats.info import Info, read_listener_info, read_song_info
from recsys.formats.tables.opening import Source
from recsys.runtime.tasks import Store, Task, Work, task
from recsys.study import sources, versions
from recsys.study.study import Study


def all_users(split: Split) -> pd.Index:
    """Returns the IDs of the data's listeners, with any that only a test file has."""
    return index(split.whole.users).union(index(split.test.users))


def reading_listeners(study: Study, split: Split) -> Task[Info] | None:
    """Reads a Study's table of listeners, if it has one."""
    if not study.listener_info:
        return None
    return _reading_listeners(Input.of(study.listener_info), study.guidance, split)


@task("Reading about the listeners")
def _reading_listeners(work: Work, source: Input, guidance: Guidance, split: Split) -> Info:
    return read_listener_info(source.file, guidance, all_users(split))


def reading_songs(study: Study) -> Task[Info] | None:
    """Reads the further columns of a Study's file of songs, if that can be read once more."""
    if not study.songs or versions.is_pipe(study.songs):
        return None
    return _reading_songs(Input.of(study.songs), sources.data_guidance(study))


@task("Reading about the songs")
def _reading_songs(work: Work, source: Input, guidance: Guidance) -> Info:
    return read_song_info(source.file, guidance)


@task("Looking at the columns")
def offering(
    work: Work, split: Split, listeners: Info | None, songs: Info | None
) -> list[Criterion]:
    return criteria_on_offer(split, listeners, songs)


def offered(
    store: Store,
    split: Split,
    study: Study,
    listeners: Source | None = None,
    songs: Source | None = None,
) -> list[Criterion]:
    """Returns the criteria for a Study. A table that is given takes the place of its file."""

    def known(reading: Task[Info] | None) -> Info | None:
        return store.run(reading) if reading else None

    of_listeners = known(reading_listeners(study, split)) if listeners is None else None
    of_songs = known(reading_songs(study)) if songs is None else None
    try:
        if listeners is not None:
            of_listeners = read_listener_info(listeners, Guidance(), all_users(split))
        if songs is not None:
            of_songs = read_song_info(songs, Guidance())
    except SonglabError as error:
        if not error.remedy:
            raise
        # The reader's own remedy is a flag, which a caller in Python cannot give.
        advice = "Give a DataFrame whose column of IDs is called user, or song."
        raise SonglabError(error.problem, advice) from None
    return store.run(offering(split, of_listeners, of_songs))


@task("Forming the groups")
def dividing(work: Work, scoring: Scoring, criterion: Criterion) -> list[Segment]:
    return criterion.segments(scoring)
