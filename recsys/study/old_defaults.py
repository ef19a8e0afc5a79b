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
