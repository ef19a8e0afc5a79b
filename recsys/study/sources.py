"""Tells which files a Study has, and where they come from."""

from collections.abc import Hashable
from pathlib import Path
from typing import Any

from recsys.formats import folder
from recsys.formats.answers import Guidance
from recsys.formats.load import mismatches_beside
from recsys.formats.tables.arrays import ids_beside
from recsys.formats.tables.unpack import File
from recsys.study.study import Study
from recsys.study.versions import name_of, version_of
from recsys.words import count

DATA_FILES = ("plays", "songs", "mismatches", "test", "features")
SONG_SETS = ("only", "without")


def usual_files() -> dict[str, Path | None]:
    """Returns the Kaggle files if they lie in the data folder. No files mean the demo."""
    plays = folder.find(folder.KAGGLE)
    return {"plays": plays, "songs": folder.find(folder.TRACKS) if plays else None}


def files_in_role(study: Study, role: str) -> list[Any]:
    value = getattr(study, role)
    return list(value) if isinstance(value, tuple) else list(filter(None, [value]))


def _data_files(study: Study) -> list[Any]:
    return [file for role in DATA_FILES for file in files_in_role(study, role)]


def files_of(study: Study) -> list[Any]:
    others = filter(None, [study.only, study.without, study.listener_info])
    return [*_data_files(study), *study.lists, *others]


def data_inputs(study: Study) -> list[Any]:
    """Returns the data files, and those that are read along with the names and the arrays."""
    beside = [mismatches_beside(study.songs), *ids_beside(study.features)]
    return [*_data_files(study), *filter(None, beside)]


def title_of(study: Study) -> str:
    if len(study.plays) > 1:
        return f"{name_of(study.plays[0])} and {count(len(study.plays) - 1, 'more file')}"
    return name_of(study.plays[0]) if study.plays else "Made-up demo data"


def upload_token(study: Study) -> str | None:
    """Returns the secret of a Study's uploaded data, under which all its results are kept."""
    return next((file.token for file in _data_files(study) if isinstance(file, File)), None)


def has_uploads(study: Study) -> bool:
    return any(isinstance(file, File) for file in files_of(study))


def origin_of(study: Study, start: Study) -> str:
    """Says where the data is from: demo, upload, given (at the start), folder, or files."""
    if not study.plays:
        return "demo"
    if upload_token(study):
        return "upload"
    if all(getattr(study, role) == getattr(start, role) for role in DATA_FILES):
        return "given"
    return "folder" if all(map(folder.name_of, _data_files(study))) else "files"


def data_guidance(study: Study) -> Guidance:
    """Returns the answers about the data files, without those about any others."""
    slots = [slot for slot in study.slots if slot.role in DATA_FILES]
    return Guidance(tuple(study.answers_about(slots)), study.min_seconds)


def training_plays(study: Study) -> Hashable:
    """Returns a value that is equal for Studies with the same training plays, without reading."""
    return (*map(version_of, study.plays), study.division)
