"""Saved runs. Each is a folder of plain files: run.json, study.toml and listeners.parquet."""

import json
import os
import re
import tempfile
import tomllib
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
import platformdirs
import pyarrow as pa
from pyarrow import parquet

from recsys.data.arrays import arrow
from recsys.errors import SonglabError, expect
from recsys.formats import export
from recsys.formats.unpack import File, read_file
from recsys.methods.registry import RESERVED
from recsys.ranking import rules
from recsys.study import file, sources
from recsys.study.evaluation import Evaluation
from recsys.study.options import FILE, Group
from recsys.study.provenance import made_now
from recsys.study.study import Study

VERSION = 1
FACTS, STUDY, LISTENERS = "run.json", "study.toml", "listeners.parquet"
OF_ONE_TIME = ("plays", "test", "cut", "until", "lists", "examples")
"""The options that do not hold for next month's data."""
DATA = {
    "title": "data",
    "users": "number of listeners",
    "songs": "number of songs",
    "plays": "number of plays",
    "first_time": "first play",
    "last_time": "last play",
}
NAME = re.compile(r"\w([\w .+-]{0,62}\w)?")


def runs_folder() -> Path:
    chosen = os.environ.get("SONGLAB_RUNS_DIR")
    return Path(chosen).expanduser() if chosen else platformdirs.user_data_path("songlab") / "runs"


@dataclass(frozen=True, repr=False)
class SavedRun:
    """What `load_run` gives."""

    folder: Path
    facts: dict[str, Any]
    settings: dict[str, Any]
    """The tables of its settings file."""

    def __repr__(self) -> str:
        return f"<Run '{self.name}', saved {self.facts['made']}>"

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def study(self) -> Study:
        return file.read_study(self.folder / STUDY)

    def on(self, plays: Any) -> Study:
        """Its Study for newer plays of the same kind: the names and the way of reading stay."""
        return Study(plays=plays).with_values(self.lasting_values())

    def lasting_values(self) -> dict[str, Any]:
        values = file.values_of(read_file(self.folder / STUDY))
        return {name: value for name, value in values.items() if name not in OF_ONE_TIME}

    @cached_property
    def figures(self) -> pd.DataFrame:
        """The evaluation's summary, with a `label`, indexed by method."""
        return pd.DataFrame(self.facts["figures"]).set_index("method")

    @cached_property
    def described(self) -> dict[str, Any]:
        """All that can bear on the figures."""
        options = self.settings[RESERVED]
        facts = {label: self.facts["data"][name] for name, label in DATA.items()}
        facts |= {"cut at": self.facts["cut"], "Songlab's version": self.facts["songlab"]}
        for name, value in options.items():
            option = Study.options().get(name)
            if option and option.group is not Group.REPORT and name not in ("plays", "cut"):
                is_path = option.kind is FILE and not option.many
                facts[name] = os.path.basename(value) if is_path else value
        for table in (rules.NAME, *options["methods"]):
            facts |= {f"{table}.{name}": own for name, own in self.settings.get(table, {}).items()}
        return facts

    @property
    def fingerprints(self) -> dict[str, str]:
        return {"data": str(self.facts["data"]["fingerprint"]), "rules": str(self.facts["rules"])}

    @cached_property
    def listeners(self) -> pa.Table:
        """A row per method and listener: their metrics, and the `top` 20 song IDs."""
        try:
            return parquet.read_table(self.folder / LISTENERS, page_checksum_verification=True)
        except (OSError, pa.ArrowException) as error:
            raise _damaged(self.name) from error


def _damaged(name: str) -> SonglabError:
    return SonglabError(f"The saved run '{name}' is damaged.")


def names() -> list[str]:
    """The latest first."""
    found = [
        path for path in runs_folder().glob("*") if NAME.fullmatch(path.name) and path.is_dir()
    ]
    return [path.name for path in sorted(found, key=lambda path: -path.stat().st_mtime_ns)]


def check_name(name: str) -> None:
    """Some disks do not tell the case of letters apart."""
    expect(name, str, "name", "text")
    if not NAME.fullmatch(name):
        raise SonglabError(
            "A run's name has up to 64 letters and digits, with spaces, dots or dashes between."
        )
    if name.casefold() in map(str.casefold, names()):
        raise SonglabError(
            f"There is a saved run '{name}' already. Choose another name.",
            f"Or delete its folder in {runs_folder()}.",
        )


