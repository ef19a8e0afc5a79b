"""Saves each run as a folder of plain files: run.json, study.toml and listeners.parquet."""

import json
import os
import tempfile
import tomllib
import warnings
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import platformdirs
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet

from recsys.data.arrays import arrow
from recsys.data.names import folded
from recsys.data.unplayed import widened
from recsys.dataset import Dataset
from recsys.engine.evaluation import Evaluation
from recsys.errors import SonglabError, expect
from recsys.evaluation.measure import TOP
from recsys.evaluation.metrics import heading
from recsys.formats import export
from recsys.formats.tables.unpack import File, read_file
from recsys.methods.registry import RESERVED
from recsys.ranking import rules
from recsys.saved import run_names
from recsys.saved.provenance import made_now
from recsys.study import file, old_defaults, sources
from recsys.study.options import FILE, Group
from recsys.study.recall import GIVEN_FOR
from recsys.study.study import Study

VERSION = 1
FACTS, STUDY, LISTENERS = "run.json", "study.toml", "listeners.parquet"
NOT_FOR_RERUNS = ("plays", "test", "cut", "until", "lists", "examples")
"""These options belong to one set of data, so a rerun on newer data drops them."""
DATA = {
    "title": "data",
    "users": "number of listeners",
    "songs": "number of songs",
    "plays": "number of plays",
    "first_time": "first play",
    "last_time": "last play",
}
METRICS = ("hit_rate_at_10", "hit_rate", "mrr", "precision", "recall", "ndcg")
"""These are both figures of a method and columns of its listeners."""
OF_LISTS = (
    "coverage",
    "novelty",
    "artists_per_list",
    "largest_artist_share",
    "new_artist_share",
    "evenness",
)
"""These figures describe a method's lists as a whole."""
COLUMN_TYPES = {
    **dict.fromkeys(("user", "method"), (pa.string(), pa.large_string())),
    **dict.fromkeys(("history", "held_out"), (pa.int32(), pa.int64())),
    **dict.fromkeys(("ap", *METRICS), (pa.float64(), pa.float32())),
    "top": (pa.large_list(pa.large_string()),),
}
LEAST_CHARTED, MOST_CHARTED = 20, 200
FILES = {FACTS, STUDY, LISTENERS}
LEFT_BY_DESKTOPS = {".DS_Store", "Thumbs.db", "desktop.ini"}
SIGNS_OF_DAMAGE = (
    OSError,
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    OverflowError,
    RecursionError,
    pa.ArrowException,
)


def runs_folder() -> Path:
    chosen = os.environ.get("SONGLAB_RUNS_DIR")
    return Path(chosen).expanduser() if chosen else platformdirs.user_data_path("songlab") / "runs"


