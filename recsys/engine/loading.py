"""Turns a Study's files into data, a split, rules and lists, each as a cached task."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Self

from recsys.data.profile import Profile, profile
from recsys.data.splitter import Splitter
from recsys.data.unplayed import extended
from recsys.dataset import Dataset, Split
from recsys.engine.records import dataset_in, to_record
from recsys.errors import SonglabError
from recsys.formats.answers import FEATURES, Guidance
from recsys.formats.columns.reading import Preview
from recsys.formats.demo import demo
from recsys.formats.load import Loader
from recsys.formats.song_sets import songs_named_in
from recsys.formats.tables.size import rough_size
from recsys.methods.given_lists import GivenLists, lists_from, songs_beyond
from recsys.ranking.rules import Rules
from recsys.runtime.tasks import Task, Work, task
from recsys.study import sources, versions
from recsys.study.study import Study
from recsys.study.versions import FileName

MOST_EVENTS, MOST_ROWS = 20_000_000, 100_000_000
"""The app opens so many rows whole unasked: of a log with times, and of any data."""
SAMPLE_ROWS = 5_000_000
"""The app reads about so many rows of larger data."""


@dataclass(frozen=True)
class Input:
    """Stands for a file as it is now. Its key changes as soon as the file does."""

    file: FileName
    version: Hashable

    @classmethod
    def of(cls, file: FileName) -> Self:
        return cls(file, versions.version_of(file))


@dataclass(frozen=True)
class DataFiles:
    """Holds a Study's data files as they are now, and how they are read."""

    plays: tuple[FileName, ...]
    songs: FileName | None
    test: FileName | None
    mismatches: FileName | None
    features: tuple[FileName, ...]
    loader: Loader
    inputs: tuple[Input, ...]

    @classmethod
    def of(cls, study: Study, keeps_unplayed: bool = False) -> Self:
        inputs = tuple(map(Input.of, sources.data_inputs(study)))
        loader = Loader(sources.data_guidance(study), *study.sampling)
        loader = replace(loader, keeps_unplayed=keeps_unplayed, items=study.items)
        files = (study.plays, study.songs, study.test, study.mismatches, study.features)
        return cls(*files, loader, inputs)


@dataclass(frozen=True, eq=False)
class Loaded:
    """Holds the plays, and the test file if there is one."""

    data: Dataset
    test: Dataset | None = None

    @property
    def notes(self) -> list[str]:
        of_test = self.test.notes if self.test else ()
        return [*self.data.notes, *(f"Test file: {note}" for note in of_test)]


@task("Reading the data")
def reading(work: Work, files: DataFiles) -> Loaded:
    if not files.plays:
        return Loaded(files.loader.as_items(demo()))
    can_reread = not any(versions.is_pipe(own.file) for own in files.inputs)

    def read() -> Loaded:
        found = files.loader.load(
            files.plays, files.songs, files.test, files.mismatches, work.progress, files.features
        )
        for own in files.inputs:
            if can_reread and own != Input.of(own.file):
                name = versions.name_of(own.file)
                raise SonglabError(f"{name} changed while it was being read. Try again.")
        return Loaded(*found)

    if not (work.reaches_disk and can_reread):
        return read()
    record = work.on_disk(lambda: to_record(read(), ""))
    return Loaded(dataset_in(record, "data."), dataset_in(record, "test.") if files.test else None)


@task("Filtering")
def filtering(work: Work, source: Task[Loaded], minimums: Mapping[str, int]) -> Loaded:
    """Applies the filters. Listeners whom they remove are not scored either."""
    whole = work.run(source)
    data = whole.data.filter(**minimums)
    return Loaded(data, whole.test and whole.test.without_users_lost(whole.data, data))


@task("Splitting")
def splitting(work: Work, source: Task[Loaded], rule: Splitter) -> Split:
    loaded = work.run(source)
    return loaded.data.split_by(rule, loaded.test)


@task("Profiling")
def profiling(work: Work, data: Dataset) -> Profile:
    return profile(data)


@task("Sizing up the data")
def sizing(work: Work, files: DataFiles) -> int:
    """Gives the number of listeners to read of a log that is too large to explore, or else 0."""

    def choose() -> int:
        listeners, rows, has_times = files.loader.census(files.plays, work.progress)
        if rows <= (MOST_EVENTS if has_times else MOST_ROWS):
            return 0
        sample = int(float(f"{listeners * SAMPLE_ROWS / rows:.1g}"))  # A round number.
        return max(sample, 1) if sample < listeners else 0

    if not files.plays or rough_size(files.plays).rows <= MOST_EVENTS:
        return 0
    return int(work.on_disk(lambda: {"listeners": choose()})["listeners"])


@task("Looking at the columns")
def previewing(work: Work, files: DataFiles) -> list[Preview]:
    """Tells how each data file is understood, as far as it is."""
    previews = files.loader.previews(files.plays, "plays")
    columns = previews[0].layout.names if previews[0].layout else ()
    previews += files.loader.previews([files.songs], "songs") if files.songs else []
    previews += files.loader.previews(files.features, FEATURES) if files.features else []
    return previews + (files.loader.previews([files.test], "test", columns) if files.test else [])


@task("Looking at the columns")
def previewing_file(work: Work, source: Input, role: str, guidance: Guidance) -> list[Preview]:
    """Tells how one further file is understood, as far as it is."""
    return Loader(guidance).previews([source.file], role)


@task("Reading the lists")
def reading_lists(work: Work, source: Input, guidance: Guidance) -> GivenLists:
    return lists_from(source.file, guidance)


def reading_rules(study: Study, data: Dataset, test: Dataset | None = None) -> Task[Rules]:
    """Joins a Study's sliders, its genres, and the played or listed songs that its files name."""
    rules = replace(study.rules, genres=study.genres, without_genres=study.without_genres)
    files = {role: Input.of(own) for role in sources.SONG_SETS if (own := getattr(study, role))}
    lists = [reading_lists(Input.of(own), study.guidance) for own in study.lists if files]
    return _reading_rules(rules, files, study.guidance, data, test, lists)


@task("Reading the rules")
def _reading_rules(
    work: Work,
    rules: Rules,
    files: Mapping[str, Input],
    guidance: Guidance,
    data: Dataset,
    test: Dataset | None,
    lists: list[Task[GivenLists]],
) -> Rules:
    named, catalogue, others = {}, data.catalogue, [test.catalogue] if test else []
    for given in work.run_all(lists):
        for rows in given.by_cut.values():
            listed = data.items_for(rows.songs.values)
            catalogue = extended(catalogue, songs_beyond(listed, catalogue, others))
    for role, source in files.items():
        flags = songs_named_in(source.file, role, guidance, catalogue, data.pooling)
        if not flags.any():
            name = versions.name_of(source.file)
            raise SonglabError(
                f"{name} names no song of this data, whose IDs are such as "
                f"'{data.songs[0]}'. To name artists, give the file the header artist."
            )
        named[role] = catalogue.songs[flags].tolist()
    return replace(rules, **named).served_by(data.catalogue)
