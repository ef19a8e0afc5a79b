"""Keeps the defaults that settings files, links and model files of older versions relied on."""

from recsys.params import Value

PARAMETERS: dict[str, dict[str, Value]] = {
    "hpf": {
        "inference": "paper",
        "factors": 30,
        "tolerance": 1e-5,
        "user_shape": 0.5,
        "song_shape": 0.5,
    },
    "bpr": {"popularity": 0},
}
"""These are the methods' defaults in settings files and links of version 1."""
RULES = {"fill": "popular"}
"""Settings files and links before version 3, and model files of version 1, had no other fill."""
RULES_BY_PATH = {f"rules.{name}": value for name, value in RULES.items()}
ADDED: dict[str, dict[str, Value]] = {"user-user": {"rarity": 0, "listeners_per_song": 0}}
"""Those same versions lacked these parameters, and worked as these values do."""
ADDED_BY_PATH = {f"{m}.{name}": value for m, own in ADDED.items() for name, value in own.items()}


def whole_pin(pin: str) -> str:
    """Returns a pin of those versions with the values of the parameters that it lacked."""
    method, *settings = pin.split(",")
    return ",".join([method, *(f"{n}:{v}" for n, v in ADDED.get(method, {}).items()), *settings])
