"""A Dataset as a flat record, for the cache and for model files."""

from dataclasses import fields, is_dataclass
from typing import Any

from recsys.data.catalogue import Catalogue
from recsys.data.events import Events
from recsys.data.features import Features
from recsys.data.pooling import Pooling
from recsys.data.splitter import Splitter
from recsys.dataset import Dataset
from recsys.runtime.records import Record, under

STORED_AS = {"skips": "passed"}
"""The fields that have another name in a model file."""


def to_record(value: Any, prefix: str) -> Record:
    """Returns a dataclass's fields, and those of its parts, under dotted names."""
    record: Record = {}
    for part in fields(value):
        own = getattr(value, part.name)
        if is_dataclass(own):
            record |= to_record(own, f"{prefix}{STORED_AS.get(part.name, part.name)}.")
        elif own is not None:
            record[prefix + part.name] = own
    return record


def dataset_in(record: Record, prefix: str) -> Dataset:
    parts = under(record, prefix)
    events = under(parts, "events.")
    features, unplayed = under(parts, "features."), under(parts, "unplayed.")
    return Dataset(
        plays=parts["plays"],
        users=parts["users"],
        catalogue=Catalogue(**under(parts, "catalogue.")),
        first_seen=parts["first_seen"],
        notes=tuple(map(str, parts["notes"])),
        made_up=parts["made_up"],
        events=Events(**events) if events else None,
        skips=dataset_in(parts, "passed.") if "passed.plays" in parts else None,
        columns=tuple((str(file), str(name), str(use)) for file, name, use in parts["columns"]),
        splitter=Splitter(**under(parts, "splitter.")),
        features=Features(**features) if features else None,
        unplayed=Catalogue(**unplayed) if unplayed else None,
        pooling=Pooling(**under(parts, "pooling.")) if "pooling.songs" in parts else None,
        order=parts.get("order"),
        noun=parts.get("noun", Dataset.noun),
    )