def save_run(evaluation: Evaluation, name: str) -> SavedRun:
    """Keep a Run's evaluation under a new name. It holds listeners' IDs, results and lists.

    >>> study = recsys.Study(plays="plays.txt", methods=["popularity"])
    >>> recsys.save_run(recsys.Run(study).evaluate(), "March").name
    'March'
    """
    expect(evaluation, Evaluation, "evaluation", "a result of recsys.Run(study).evaluate()")
    if evaluation.study is None:
        raise SonglabError("Only a Study's results can be saved: recsys.Run(study).evaluate().")
    check_name(name)
    folder = runs_folder()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Renaming is all or nothing, and fails if another run has taken the name meanwhile.
    with tempfile.TemporaryDirectory(prefix=".", dir=folder) as drafts:
        draft = Path(drafts, "run")
        draft.mkdir()
        (draft / STUDY).write_text(file.to_toml(_anchored(evaluation.study)), "utf-8")
        (draft / FACTS).write_text(json.dumps(_facts(evaluation, evaluation.study), indent=1))
        parquet.write_table(_listeners(evaluation), draft / LISTENERS, write_page_checksum=True)
        check_name(name)
        draft.rename(folder / name)
    return load_run(name)


def _anchored(study: Study) -> Study:
    """With paths that hold in any folder."""

    def anchored(path: Any) -> Any:
        return path if isinstance(path, File) else os.path.abspath(os.path.expanduser(path))

    paths: dict[str, Any] = {}
    for name, option in Study.options().items():
        if option.kind is FILE and (files := sources.files_in_role(study, name)):
            paths[name] = list(map(anchored, files)) if option.many else anchored(files[0])
    return replace(study, **paths)


def _facts(evaluation: Evaluation, study: Study) -> dict[str, Any]:
    split, summary = evaluation.split, evaluation.summary()
    data = {
        name: v for name, v in split.whole.summary().items() if name not in ("notes", "columns")
    }
    summary.insert(1, "label", summary["method"].map(evaluation.label))
    return {
        "version": VERSION,
        **made_now(),
        "data": {"title": sources.title_of(study), "fingerprint": split.whole.fingerprint, **data},
        "cut": split.cut_in_words,
        "rules": evaluation.rules.key,
        "figures": export.records(summary),
    }


def _listeners(evaluation: Evaluation) -> pa.Table:
    table = evaluation.per_user().astype({"user": str})
    songs, tops, hits = arrow(evaluation.split.train.songs), [], []
    for result in evaluation.results.values():
        ends = [0, *(result.tops >= 0).sum(axis=1).cumsum()]
        tops.append(pa.LargeListArray.from_arrays(ends, songs.take(result.tops[result.tops >= 0])))
        hits.append(pa.array(1.0 * (result.hits(10) > 0)))
    whole = pa.Table.from_pandas(table, preserve_index=False).replace_schema_metadata()
    whole = whole.append_column("hit_rate_at_10", pa.chunked_array(hits))
    return whole.append_column("top", pa.chunked_array(tops))


def load_run(name: str) -> SavedRun:
    """A saved run, with its `study`, its `figures`, and its `listeners`.

    >>> study = recsys.Study(plays="plays.txt", methods=["popularity"], k=10)
    >>> _ = recsys.save_run(recsys.Run(study).evaluate(), "April")
    >>> recsys.load_run("April").study.k
    10
    """
    expect(name, str, "name", "text")
    if name not in (known := names()):
        hint = f"There are: {', '.join(known[:20])}." if known else "None has been saved yet."
        raise SonglabError(f"There is no saved run '{name}'. {hint}")
    folder = runs_folder() / name
    try:
        facts = json.loads((folder / FACTS).read_bytes())
        if facts["version"] != VERSION:
            raise SonglabError(
                f"The run '{name}' is of version {facts['version']!r:.20}; this Songlab reads "
                f"version {VERSION}. Upgrade Songlab."
            )
        run = SavedRun(folder, facts, tomllib.loads((folder / STUDY).read_text("utf-8")))
        # Whatever is wrong with it shows now, and not in the middle of a comparison.
        _ = (
            _row(run),
            run.described,
            run.fingerprints,
            run.figures.drop(columns="label").astype(float),
        )
    except SonglabError:
        raise
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise _damaged(name) from error
    return run


def _row(run: SavedRun) -> tuple[Any, ...]:
    best = run.figures.loc[run.figures["map"].idxmax()]
    return (
        run.name,
        run.facts["made"],
        run.facts["data"]["title"],
        best["users"],
        best["label"],
        best["map"],
        "",
    )


def saved_runs() -> pd.DataFrame:
    """A row per saved run, the latest first. One that cannot be read has only a `problem`.

    >>> list(recsys.saved_runs())
    ['name', 'saved', 'data', 'users', 'best', 'map', 'problem']
    """
    rows = []
    for name in names():
        try:
            rows.append(_row(load_run(name)))
        except SonglabError as error:
            rows.append((name, "", "", 0, "", None, error.problem))
    return pd.DataFrame(rows, columns=["name", "saved", "data", "users", "best", "map", "problem"])
