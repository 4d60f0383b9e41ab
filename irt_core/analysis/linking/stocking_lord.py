"""Linking constants and equivalent raw scores, from test characteristic curves (TCCs).

Abilities are in SDs from the mean of each calibration's own persons, and every draw has its TCC.
"""

import numpy as np

from irt_core.models.priors import Vector

POINTS = np.linspace(-8, 8, 65)  # at which TCCs are given
_NODES = np.linspace(-4, 4, 41)
_ROOT_WEIGHTS = np.exp(-(_NODES**2) / 4)
_FINE = np.linspace(-7.5, 7.5, 121)
_MOST_STEPS, _LONGEST_STEP, _TOLERANCE = 40, 0.5, 1e-6


def stocking_lord(first: Vector, second: Vector) -> tuple[Vector, Vector]:
    """Each draw's slope and intercept, from the anchors' (draw, point) TCCs.

    They minimise the TCCs' mean squared difference over the first normal population plus that over
    the second. So the link from the second to the first is the exact inverse.
    """
    own, other = (_read(curve, _NODES[None])[0] for curve in (first, second))
    found = np.zeros((len(first), 2))  # log slope, intercept
    moving = np.arange(len(first))
    for _ in range(_MOST_STEPS):  # Gauss and Newton's
        slope, intercept = np.exp(found[moving, :1]), found[moving, 1:]
        back = (_NODES - intercept) / slope
        there, rise = _read(second[moving], slope * _NODES + intercept)
        here, fall = _read(first[moving], back)
        weights = np.tile(_ROOT_WEIGHTS, 2)
        gaps = np.hstack([there - own[moving], here - other[moving]]) * weights
        by_slope, by_intercept = [rise * slope * _NODES, -fall * back], [rise, -fall / slope]
        jacobian = np.stack([np.hstack(by_slope), np.hstack(by_intercept)], axis=1) * weights
        curvature = jacobian @ jacobian.mT + 1e-9 * np.eye(2)
        step = np.linalg.solve(curvature, jacobian @ gaps[..., None])[..., 0]
        length = abs(step).max(axis=1)
        found[moving] -= step / np.maximum(length / _LONGEST_STEP, 1)[:, None]
        if not len(moving := moving[length > _TOLERANCE]):
            break
    return np.exp(found[:, 0]), found[:, 1]


def equivalent_scores(
    first: Vector, second: Vector, slope: Vector, intercept: Vector, tops: tuple[int, int]
) -> Vector:
    """(draw, raw score): true-score equating, from two whole forms' TCCs and highest scores.

    A score that no ability gives, such as one below the guessing level, lies on a straight line to
    the two forms' lowest scores, or highest.
    """
    own = np.maximum.accumulate(_read(first, _FINE[None])[0], axis=1)
    other = np.maximum.accumulate(_read(second, slope[:, None] * _FINE + intercept[:, None])[0], 1)
    scores = np.arange(tops[0] + 1)
    pairs = zip(own.clip(1e-9, tops[0] - 1e-9), other.clip(0, tops[1]), strict=True)
    return np.array(
        [np.interp(scores, np.r_[0, x, tops[0]], np.r_[0, y, tops[1]]) for x, y in pairs]
    )


def _read(curves: Vector, z: Vector) -> tuple[Vector, Vector]:
    """Values and slopes at (draw, point) abilities, by a cubic through the nearest POINTS."""
    spacing = POINTS[1] - POINTS[0]
    place = (z - POINTS[0]) / spacing
    inside = place.clip(1, len(POINTS) - 2)
    left = inside.astype(int).clip(max=len(POINTS) - 3)
    t, cells = inside - left, left + len(POINTS) * np.arange(len(curves))[:, None]
    before, at, after, last = (curves.take(cells + n) for n in range(-1, 3))
    second, third = (before + after) / 2 - at, (last - before) / 6 + (at - after) / 2
    first = after - at - second - third
    slopes = (first + t * (2 * second + 3 * t * third)) / spacing * (place == inside)
    return at + t * (first + t * (second + t * third)), slopes
