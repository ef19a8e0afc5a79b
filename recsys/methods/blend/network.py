"""A small neural network turns a candidate's signals into one score.

Applying it is three matrix products, many times quicker than boosted trees.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.linalg import block_diag

from recsys.runtime.progress import Progress
from recsys.runtime.threads import blocks

Weights = list[np.ndarray]
"""The weights are a matrix per layer, with the biases in its last column."""

BATCH = 64
STEP = 0.01
DECAY = 0.4
WARM_UP_STEPS = 20
MOMENTUM_RATE, SQUARE_RATE = 0.1, 0.01
"""These are Adam's 1 - beta1 and 1 - beta2."""
PATH_POINTS = 4096
"""Integrated gradients are taken at this many points."""


@dataclass(frozen=True)
class Examples:
    """Holds the lists of candidates that the network learns from."""

    signals: Sequence[np.ndarray]
    """Each list has an array of signals by candidates, as `pack` gives it."""
    hits: np.ndarray
    """Each candidate of each list has its weight here if it was held out, and else 0."""
    stands_for: np.ndarray
    """Each sampled candidate represents this many candidates of its full list."""


def pack(values: np.ndarray) -> np.ndarray:
    """Rounds float32 values to their upper 16 bits (bfloat16), which halves their memory."""
    return ((values.view(np.uint32) + 0x8000) >> 16).astype(np.uint16)


def unpack(packed: np.ndarray) -> np.ndarray:
    """Returns the float32 values that `pack` has rounded."""
    return np.left_shift(packed, 16, dtype=np.uint32).view(np.float32)


def activations(weights: Weights, signals: np.ndarray) -> list[np.ndarray]:
    """Returns every layer's output for an array of signals by candidates. The last is the score."""
    layers = [signals]
    for depth, layer in enumerate(weights, start=1):
        output = layer[:, :-1] @ layers[-1]
        output += layer[:, -1:]
        layers.append(np.maximum(output, 0, out=output) if depth < len(weights) else output)
    return layers


def _backward(weights: Weights, layers: list[np.ndarray], slope: np.ndarray) -> list[np.ndarray]:
    """Returns the gradient at every layer's output before its ReLU, given that at the score."""
    slopes = [slope]
    for layer, below in zip(weights[:0:-1], layers[-2:0:-1], strict=True):
        slopes.insert(0, np.dot(layer[:, :-1].T, slopes[0]) * (below > 0))
    return slopes


def train(
    examples: Examples, width: int, epochs: int, rng: np.random.Generator, progress: Progress
) -> Weights:
    """Minimise the softmax cross-entropy of each list's held-out songs, with AdamW."""
    lists, count = len(examples.signals), len(examples.signals[0])
    weights = [
        np.pad(rng.normal(0, inputs**-0.5, (outputs, inputs)), ((0, 0), (0, 1))).astype(np.float32)
        for inputs, outputs in pairwise([count, width, width // 2, 1])
    ]
    momenta, squares = ([np.zeros_like(layer) for layer in weights] for _ in range(2))
    batches = blocks(lists, BATCH)
    steps = epochs * len(batches)
    for step in range(steps):
        if step % len(batches) == 0:
            order = rng.permutation(lists)
        progress(step / steps)
        batch = order[batches[step % len(batches)]]
        hits = examples.hits[batch]
        layers = activations(weights, unpack(np.hstack([examples.signals[at] for at in batch])))
        scores = layers[-1].reshape(hits.shape)
        chance = np.exp(scores - scores.max(axis=1, keepdims=True)) * examples.stands_for[batch]
        chance /= chance.sum(axis=1, keepdims=True) + 1e-20
        slope = (chance * hits.sum(axis=1, keepdims=True) - hits).reshape(1, -1) / len(batch)
        rate = STEP * min((step + 1) / WARM_UP_STEPS, 1 - step / steps)
        for at, layer_slope in enumerate(_backward(weights, layers, slope)):
            gradient = np.column_stack([layer_slope @ layers[at].T, layer_slope.sum(axis=1)])
            momenta[at] += MOMENTUM_RATE * (gradient - momenta[at])
            squares[at] += SQUARE_RATE * (gradient**2 - squares[at])
            spread = np.sqrt(squares[at] / (1 - (1 - SQUARE_RATE) ** (step + 1))) + 1e-8
            weights[at] -= rate * (momenta[at] / spread + DECAY * weights[at])
    return weights


def average(networks: list[Weights]) -> Weights:
    """Returns one wide network whose score is the mean of the given networks' scores."""
    merged = []
    for depth, layers in enumerate(zip(*networks, strict=True)):
        matrices = [layer[:, :-1] for layer in layers]
        matrix = block_diag(*matrices) if depth else np.vstack(matrices)
        merged.append(np.column_stack([matrix, np.concatenate([layer[:, -1] for layer in layers])]))
    return [*merged[:-1], merged[-1].mean(axis=0, keepdims=True)]


def attribute(weights: Weights, signals: np.ndarray, baseline: np.ndarray) -> np.ndarray:
    """Share out score(signals) - score(baseline) among the signals, by integrated gradients."""
    along = (np.arange(PATH_POINTS) + 0.5) / PATH_POINTS
    layers = activations(weights, baseline[:, None] + np.outer(signals - baseline, along))
    slope = _backward(weights, layers, np.ones_like(layers[-1]))[0]
    return (signals - baseline) * (weights[0][:, :-1].T @ slope.mean(axis=1))
