"""Keeps the defaults that a settings file or a link of version 1 relied on."""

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
"""Each method's old defaults, where they differ from today's."""
