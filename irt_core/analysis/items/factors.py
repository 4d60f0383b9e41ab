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
    return np.linalg.eigvalsh(completed(correlations, count)).astype(float)[::-1]


def grouping(correlations: Vector, count: int, near: float) -> tuple[Indices, Vector]:
    """Each item's scale, and its loading there. Most of a scale's loadings are positive.

    An item that suits another scale within `near` as well goes there, if that evens their lengths.
    """
    pattern, items = loadings(correlations, count), np.arange(len(correlations))
    scale = np.zeros(len(items), np.intp)
    if count > 1:
        from scipy.optimize import linear_sum_assignment

        pattern = _promax(pattern)
        scale = abs(pattern).argmax(axis=1)
        # A loading leaves out what scales share, and a correlation counts it in. Each errs alone.
        seen, most, _ = _with_scales(correlations, scale, pattern[items, scale], count)
        suits = (abs(pattern) + abs(seen) / most.clip(0.1)) / 2
        places = suits[..., None] - near * (items >= len(items) / count)
        scale = linear_sum_assignment(places.reshape(len(items), -1), True)[1] // len(items)
    own = pattern[items, scale]
    falls = np.bincount(scale, np.sign(own) + own / len(own)) < 0
    return scale, np.where(falls[scale], -own, own)


def scale_correlations(correlations: Vector, scale: Indices, own: Vector) -> Vector:
    """Of each pair of scales, free of measurement error. NaN if no pair of their items is known."""
    seen, most, members = _with_scales(correlations, scale, own, scale.max() + 1)
    most = (members**2).T @ most
    ratios = members.T @ seen / np.where(most > 0, most, np.nan)
    sd = np.sqrt(ratios.diagonal().clip(1e-9))
    return (ratios / np.outer(sd, sd))[np.triu_indices(len(sd), 1)]


def _with_scales(
    correlations: Vector, scale: Indices, own: Vector, count: int
) -> tuple[Vector, Vector, Vector]:
    """(item, scale): two sums whose ratio is its correlation with that ability; and its loading."""
    known = ~np.isnan(correlations) & ~np.eye(len(scale), dtype=bool)
    members = (scale[:, None] == np.arange(count)) * own[:, None]
    return np.where(known, correlations, 0) @ members, known @ members**2, members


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
