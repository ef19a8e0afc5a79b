"""Where a model or a file of lists came from."""

import json
import time
from collections.abc import Iterable
from typing import Any

from recsys import __version__
from recsys.dates import iso_time
from recsys.methods.model import Model
from recsys.study import file
from recsys.study.study import Study

VERSION = 1


def made_now() -> dict[str, str]:
    return {"made": iso_time(int(time.time())), "songlab": __version__}


def provenance(model: Model, study: Study | None = None) -> dict[str, Any]:
    """Describes a model in values that JSON can hold, and names no listener."""
    summary = model.data.summary()
    sizes = {name: summary[name] for name in ("users", "songs", "rows", "first_time", "last_time")}
    study_text = file.to_toml(study, leaving_out=["examples"]) if study else ""
    return made_now() | {
        **({"model_made": model.about["made"]} if model.about else {}),
        "method": model.method.name,
        "settings": model.method.values(),
        "seed": model.seed,
        "target": model.data.target,
        "rules": model.rules.as_dict(),
        "idle_rules": list(model.rules.idle),
        "data": {"fingerprint": model.data.fingerprint, **sizes},
        "study": model.about.get("study", study_text),
    }


def of_lists(models: Iterable[Model], study: Study) -> str:
    """Returns the provenance of exported lists as JSON, with an entry per model."""
    entries = [provenance(model, study) for model in models]
    return json.dumps({"version": VERSION, "models": entries}, indent=1) + "\n"
