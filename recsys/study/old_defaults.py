"""Keeps the defaults that settings files, links and model files of older versions relied on."""

from recsys.params import Value

_SECOND: dict[str, dict[str, Value]] = {
    "user-user": {"rarity": 0, "listeners_per_song": 0},
    "hpf": {"inference": "leave-one-out", "iterations": 50},
}
_FIRST: dict[str, dict[str, Value]] = _SECOND | {
    "hpf": {
        "inference": "paper",
        "factors": 30,
        "iterations": 50,
        "tolerance": 1e-5,
        "user_shape": 0.5,
        "song_shape": 0.5,
    },
    "bpr": {"popularity": 0},
}
PARAMETERS = {1: _FIRST, 2: _SECOND}
"""These are the methods' defaults by version of settings files and links, where today's differ."""
RULES = {"fill": "popular"}
"""Settings files and links before version 3, and model files of version 1, had no other fill."""
RULES_BY_PATH = {f"rules.{name}": value for name, value in RULES.items()}


def of_method(name: str, version: int) -> dict[str, Value]:
    """Returns the defaults that a method had in that version, where today's differ."""
    return PARAMETERS.get(version, {}).get(name, {})


def whole_pin(pin: str, version: int) -> str:
    """Returns a pin of that version, with the defaults spelled out that it relied on."""
    method, *settings = pin.split(",")
    unsaid = (f"{name}:{value}" for name, value in of_method(method, version).items())
    return ",".join([method, *unsaid, *settings])
