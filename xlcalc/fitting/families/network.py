"""A small ReLU network for regression, trained with Adam on squared error plus a ridge penalty.

On a few hundred cases a step of `MLPRegressor` is nearly all overhead. Here the networks of one shape,
each with its own penalty, take their steps together.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from xlcalc.core.cells import Floats
from xlcalc.fitting.data import Data
from xlcalc.fitting.family import ESTIMATE, Family, Fitted, Form, Settings, every, together
from xlcalc.fitting.preparing import Prepared, Recipe
from xlcalc.models import Affine

LEARNING_RATE = 0.01
EPOCHS = 100
BATCH_ROWS = 200

_MOST_STEPS = 3000
_MOMENTUM, _SMOOTHING = 0.9, 0.999


@dataclass(frozen=True, eq=False)
class Network:
    features: tuple[str, ...]
    prepared: Prepared
    layers: list[tuple[Floats, Floats]]  # weights from each input to each output, and the biases

    def predict(self, x: Floats) -> Floats:
        return _activations(self.prepared.transform(x), self.layers)[-1][:, 0]

    def export(self) -> Form:
        parts, reads = self.prepared.parts(), self.prepared.names
        for depth, (weights, bias) in enumerate(self.layers[:-1], start=1):
            gives = [f"layer {depth}, unit {unit + 1}" for unit in range(len(bias))]
            parts.append(Affine(reads, gives, weights.T, bias, "relu"))
            reads = gives
        weights, bias = self.layers[-1]
        return Form((*parts, Affine(reads, [ESTIMATE], weights.T, bias)), self.features, (ESTIMATE,))


def network(
    prepare: Recipe | None = None,
    grid: Sequence[Settings] = every(hidden_layer_sizes=((16, 16, 16),), alpha=(0.1, 1, 10)),
) -> Family:
    """The settings are `hidden_layer_sizes` and `alpha`, which weighs the squared weights as in ridge."""

    def fit_together(data: Data, tried: Sequence[Settings], seed: int) -> list[Fitted]:
        prepared = (prepare or Recipe()).fit(data)
        centre, spread = data.y.mean(), data.y.std() or 1
        x, y = prepared.transform(data.x), (data.y - centre) / spread
        fitted: dict[int, Fitted] = {}
        for shape in dict.fromkeys(settings["hidden_layer_sizes"] for settings in tried):
            places = [place for place, one in enumerate(tried) if one["hidden_layer_sizes"] == shape]
            stack = _train(x, y, shape, [tried[place]["alpha"] for place in places], seed)
            for member, place in enumerate(places):
                layers = [(w[member].astype(float), b[member, 0].astype(float)) for w, b in stack]
                layers[-1] = (layers[-1][0] * spread, layers[-1][1] * spread + centre)
                fitted[place] = Network(tuple(data.places), prepared, layers)
        return [fitted[place] for place in range(len(tried))]

    return together("network", "Neural network", fit_together, grid)


def _train(x: Floats, y: Floats, hidden: Sequence[int], alphas: Sequence[float], seed: int) -> list[tuple]:
    """The layers, each with a first axis for the penalties."""
    random, shapes = np.random.default_rng(seed), list(pairwise((x.shape[1], *hidden, 1)))
    start = np.concatenate([random.uniform(-1, 1, (a + 1) * b) * math.sqrt(6 / (a + b)) for a, b in shapes])
    values = np.tile(start.astype(np.float32), (len(alphas), 1))
    gradient, penalty, mean, square = np.zeros((4, *values.shape), np.float32)
    layers, gradients = _as_layers(values, shapes), _as_layers(gradient, shapes)
    for weights, _ in _as_layers(penalty, shapes):
        weights[:] = np.reshape(alphas, (-1, 1, 1))
    batches = np.array_split(random.permutation(len(y)), max(1, round(len(y) / BATCH_ROWS)))
    cases = [(x[rows].astype(np.float32), y[rows, None].astype(np.float32)) for rows in batches]
    steps = min(EPOCHS * len(batches), _MOST_STEPS)
    for step in range(1, steps + 1):
        _backpropagate(*cases[step % len(cases)], layers, gradients)
        gradient += penalty * values / len(batches)
        mean += (1 - _MOMENTUM) * (gradient - mean)
        square += (1 - _SMOOTHING) * (gradient * gradient - square)
        # The rate falls over the last third, so that the final batch does not have the last word.
        rate = LEARNING_RATE * min(1, 3 * (1 - (step - 1) / steps))
        values -= (
            rate * math.sqrt(1 - _SMOOTHING**step) / (1 - _MOMENTUM**step) * mean / (np.sqrt(square) + 1e-6)
        )
        # Penalised weights die away, and arithmetic on subnormal numbers is very slow.
        values[np.abs(values) < 1e-9] = 0
    return layers


def _as_layers(flat: np.ndarray, shapes: Sequence[tuple[int, int]]) -> list[tuple]:
    """Views of each layer's weights and biases, so that one Adam step updates them all."""
    blocks = np.split(flat, np.cumsum([(a + 1) * b for a, b in shapes])[:-1], axis=1)
    shaped = [block.reshape(len(flat), a + 1, b) for block, (a, b) in zip(blocks, shapes, strict=True)]
    return [(block[:, :-1], block[:, -1:]) for block in shaped]


def _activations(x: np.ndarray, layers: Sequence[tuple]) -> list[np.ndarray]:
    found = [x]
    for depth, (weights, bias) in enumerate(layers, start=1):
        sums = found[-1] @ weights + bias
        found.append(sums if depth == len(layers) else np.maximum(sums, 0, out=sums))
    return found


def _backpropagate(x: np.ndarray, y: np.ndarray, layers: Sequence[tuple], gradients: Sequence[tuple]) -> None:
    """Fills in the gradients of half the sum of squared errors."""
    *inputs, output = _activations(x, layers)
    errors, ones = output - y, np.ones((1, len(y)), np.float32)
    for depth in reversed(range(len(layers))):
        of_weights, of_bias = gradients[depth]
        of_weights[:], of_bias[:] = inputs[depth].mT @ errors, ones @ errors
        if depth:
            errors = errors @ layers[depth][0].mT
            errors *= inputs[depth] > 0
