"""Compare music recommenders on listening data.

The public names are imported on first use, so that `import recsys` and `songlab --help` are quick.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "load": "data.load",
    "demo": "data.demo",
    "Dataset": "data.dataset",
    "Split": "data.dataset",
    "Histories": "data.history",
    "Popularity": "methods.popularity",
    "ItemItem": "methods.item_item",
    "UserUser": "methods.user_user",
    "HPF": "methods.hpf",
    "SameArtist": "methods.same_artist",
    "ALS": "methods.als",
    "BPR": "methods.bpr",
    "Blend": "methods.blend",
    "read_lists": "methods.given_lists",
    "Method": "methods.base",
    "Model": "methods.base",
    "slider": "params",
    "choice": "params",
    "SparseProduct": "ranking",
    "DenseProduct": "ranking",
    "evaluate": "experiment",
    "tune": "experiment",
    "Comparison": "evaluation.comparison",
    "check_scores": "evaluation.checks",
    "SonglabError": "errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'recsys' has no attribute '{name}'")
    return getattr(import_module(f"recsys.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
