"""Finds files in the data folder, where people drop or download their files."""

import os
from pathlib import Path

KAGGLE = "kaggle_visible_evaluation_triplets.txt"
KAGGLE_HIDDEN = "kaggle_hidden_evaluation_triplets.txt"
TRACKS = "unique_tracks.txt"
_SUFFIXES = {".txt", ".csv", ".tsv", ".dat", ".parquet", ".xlsx", ".json", ".jsonl", ".gz", ".zip"}
_SUFFIXES |= {".ndjson", ".inter", ".item", ".xls", ".ods", ".tar", ".tgz", ".bz2", ".xz", ".zst"}
_SUFFIXES |= {".npy", ".npz"}


def data_folder() -> Path:
    return Path(os.environ.get("SONGLAB_DATA_DIR") or "data").expanduser()


def find(name: str, folder: Path | None = None) -> Path | None:
    """Finds a file in the data folder, or in another, as it is or still packed."""
    spellings = (name, f"{name}.gz", f"{name}.zip", f"{Path(name).stem}.zip")
    return next(
        (path for s in spellings if (path := (folder or data_folder()) / s).is_file()), None
    )


def name_of(file: object) -> str:
    """Returns a file's name in the `listing`, or nothing if it is not there."""
    return next((name for name, path in listing().items() if str(path) == file), "")


def listing() -> dict[str, Path]:
    """Returns all that a visitor may choose: the data files and folders, and the files in those."""
    folder = data_folder()
    paths = sorted([*folder.glob("*"), *folder.glob("*/*")])
    named = {path.relative_to(folder).as_posix(): path for path in paths}
    return {
        name: path
        for name, path in named.items()
        if "/." not in f"/{name}"
        if (
            path.suffix.lower() in _SUFFIXES
            if path.is_file()
            else path.is_dir() and "/" not in name
        )
    }
