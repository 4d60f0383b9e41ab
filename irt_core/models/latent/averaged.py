"""An item's curves over the general ability alone: averaged over the standings on its passage."""

from dataclasses import dataclass

import numpy as np

from irt_core.models.latent.testlets import SPECIFIC
from irt_core.models.priors import Vector
from irt_core.models.response.base import Items, Response, linear_predictor

_REACH, _MOST_NODES, _WIDEST = 4.5, 81, 1.25
_STEP = 1e-4


def passage_nodes(spacing: float) -> tuple[Vector, Vector]:
    """Evenly spaced standings on a passage, no further apart than this, and their weights."""
    spacing = float(np.clip(spacing, 2 * _REACH / (_MOST_NODES - 1), _WIDEST))
    half = np.ceil(2 * _REACH / spacing - 1e-9) / 2
    nodes = spacing * np.arange(-half, half + 0.5)
    weights = np.exp(-(nodes**2) / 2)
    return nodes, weights / weights.sum()


@dataclass(frozen=True)
class AveragedCurves:
    """Each is right for one item. Items of one passage are not independent given these curves."""

    response: Response

    def probabilities(self, items: Items, abilities: Vector) -> Vector:
        specific = np.nan_to_num(items[SPECIFIC.name])[..., None]
        steepest = np.quantile(abs(specific), 0.99) / self.response.link_scale
        logits = linear_predictor(items, abilities)
        total = np.zeros(())
        for node, weight in zip(*passage_nodes(2 / max(steepest, 1)), strict=True):
            total = total + weight * self.response.probabilities_at(items, logits + specific * node)
        return total

    def expected_score(self, items: Items, abilities: Vector) -> Vector:
        chances = self.probabilities(items, abilities)
        return np.arange(chances.shape[-2]) @ chances

    def information(self, items: Items, abilities: Vector) -> Vector:
        below, above = (self.probabilities(items, abilities + h) for h in (-_STEP, _STEP))
        return np.square((np.sqrt(above) - np.sqrt(below)) / _STEP).sum(axis=-2)
