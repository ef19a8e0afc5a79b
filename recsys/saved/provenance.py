"""Where a model or a file of lists came from."""

import json
import time
import tomllib
from collections.abc import Iterable
from typing import Any

import tomli_w

from recsys import __version__
from recsys.dates import iso_time
from recsys.errors import SonglabError
from recsys.methods.model import Model
from recsys.methods.registry import RESERVED
from recsys.study import file
from recsys.study.portable import stored_without_folders, without_folders
from recsys.study.study import Study

VERSION = 1


def made_now() -> dict[str, str]:
    return {"made": iso_time(int(time.time())), "songlab": __version__}


def provenance(model: Model, study: Study | None = None) -> dict[str, Any]:
    """Describes a model in values that JSON can hold, and names no listener and no folder."""
    summary = model.data.summary()
    sizes = {name: summary[name] for name in ("users", "songs", "rows", "first_time", "last_time")}
    return made_now() | {
        **({"model_made": model.about["made"]} if model.about else {}),
        "method": model.method.name,
        "settings": model.method.values(),
        "seed": model.seed,
        "target": model.data.target,
        "rules": model.rules.as_dict(),
        "idle_rules": list(model.rules.idle),
        "data": {"fingerprint": model.data.fingerprint, **sizes},
        "study": _study_text(model, study),
    }


def _study_text(model: Model, study: Study | None) -> str:
    """Spells the Study that a model came from. Older model files have it with its folders."""
    if "study" not in model.about:
        return file.to_toml(without_folders(study), leaving_out=["examples"]) if study else ""
    try:
        tables = tomllib.loads(model.about["study"])
        return tomli_w.dumps(tables | {RESERVED: stored_without_folders(tables[RESERVED])})
    except SonglabError, KeyError, TypeError, ValueError, AttributeError:  # It is empty or damaged.
        return ""


def of_lists(models: Iterable[Model], study: Study) -> str:
    """Returns the provenance of exported lists as JSON, with an entry per model."""
    entries = [provenance(model, study) for model in models]
    return json.dumps({"version": VERSION, "models": entries}, indent=1) + "\n"
