"""Factors of a correlation matrix in which some pairs may be unknown, and the scales they form."""

import numpy as np

from irt_core.models.patterns import Indices
from irt_core.models.priors import Vector

_STEPS, _RIDGE = 40, 0.02
_PROMAX_POWER = 3


def loadings(correlations: Vector, count: int) -> Vector:
    """(item, factor), by least squares on the pairs that are known."""
    known = ~np.isnan(correlations) & ~np.eye(len(correlations), dtype=bool)
    given, start = np.where(known, correlations, 0), np.nan_to_num(correlations)
    if count > 1 and np.isnan(correlations).any():
        start = completed(correlations, count - 1)
    values, vectors = np.linalg.eigh(start)
    found = vectors[:, -count:] * np.sqrt(values[-count:].clip(0))
    for _ in range(_STEPS):
        outer = (found[:, :, None] * found[:, None]).reshape(len(found), -1)
        normal = (known @ outer).reshape(-1, count, count) + _RIDGE * np.eye(count)
        found = (found + np.linalg.solve(normal, (given @ found)[..., None])[..., 0]) / 2
        found /= np.maximum(np.linalg.norm(found, axis=1, keepdims=True), 1)
    return found


def completed(correlations: Vector, count: int) -> Vector:
    """With the unknown pairs as that many factors would have them."""
    if not (unknown := np.isnan(correlations)).any():
        return correlations
    found = loadings(correlations, count)
    return np.where(unknown, found @ found.T, correlations)


def eigenvalues(correlations: Vector, count: int = 1) -> Vector:
    """The largest first, of the matrix as `completed`."""
    return np.linalg.eigvalsh(completed(correlations, count))[::-1]


def grouping(correlations: Vector, count: int) -> tuple[Indices, Vector]:
    """Each item's scale, and its loading there. Most of a scale's loadings are positive."""
    pattern = loadings(correlations, count)
    pattern = _promax(pattern) if count > 1 else pattern
    scale = abs(pattern).argmax(axis=1)
    own = pattern[np.arange(len(scale)), scale]
    return scale, own * np.where(np.bincount(scale, np.sign(own) + own / len(own)) < 0, -1, 1)[
        scale
    ]


def scale_correlations(correlations: Vector, scale: Indices, own: Vector) -> Vector:
    """Between the scales' abilities, free of measurement error. NaN where no pair is known."""
    known = ~np.isnan(correlations) & ~np.eye(len(scale), dtype=bool)
    members = (scale[:, None] == np.arange(scale.max() + 1)) * own[:, None]
    seen = members.T @ np.where(known, correlations, 0) @ members
    most = (members**2).T @ known @ members**2
    ratios = seen / np.where(most > 0, most, np.nan)
    sd = np.sqrt(ratios.diagonal().clip(1e-9))
    return ratios / np.outer(sd, sd)


def _promax(unrotated: Vector) -> Vector:
    """Varimax with Kaiser's normalisation, and then factors that may correlate."""
    length = np.linalg.norm(unrotated, axis=1, keepdims=True).clip(0.2)
    unit, rotation = unrotated / length, np.eye(unrotated.shape[1])
    for _ in range(100):
        turned = unit @ rotation
        left, _, right = np.linalg.svd(unit.T @ (turned**3 - turned * (turned**2).mean(axis=0)))
        rotation = left @ right
    turned = unit @ rotation
    oblique = np.linalg.lstsq(turned, np.sign(turned) * abs(turned) ** _PROMAX_POWER)[0]
    oblique *= np.sqrt(np.linalg.pinv(oblique.T @ oblique).diagonal().clip(0))
    return turned @ oblique * length
