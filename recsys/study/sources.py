"""Tells what a Study's files are called, where they come from, and whether they have changed."""

import os
from collections.abc import Hashable
from pathlib import Path
from typing import Any

from recsys.formats import folder
from recsys.formats.answers import LISTENERS, Guidance, split_answer, target_for
from recsys.formats.load import mismatches_beside
from recsys.formats.tables.unpack import File, check_readable, plain_files
from recsys.study.declared import FileName
from recsys.study.study import Study
from recsys.words import count

DATA_FILES = ("plays", "songs", "mismatches", "test")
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
    """Returns the data files, and any list of mismatches that is read along with the names."""
    return [*_data_files(study), *filter(None, [mismatches_beside(study.songs)])]


def name_of(file: FileName) -> str:
    return file.name if isinstance(file, File) else Path(os.path.abspath(file)).name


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


def version_of(file: FileName) -> Hashable:
    """Returns a value that changes as soon as the file does. A missing file is an error."""
    if isinstance(file, File):
        return file.token
    path = Path(file).expanduser()
    check_readable(path)
    stats = {os.path.abspath(own): own.stat() for own in plain_files(path)}
    return tuple((name, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for name, s in stats.items())


def is_pipe(file: FileName) -> bool:
    """Tells whether a file can be read only once."""
    if isinstance(file, File):
        return False
    path = Path(file).expanduser()
    return not (path.is_file() or path.is_dir())


def data_guidance(study: Study) -> Guidance:
    """Returns the answers about the data files, without those about any others."""
    lists = (target_for(name_of(file)) for file in study.lists)
    others = ("lists", "history", LISTENERS, *SONG_SETS, *lists)
    texts = {
        question: [text for text in own if split_answer(question, text)[0] not in others]
        for question, own in study.guidance.texts.items()
    }
    return Guidance(texts, study.min_seconds)


def listener_answers(study: Study) -> dict[str, list[str]]:
    """Returns the answers about the table of listeners, by question."""
    return {
        question: [text for text in own if split_answer(question, text)[0] == LISTENERS]
        for question, own in study.guidance.texts.items()
    }


def training_plays(study: Study) -> Hashable:
    """Returns a value that is equal for Studies with the same training plays, without reading."""
    return (*map(version_of, study.plays), study.division)
