"""Declares HPF's parameters, which its ways of fitting share."""

from dataclasses import replace
from typing import Any

from scipy.sparse import csr_matrix

from recsys.data.history import Histories
from recsys.dataset import Dataset
from recsys.methods.hpf.gamma import Priors
from recsys.methods.method import Method
from recsys.methods.weighting import half_life, weigh_faded, weighting
from recsys.params import Param, choice, slider

REMAINDER = "Its appeal beyond these songs"
WAYS = {
    "automatic": "Automatic",
    "sampling": "Sampling",
    "leave-one-out": "Leave-one-out",
    "paper": "As in the paper",
}
DENSE_FACTORS = 200
"""The ways that hold every factor for every listener and song suit at most this many."""
NOT_THE_PAPERS = ("inference", "automatic", "sampling", "leave-one-out")
NOT_SAMPLING = ("inference", "automatic", "leave-one-out", "paper")


def _shape(label: str, help: str) -> Any:
    help += " 0 is automatic."
    return slider(0.0, 0, 10, step=0.0001, log=True, zero="Automatic", label=label, help=help)


def _prior(default: float, label: str, help: str) -> Any:
    return slider(default, 0.01, 10, log=True, tune=False, label=label, help=help)


class Settings(Method):
    """Holds the parameters of HPF."""

    name = "hpf"
    serves_newcomers = False
    block_users = 1024

    inference: str = choice(
        "automatic",
        WAYS,
        tune=False,
        label="Way of fitting",
        help="Sampling can afford thousands of factors. Leave-one-out is better with up to "
        f"{DENSE_FACTORS}, which is enough for small data. Automatic picks one of the two.",
    )
    restarts: int = slider(
        0,
        0,
        32,
        most=1000,
        zero="Automatic",
        tune=False,
        only_if=NOT_THE_PAPERS,
        label="Restarts",
        help="Fits from different random starts, which are averaged. 0 is automatic.",
    )
    artist_weight: float = slider(
        1.0,
        0,
        5,
        step=0.25,
        only_if=NOT_THE_PAPERS,
        label="Pull of the artist",
        help="How far a listener's taste for a song carries over to its artist's other songs.",
    )
    factors: int = slider(
        0,
        0,
        30_000,
        log=True,
        zero="Automatic",
        label="Factors",
        help="How many patterns of listening are told apart. 0 is automatic: more on more data.",
    )
    iterations: int = slider(
        0,
        0,
        1000,
        log=True,
        zero="Automatic",
        tune=False,
        label="Most sweeps",
        help="Each restart stops after this many passes over the data. 0 is automatic.",
    )
    tolerance: float = slider(
        2e-3,
        0,
        0.01,
        step=1e-6,
        log=True,
        tune=False,
        only_if=NOT_SAMPLING,
        label="Stop when gains fall below",
        help="The relative gain in fit per sweep at which to stop early. At 0, and in sampling, "
        "every sweep is run.",
    )
    weighting: str = weighting()
    half_life: float = half_life()
    user_shape: float = _shape(
        "Breadth of a taste", "Prior a: lower gives each listener fewer factors."
    )
    song_shape: float = _shape(
        "Breadth of a song", "Prior c: lower puts each song in fewer factors."
    )
    activity_shape: float = _prior(
        0.3, "Likeness of listeners' activity", "Prior a': higher expects all to listen as much."
    )
    activity_mean: float = _prior(
        1.0, "Damping of listeners' activity", "Prior b': higher expects smaller listener factors."
    )
    popularity_shape: float = _prior(
        0.3, "Likeness of songs' popularity", "Prior c': higher expects all to be as popular."
    )
    popularity_mean: float = _prior(
        1.0, "Damping of songs' popularity", "Prior d': higher expects smaller song factors."
    )

    def weights(self, source: Dataset | Histories) -> csr_matrix:
        """Returns the matrix that is fitted."""
        return weigh_faded(source, self.weighting, self.half_life)

    def param(self, name: str) -> Param:
        param = super().param(name)
        is_dense = self.inference in ("leave-one-out", "paper")
        return replace(param, high=DENSE_FACTORS) if name == "factors" and is_dense else param

    @property
    def uses_artists(self) -> bool:
        return self.inference != "paper" and self.artist_weight > 0

    def priors(self, user_shape: float, song_shape: float) -> tuple[Priors, Priors]:
        """Returns both sides' priors, given the shapes that stand for "automatic"."""
        return (
            Priors(self.user_shape or user_shape, self.activity_shape, self.activity_mean),
            Priors(self.song_shape or song_shape, self.popularity_shape, self.popularity_mean),
        )
