"""Saves a fitted model as one file: a zip of `about.json` and plain arrays, with no pickle.

The arrays under `state.` are what the method's `learn` returned, so their names and layouts are
part of this format. Those under `data.` are the listeners' histories.
Version 2 adds the fill to the rules, and the features of the model's own songs.
"""

import json
import os
import zipfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

import numpy as np

from recsys.data.arrays import id_text, index
from recsys.data.history import Histories, History, histories_of
from recsys.data.interactions import Id
from recsys.dataset import Dataset
from recsys.engine.records import dataset_in, to_record
from recsys.errors import SonglabError, expect
from recsys.formats.tables.unpack import check_readable
from recsys.methods.method import Method, expect_method
from recsys.methods.model import Model
from recsys.methods.registry import BUILT_IN, method_named
from recsys.ranking.rules import Rules
from recsys.ranking.stage import stage_for
from recsys.ranking.tiles import TileIndex
from recsys.runtime.atomic import replacing
from recsys.runtime.records import Record, read_record, under, write_record
from recsys.saved.model_checks import check_data, check_state
from recsys.saved.provenance import provenance
from recsys.study import old_defaults
from recsys.study.options import registered
from recsys.study.study import Study, expect_study

FORMAT, VERSION, ABOUT = "songlab-model", 2, "about.json"
HOLDS_HISTORIES = (
    "A model file holds every listener's ID and history. Guard it like the data itself."
)


@dataclass(frozen=True, eq=False, repr=False)
class SavedModel(Model):
    """This model comes from a file. A listener whom it does not know gets a newcomer's list."""

    def _histories_for(self, user: Id | None, history: History | None) -> Histories:
        if user is not None and history is None:
            ids = [id_text(user, "user")]
            row = self.data.find_user(user)
            return Histories.of(self.data, np.array([row]), index(ids) if row < 0 else None)
        is_known = user is not None and self.data.find_user(user) >= 0
        return histories_of(self.data, user if is_known else None, history)

    def _row_of(self, user: Id) -> int:
        return -1


def require_songs(data: Dataset, rules: Rules) -> None:
    """Refuses rules that permit no song of the data, under which a model could give no list."""
    stage_for(data, rules)


def write_model(model: Model, stream: IO[bytes], study: Study | None = None) -> None:
    registered(expect_method(model.method))
    require_songs(model.data, model.rules)
    about = {"format": FORMAT, "version": VERSION, "warning": HOLDS_HISTORIES}
    about |= provenance(model, study) | {"fit_seconds": model.fit_seconds}
    features = model.data.features and model.data.features.only(model.data.songs)
    record = to_record(replace(model.data.detached(), features=features, unplayed=None), "data.")
    record |= {f"state.{name}": value for name, value in model.state.items()}
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr(ABOUT, json.dumps(about, indent=1))
        try:
            write_record(archive, record)
        except ValueError as error:
            raise SonglabError(
                f"What {model.method.name} has learned cannot be saved. A model file takes only "
                "arrays, CSR matrices, numbers and text."
            ) from error


def save_model(model: Model, path: str | os.PathLike[str], study: Study | None = None) -> None:
    """Writes a model, with its rules, as one file. It holds every listener's ID and history.

    study: The one that the model came from, for the record.

    >>> recsys.save_model(recsys.ItemItem().fit(data), "item-item.songlab")
    """
    expect(model, Model, "model", "a fitted model, such as recsys.HPF().fit(data)")
    expect(path, str | os.PathLike, "path", "a file's path")
    if study is not None:
        expect_study(study)
    with replacing(Path(path).expanduser()) as stream:
        write_model(model, stream, study)


def load_model(path: str | os.PathLike[str]) -> SavedModel:
    """Opens a model file. No code in it is run. A plug-in's method needs `load_plugin` first.

    >>> recsys.save_model(recsys.Popularity().fit(data), "charts.songlab")
    >>> len(recsys.load_model("charts.songlab").recommend("somebody new"))
    20
    """
    expect(path, str | os.PathLike, "path", "a file's path")
    path = Path(path).expanduser()
    check_readable(path)
    damaged = SonglabError(f"{path.name} is damaged, or is no model file of Songlab's.")
    method = None
    try:
        with zipfile.ZipFile(path) as archive:
            about = _about(archive, path.name)
            method = method_named(about["method"])().with_values(about["settings"])
            model = _model_in(read_record(archive), method, about)
    except MemoryError:
        raise
    except SonglabError as error:
        if type(method) in BUILT_IN:
            raise damaged from error
        raise  # It is about the version, the method's name or a plug-in's own code.
    except Exception as error:
        raise damaged from error
    model.top(Histories.of(model.data, np.array([0])), 1)  # This makes the first list quick.
    return model


def _about(archive: zipfile.ZipFile, name: str) -> dict[str, Any]:
    about: dict[str, Any] = json.loads(archive.read(ABOUT))
    if about["format"] != FORMAT:
        raise ValueError(about["format"])
    if about["version"] not in range(1, VERSION + 1):
        raise SonglabError(
            f"{name} is a model file of version {about['version']!r:.20}; this Songlab reads "
            f"versions 1 to {VERSION}. Upgrade Songlab."
        )
    if about["version"] == 1:
        about["rules"] |= old_defaults.RULES
        about["settings"] = old_defaults.of_method(about["method"], version=2) | about["settings"]
    return about


def _model_in(record: Record, method: Method, about: dict[str, Any]) -> SavedModel:
    model = SavedModel(
        method,
        dataset_in(record, "data."),
        under(record, "state."),
        about["fit_seconds"],
        TileIndex(is_fixed=type(method) in BUILT_IN),
        Rules(**about["rules"]),
        about["seed"],
        about,
    )
    check_data(model.data)
    check_state(model)
    return model