@dataclass(frozen=True, repr=False)
class SavedRun:
    """This is a saved evaluation, as `load_run` returns it."""

    folder: Path
    facts: dict[str, Any]
    settings: dict[str, Any]
    """These are the tables of the run's settings file."""

    def __repr__(self) -> str:
        return f"<Run '{self.name}', saved {self.facts['made']}>"

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def study(self) -> Study:
        return file.read_study(self.folder / STUDY)

    def on(self, plays: Any) -> Study:
        """Returns the run's Study for newer plays, with its names and the answers that hold."""
        study = Study(plays=plays).with_stored(self.lasting_values(), warnings.warn)
        return study.without_idle_answers()

    def lasting_values(self) -> dict[str, Any]:
        """Returns the settings that apply to other plays, as values for `Study.with_stored`."""
        values = file.values_of(read_file(self.folder / STUDY))
        if GIVEN_FOR not in values:  # Songlab 0.2 kept no stamps, but the files may still be there.
            values[GIVEN_FOR] = Study().with_values(values).watched().stamps
        return {name: value for name, value in values.items() if name not in NOT_FOR_RERUNS}

    @cached_property
    def figures(self) -> pd.DataFrame:
        """This is the evaluation's summary, with a `label`, indexed by method."""
        return pd.DataFrame(self.facts["figures"]).set_index("method")

    @cached_property
    def described(self) -> dict[str, Any]:
        """These are the facts about the data and the settings that can affect the figures."""
        options = self.settings[RESERVED]
        facts = {label: self.facts["data"][name] for name, label in DATA.items()}
        facts |= {"cut at": self.facts["cut"], "Songlab's version": self.facts["songlab"]}
        for name, value in options.items():
            option = Study.options().get(name)
            is_shown_only = option and option.group in (Group.REPORT, Group.BREAKDOWNS)
            if option and not is_shown_only and name not in ("plays", "cut"):
                is_path = option.kind is FILE and not option.many
                facts[name] = os.path.basename(value) if is_path else value
        for table in (rules.NAME, *options["methods"]):
            facts |= {f"{table}.{name}": own for name, own in self.settings.get(table, {}).items()}
        facts = {"metric": self.metric, **old_defaults.RULES_BY_PATH} | facts
        if not (self.facts["cut"] or self.facts["data"]["first_time"]):
            del facts["rules.fill"]
        for name in self.facts.get("idle_rules", ()):
            path = name if name in options else rules.NO_RULES.path(name)
            facts[path] = f"{as_text(facts[path])} (no effect on this data)"
        return facts

    def option(self, name: str) -> Any:
        """Returns an option of the run's Study. Unlike `study`, it needs no plug-in."""
        return self.settings[RESERVED].get(name, getattr(Study, name))

    @property
    def metric(self) -> str:
        """This is the metric by which the run ranked its methods."""
        return str(self.option("metric"))

    @cached_property
    def charts(self) -> dict[str, str]:
        """This maps the IDs of the data's most popular songs to their titles, where known.

        A run of Songlab 0.2 did not keep them, so the songs in most of its lists stand in.
        """
        if "charts" in self.facts:
            return dict(self.facts["charts"])
        listed = pc.list_flatten(self.listeners["top"]).to_pandas().value_counts()
        return dict.fromkeys(listed.index[:LEAST_CHARTED], "")

    @property
    def fingerprints(self) -> dict[str, str]:
        return {"data": str(self.facts["data"]["fingerprint"]), "rules": str(self.facts["rules"])}

    @cached_property
    def listeners(self) -> pa.Table:
        """This has a row per method and listener, with their metrics and `top` 20 song IDs."""
        try:
            table = parquet.read_table(self.folder / LISTENERS, page_checksum_verification=True)
            table.validate(full=True)
        except (OSError, pa.ArrowException) as error:
            raise _damaged(self.name) from error
        rows = table["method"].to_pandas().value_counts().to_dict()
        columns = (*table.columns, pc.list_flatten(table["top"]))
        has_gaps = any(column.null_count for column in columns)
        longest_list = pc.max(pc.list_value_length(table["top"])).as_py()
        if has_gaps or rows != self.figures["users"].to_dict() or longest_list > TOP:
            raise _damaged(self.name)
        return table


def as_text(value: Any) -> str:
    """Returns one of the values of `SavedRun.described` as text."""
    if isinstance(value, list):
        value = ", ".join(map(str, value))
    return f"{value:,}" if isinstance(value, int) else "none" if value in ("", None) else str(value)


def _damaged(name: str) -> SonglabError:
    return SonglabError(f"The saved run '{name}' is damaged.")


def names() -> list[str]:
    """Returns the names of the saved runs, the latest first."""
    times = {}
    for path in runs_folder().glob("*"):
        with suppress(FileNotFoundError):  # Somebody has just deleted or renamed it.
            if run_names.is_name(path.name) and path.is_dir():
                times[path.name] = path.stat().st_mtime_ns
    return sorted(times, key=lambda name: -times[name])


def _folder_of(name: str) -> Path:
    """Returns the folder of the run that has this name, however its accents are spelled."""
    expect(name, str, "name", "text")
    if name in (known := names()):
        return runs_folder() / name
    for own in known:
        if run_names.composed(own) == run_names.composed(name):
            return runs_folder() / own
    hint = f"There are: {', '.join(known[:20])}." if known else "None has been saved yet."
    raise SonglabError(f"There is no saved run '{name}'. {hint}")


