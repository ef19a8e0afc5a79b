"""Fetches the public data sets into the data folder."""

import hashlib
import io
import os
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from recsys.errors import SonglabError
from recsys.formats.downloads.transfer import Meter, fetch, forget
from recsys.formats.folder import KAGGLE, KAGGLE_HIDDEN, TRACKS
from recsys.formats.load import MISMATCHES
from recsys.runtime.atomic import replacing
from recsys.runtime.progress import Progress, silent, stage

_MSD = "http://millionsongdataset.com/sites/default/files"
_YEAR1 = "EvalDataYear1MSDWebsite/year1_{}_triplets_{}.txt".format


@dataclass(frozen=True)
class Remote:
    url: str
    checksum: str | None = None
    lines: Mapping[str, int] = field(default_factory=dict)
    """So many lines are expected, by the name of the file or of a member of the zip."""
    unpack: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """These files are made, each from some members. With none, the download is kept as it is."""

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]

    def is_in(self, folder: Path) -> bool:
        return all((folder / name).is_file() for name in self.unpack or [self.name])

    def draft_in(self, folder: Path) -> Path:
        return folder / f".{self.name}.download"


@dataclass(frozen=True)
class Download:
    title: str
    about: str
    terms: str
    remotes: tuple[Remote, ...]
    plays: str
    songs: str
    test: str | None = None

    def is_in(self, folder: Path) -> bool:
        return all(remote.is_in(folder) for remote in self.remotes)

    def drafts_in(self, folder: Path) -> list[Path]:
        """Returns the files that an unfinished download has left to go on from."""
        return [draft for remote in self.remotes if (draft := remote.draft_in(folder)).exists()]


_MSD_TERMS = (
    "For non-commercial use only. The Million Song Dataset and its Taste Profile subset are by "
    "Bertin-Mahieux, Ellis, Whitman and Lamere, and The Echo Nest."
)
_MSD_NAMES = (
    Remote(
        f"{_MSD}/AdditionalFiles/{TRACKS}",
        "sha256:f9bb19e7f5d39b22c958a3653f0fac60411fb0e4f0405f5a547d613d81adaa3a",
    ),
    Remote(f"{_MSD}/tasteprofile/{MISMATCHES}", lines={MISMATCHES: 19_094}),
)
_CHALLENGE = Remote(
    f"{_MSD}/challenge/EvalDataYear1MSDWebsite.zip",
    lines={  # Those of the hidden files are not known for sure.
        _YEAR1("valid", "visible"): 131_039,
        _YEAR1("test", "visible"): 1_319_894,
    },
    unpack={
        KAGGLE: (_YEAR1("valid", "visible"), _YEAR1("test", "visible")),
        KAGGLE_HIDDEN: (_YEAR1("valid", "hidden"), _YEAR1("test", "hidden")),
    },
)
_TASTE_PROFILE = Remote(
    f"{_MSD}/challenge/train_triplets.txt.zip", lines={"train_triplets.txt": 48_373_586}
)
_LASTFM = Remote(
    "https://files.grouplens.org/datasets/hetrec2011/hetrec2011-lastfm-2k.zip",
    "md5:296d61afe4e8632b173fc2dd3be20ce2",
    unpack={"user_artists.dat": ("user_artists.dat",), "artists.dat": ("artists.dat",)},
)
DOWNLOADS = {
    "msd": Download(
        "Million Song Dataset Challenge",
        "The Kaggle data: 110,000 listeners, with the challenge's hidden halves as a test set. "
        "Some 100 MB or more to fetch.",
        _MSD_TERMS,
        (_CHALLENGE, *_MSD_NAMES),
        KAGGLE,
        TRACKS,
        KAGGLE_HIDDEN,
    ),
    "msd-full": Download(
        "The whole Taste Profile",
        "A million listeners and 48 million rows. About 600 MB to fetch.",
        _MSD_TERMS,
        (_TASTE_PROFILE, *_MSD_NAMES),
        _TASTE_PROFILE.name,
        TRACKS,
    ),
    "lastfm-2k": Download(
        "Last.fm 2K",
        "1,892 listeners and the 17,632 artists that they play. A few MB to fetch.",
        "For non-commercial use only. From Last.fm through HetRec 2011, by Cantador, Brusilovsky "
        "and Kuflik.",
        (_LASTFM,),
        "user_artists.dat",
        "artists.dat",
    ),
}


def download(
    wanted: Download, folder: Path, progress: Progress = silent, meter: Meter | None = None
) -> None:
    """Fetches what is missing. Files enter the folder whole and verified, and replace nothing."""
    folder.mkdir(parents=True, exist_ok=True)
    for done, remote in enumerate(wanted.remotes):
        if remote.is_in(folder):
            continue
        step = stage(progress, done / len(wanted.remotes), (done + 1) / len(wanted.remotes))
        try:
            _get(remote, folder, step, meter or Meter())
        except SonglabError as error:
            raise SonglabError(
                f"Could not get {remote.name}: {error} Start the download again, or first fetch "
                f"{remote.url} by hand and put it into {folder}."
            ) from error


def _get(remote: Remote, folder: Path, progress: Progress, meter: Meter) -> None:
    by_hand, draft = folder / remote.name, remote.draft_in(folder)
    if by_hand.is_file():
        _verify_and_unpack(remote, by_hand, folder)
        return
    mirror = os.environ.get("SONGLAB_MIRROR", "").rstrip("/")
    fetch(f"{mirror}/{remote.name}" if mirror else remote.url, draft, progress, meter)
    try:
        _verify_and_unpack(remote, draft, folder)
        if not remote.unpack:
            os.replace(draft, by_hand)
    finally:
        forget(draft)


def _verify_and_unpack(remote: Remote, path: Path, folder: Path) -> None:
    with path.open("rb") as stream:
        if stream.read(200).lstrip().startswith(b"<"):
            raise SonglabError("it is a web page, not the data.")
        if remote.checksum:
            algorithm, expected = remote.checksum.split(":")
            stream.seek(0)
            if hashlib.file_digest(stream, algorithm).hexdigest() != expected:
                raise SonglabError("its checksum is wrong.")
    if not remote.name.endswith(".zip"):
        for name in remote.lines:
            _check_lines(remote, name, path.open("rb"))
        return
    try:
        with zipfile.ZipFile(path) as archive:
            for name in remote.lines:
                _check_lines(remote, name, archive.open(name))
            for name, members in remote.unpack.items():
                texts = [archive.read(member).rstrip(b"\n") + b"\n" for member in members]
                if not (folder / name).exists():
                    with replacing(folder / name) as stream:
                        stream.writelines(texts)
    except (KeyError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise SonglabError(
            "the archive is damaged, or lacks a file that it should have."
        ) from error


def _check_lines(remote: Remote, name: str, stream: IO[bytes]) -> None:
    with io.TextIOWrapper(stream, "latin-1", newline="\n") as text:
        lines = sum(1 for _ in text)
    if lines != remote.lines[name]:
        raise SonglabError(f"{name} has {lines:,} lines where {remote.lines[name]:,} are expected.")
