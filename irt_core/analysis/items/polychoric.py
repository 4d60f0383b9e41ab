"""Polychoric correlations, for all pairs of items at once."""

import numpy as np
from scipy.special import ndtri

from irt_core.models.patterns import Scores
from irt_core.models.priors import Vector

FEWEST_IN_COMMON = 20
_NODES, _NODE_WEIGHTS = np.polynomial.legendre.leggauss(4)
_LARGEST = np.arcsin(0.98)
_MOST_STEPS, _TOLERANCE, _LONGEST_STEP = 25, 3e-4, 0.4


def polychoric(scores: Scores, weights: Vector) -> Vector:
    """(item, item), by Olsson's two steps. NaN where too few persons answered both, or alike.

    A pair's thresholds are those of the persons who answered both items, so a booklet for abler
    persons does not pass for a relation. `weights` sum to the effective number of persons.
    """
    n_items, size = scores.shape[1], max(int(scores.max()) + 1, 2)
    chosen = (scores[..., None] == np.arange(size)).reshape(len(scores), -1).astype(np.float32)
    chosen *= np.sqrt(weights, dtype=np.float32)[:, None]
    i, j = np.triu_indices(n_items, 1)
    tables = (chosen.T @ chosen).reshape(n_items, size, n_items, size)[i, :, j].astype(float)
    rows, columns = tables.sum(axis=2) > 0, tables.sum(axis=1) > 0
    used = np.minimum(rows.sum(axis=1), columns.sum(axis=1))
    known = (tables.sum(axis=(1, 2)) >= FEWEST_IN_COMMON) & (used > 1)
    # One empty cell of four would make the correlation ±1, however few persons were expected there.
    two_by_two = (rows.sum(axis=1) * columns.sum(axis=1) == 4)[:, None, None]
    tables += 0.5 * (two_by_two & rows[..., None] & columns[:, None] & (tables == 0))
    matrix = np.eye(n_items)
    matrix[i, j] = np.nan
    matrix[i[known], j[known]] = _from_tables(tables[known])
    matrix[j, i] = matrix[i, j]
    return matrix


def _from_tables(tables: Vector) -> Vector:
    """By Fisher scoring on the angle whose sine is the correlation."""
    shares = tables / tables.sum(axis=(1, 2), keepdims=True)
    rows, columns = shares.sum(axis=2, keepdims=True), shares.sum(axis=1, keepdims=True)
    h = ndtri(rows.cumsum(axis=1)[:, :-1].clip(1e-12, 1 - 1e-12))
    k = ndtri(columns.cumsum(axis=2)[..., :-1].clip(1e-12, 1 - 1e-12))
    products, squares = (x.astype(np.float32) for x in (h * k, (h**2 + k**2) / 2))
    angles, moving = np.zeros(len(tables)), np.arange(len(tables))
    chances = rows * columns  # of the cells, at the present angles
    for _ in range(_MOST_STEPS):
        at, parts = angles[moving], (products[moving], squares[moving])
        slopes, now = _in_cells(_density(at, *parts)), chances[moving].clip(1e-9)
        score = (shares[moving] * slopes / now).sum(axis=(1, 2))
        # Each is too small at times: the expected where a cell is nearly impossible yet not empty.
        information = np.maximum(
            (slopes**2 / now).sum(axis=(1, 2)),
            (shares[moving] * (slopes / now) ** 2).sum(axis=(1, 2)),
        )
        step = (score / information.clip(1e-12)).clip(-_LONGEST_STEP, _LONGEST_STEP)
        step = (at + step).clip(-_LARGEST, _LARGEST) - at
        angles[moving] += step
        if not (far := abs(step) > _TOLERANCE).any():
            break
        moving, at, step, parts = moving[far], at[far], step[far], (parts[0][far], parts[1][far])
        gained = sum(
            weight * _density(at + step * (node + 1) / 2, *parts)
            for node, weight in zip(_NODES, _NODE_WEIGHTS, strict=True)
        )
        chances[moving] += _in_cells(gained * step[:, None, None] / 2)
    return np.sin(angles)


def _density(angles: Vector, products: Vector, squares: Vector) -> Vector:
    """How fast the normal probability below two thresholds grows with the angle (Sheppard)."""
    sine = np.sin(angles, dtype=np.float32)[:, None, None]
    return np.exp(np.maximum((products * sine - squares) / (1 - sine**2), -60)) / (2 * np.pi)


def _in_cells(below: Vector) -> Vector:
    """From values at the inner corners of a table to its cells."""
    return np.diff(np.diff(np.pad(below, ((0, 0), (1, 1), (1, 1))), axis=1), axis=2)