def check_name(name: str, apart_from: str = "") -> str:
    """Returns a new name as it is stored. It refuses one that is malformed, or like a run's."""
    name = run_names.new_name(name)
    for own in names():
        if own != apart_from and run_names.are_alike(own, name):
            raise SonglabError(f"There is a saved run '{own}' already. Choose another name.")
    return name


def _give_name(folder: Path, name: str) -> None:
    """Moves a run to its name in one step, which fails if another has taken the name meanwhile."""
    target = runs_folder() / name
    try:
        folder.rename(target)
    except OSError as error:
        if target.exists() and target != folder:
            raise SonglabError(f"The name '{name}' is taken. Choose another name.") from error
        raise


def save_run(evaluation: Evaluation, name: str) -> SavedRun:
    """Keeps a Run's evaluation under a new name. It holds listeners' IDs, results and lists.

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
    with tempfile.TemporaryDirectory(prefix=".", dir=folder) as drafts:
        draft = Path(drafts, "run")
        draft.mkdir()
        (draft / STUDY).write_text(
            file.to_toml(_with_absolute_paths(evaluation.study.watched())), "utf-8"
        )
        (draft / FACTS).write_text(json.dumps(_facts(evaluation, evaluation.study), indent=1))
        parquet.write_table(_listeners(evaluation), draft / LISTENERS, write_page_checksum=True)
        _give_name(draft, check_name(name))
    return load_run(name)


def rename_run(name: str, new_name: str) -> None:
    """Gives a saved run another name. A name that is taken is refused, so no run is replaced.

    >>> study = recsys.Study(plays="plays.txt", methods=["popularity"])
    >>> _ = recsys.save_run(recsys.Run(study).evaluate(), "Draft")
    >>> recsys.rename_run("Draft", "May")
    >>> recsys.load_run("May").name
    'May'
    """
    folder = _folder_of(name)
    if FILES.isdisjoint(os.listdir(folder)):
        raise SonglabError(f"The folder '{name}' holds no saved run, so it is left as it is.")
    _give_name(folder, check_name(new_name, apart_from=folder.name))


def delete_run(name: str) -> None:
    """Deletes a saved run for good, even a damaged one, unless its folder holds other files too.

    >>> study = recsys.Study(plays="plays.txt", methods=["popularity"])
    >>> _ = recsys.save_run(recsys.Run(study).evaluate(), "Mistake")
    >>> recsys.delete_run("Mistake")
    >>> "Mistake" in recsys.saved_runs()["name"].tolist()
    False
    """
    folder = _folder_of(name)
    if not set(os.listdir(folder)) <= FILES | LEFT_BY_DESKTOPS:
        raise SonglabError(
            f"The folder of '{name}' has files that Songlab did not write, so it was not deleted.",
            f"Look in {folder}.",
        )
    # The run leaves in one step, so that a kill cannot leave half of it under its name.
    with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as hidden:
        folder.rename(Path(hidden, "run"))


def _with_absolute_paths(study: Study) -> Study:
    """Returns the Study with absolute paths, so that it works from any folder."""

    def absolute(path: Any) -> Any:
        return path if isinstance(path, File) else os.path.abspath(os.path.expanduser(path))

    paths: dict[str, Any] = {}
    for name, option in Study.options().items():
        if option.kind is FILE and (files := sources.files_in_role(study, name)):
            paths[name] = list(map(absolute, files)) if option.many else absolute(files[0])
    return replace(study, **paths)


def _facts(evaluation: Evaluation, study: Study) -> dict[str, Any]:
    split, summary = evaluation.split, evaluation.summary()
    data = split.whole.summary()
    del data["notes"], data["columns"]
    summary.insert(1, "label", summary["method"].map(evaluation.label))
    return {
        "version": VERSION,
        **made_now(),
        "data": {"title": sources.title_of(study), "fingerprint": split.whole.fingerprint, **data},
        "cut": split.cut_in_words,
        "rules": evaluation.rules.fingerprint,
        "idle_rules": list(evaluation.rules.idle),
        "charts": _charts(split.whole),
        "figures": export.records(summary),
    }


def _charts(data: Dataset) -> dict[str, str]:
    """Returns the IDs and titles of the most popular songs. Few enough rarely match by chance."""
    songs = data.by_popularity[: max(len(data.songs) // 10, LEAST_CHARTED)][:MOST_CHARTED]
    titles = folded(data.titles[songs]).to_pylist()
    return dict(zip(map(str, data.songs[songs]), titles, strict=True))


def _listeners(evaluation: Evaluation) -> pa.Table:
    table = evaluation.per_user().astype({"user": str})
    tops, hits = [], []
    for result in evaluation.results.values():
        songs = arrow(widened(evaluation.split.train, result.unplayed).songs)
        # A listener with several questions keeps the list for the first.
        first = result.tops[np.searchsorted(result.listeners, result.users)]
        ends = [0, *(first >= 0).sum(axis=1).cumsum()]
        tops.append(pa.LargeListArray.from_arrays(ends, songs.take(first[first >= 0])))
        hits.append(pa.array(result.hit_rate(10)))
    whole = pa.Table.from_pandas(table, preserve_index=False).replace_schema_metadata()
    whole = whole.append_column("hit_rate_at_10", pa.chunked_array(hits))
    return whole.append_column("top", pa.chunked_array(tops))


def load_run(name: str) -> SavedRun:
    """Returns a saved run, with its `study`, its `figures`, and its `listeners`.

    >>> study = recsys.Study(plays="plays.txt", methods=["popularity"], k=10)
    >>> _ = recsys.save_run(recsys.Run(study).evaluate(), "April")
    >>> recsys.load_run("April").study.k
    10
    """
    folder = _folder_of(name)
    try:
        facts = json.loads((folder / FACTS).read_bytes())
        if facts["version"] != VERSION:
            raise SonglabError(
                f"The run '{name}' is of version {facts['version']!r:.20}; this Songlab reads "
                f"version {VERSION}. Upgrade Songlab."
            )
        run = SavedRun(folder, facts, tomllib.loads((folder / STUDY).read_text("utf-8")))
        _check(run)
    except SonglabError:
        raise
    except SIGNS_OF_DAMAGE as error:
        raise _damaged(name) from error
    return run


def values_to_rerun(name: str, on_other_data: bool) -> dict[str, Any]:
    """Returns a saved run's settings, as values for `Study.with_stored`."""
    run = load_run(name)
    return run.lasting_values() if on_other_data else file.values_of(read_file(run.folder / STUDY))


def _check(run: SavedRun) -> None:
    """Raises if a part is missing. It reads only the Parquet footer, so listing stays quick."""
    _ = _row(run), run.described, run.fingerprints, run.figures.drop(columns="label").astype(float)
    footer = parquet.read_metadata(run.folder / LISTENERS)
    schema = footer.schema.to_arrow_schema()
    if (
        any(name not in row for row in run.facts["figures"] for name in (*METRICS, *OF_LISTS))
        or any(schema.field(name).type not in types for name, types in COLUMN_TYPES.items())
        or footer.num_rows != run.figures["users"].sum()
        or not run.figures.index.is_unique
        or not isinstance(run.facts.get("charts", {}), dict)
    ):
        raise _damaged(run.name)


def _row(run: SavedRun) -> tuple[Any, ...]:
    best = run.figures.loc[run.figures[run.metric].idxmax()]
    made, title = str(run.facts["made"]), str(run.facts["data"]["title"])
    standing = (
        str(best["label"]),
        f"{heading(run.metric)}@{run.option('k')}",
        float(best[run.metric]),
    )
    return run.name, made, title, int(best["users"]), *standing, float(best["map"]), ""


def saved_runs() -> pd.DataFrame:
    """Returns a row per saved run, the latest first. An unreadable one has only a `problem`.

    `best` leads by the run's own `metric`, and has that `value` and that `map`.

    >>> list(recsys.saved_runs())
    ['name', 'saved', 'data', 'users', 'best', 'metric', 'value', 'map', 'problem']
    """
    rows = []
    for name in names():
        try:
            rows.append(_row(load_run(name)))
        except SonglabError as error:
            rows.append((name, "", "", 0, "", "", None, None, error.problem))
    columns = ["name", "saved", "data", "users", "best", "metric", "value", "map", "problem"]
    return pd.DataFrame(rows, columns=columns)
