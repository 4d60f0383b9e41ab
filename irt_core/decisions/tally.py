"""A rule as points for each answer and a total to reach, whose chances can then be summed.

That is what a raw score is, and what Warm's score comes to at any one mark. The chance of being
above the mark all but does, as it follows the likelihood's slope there, a sum over the answers.
"""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from irt_core.data.responses import MISSING
from irt_core.decisions.marking import Marker
from irt_core.decisions.standard import WLE
from irt_core.decisions.takers import COMMON, Takers
from irt_core.models.patterns import Indices, Scores
from irt_core.models.priors import Vector
from irt_core.models.response.base import draw_scores
from irt_core.posterior.fit import Draws
from irt_core.posterior.grid import chunks
from irt_core.posterior.quadrature import indicators
from irt_core.scoring.totals import item_chances

# Whole points: in a form, fewer where passages make each dearer, and for one step of an item.
_POINTS, _WITH_PASSAGES, _FINEST, _COARSEST = 400, 130, 60, 8
_TRIALS, _FEWEST_TRIALS = 600, 60
_FEW_PATTERNS = 256


@dataclass(frozen=True, eq=False)
class Tally:
    """One cut's rule, for each kind of taker."""

    points: dict[int, Indices]  # by version of the items, (item, category), from 0
    needed: Vector  # (kind,), half way between a total that fails and one that passes
    # By kind, where the patterns of answers are so few that each matters: those that pass.
    patterns: dict[int, Scores] = field(default_factory=dict)


def raw_tally(marker: Marker, takers: Takers, raw_score: int) -> Tally:
    sizes = marker.exam.fit.responses.n_categories
    points = np.minimum(np.arange(sizes.max()), sizes[marker.form, None] - 1)
    needed = np.full(len(takers.shares), raw_score - 0.5)
    return Tally(dict.fromkeys(map(int, takers.versions), points), needed)


def matched_tally(marker: Marker, takers: Takers, rule: str, cut: float) -> Tally:
    """The total to reach is read off simulated answers near the cut, marked by the rule itself."""
    fit, form, rng = marker.exam.fit, marker.form, np.random.default_rng(0)
    sizes, points, needed = fit.responses.n_categories[form], {}, np.zeros(len(takers.shares))
    for version in map(int, np.unique(takers.versions)):
        kinds = np.flatnonzero(takers.versions == version)
        estimates = {x: y[:1] for x, y in marker.exam.judging.items(version=version).items()}
        information = fit.model.response.information(estimates, np.array([cut]))[0, form, 0]
        errors = (takers.answered[kinds] @ information + 0.5) ** -0.5
        error = np.average(errors, weights=takers.shares[kinds])
        if fit.model.testlets:
            near = cut + error * rng.uniform(-2, 2, max(_TRIALS, 2 * sizes.sum()))
            slopes = _regressed(marker, rule, version, _simulated(marker, estimates, near, rng))
        elif rule == WLE:
            slopes = _slopes(marker, estimates, cut, 0.01)
        else:
            slopes = _slopes(marker, marker.exam.scoring.items(version=version), cut, 0.8 * error)
        in_all = _WITH_PASSAGES if fit.model.testlets else _POINTS
        per_step = in_all / (takers.answered[kinds] @ (sizes - 1)).max()
        points[version] = _whole_points(slopes, sizes, per_step)

        counts = np.maximum(_TRIALS * takers.shares[kinds], _FEWEST_TRIALS).astype(int)
        of_kind, answered = np.repeat(kinds, counts), np.repeat(takers.answered[kinds], counts, 0)
        near = cut + np.repeat(errors, counts) * rng.uniform(-2, 2, len(of_kind))
        scores = _simulated(marker, estimates, near, rng)
        totals = (points[version][np.arange(len(form)), scores] * answered).sum(axis=1)
        scores[~answered] = MISSING
        passes = marker.deciding_scores(rule, scores, np.full(len(scores), version)) >= cut
        for kind in kinds:
            needed[kind] = _boundary(totals[of_kind == kind], passes[of_kind == kind])
    few = takers.answered @ np.log(sizes) < np.log(_FEW_PATTERNS + 1)
    listed = map(int, np.flatnonzero(few & (takers.shares >= COMMON)))
    return Tally(points, needed, {x: _that_pass(marker, takers, x, rule, cut) for x in listed})


def _that_pass(marker: Marker, takers: Takers, kind: int, rule: str, cut: float) -> Scores:
    sizes, answered = marker.exam.fit.responses.n_categories[marker.form], takers.answered[kind]
    every = np.indices(tuple(sizes[answered])).reshape(answered.sum(), -1).T
    scores = np.full((len(every), len(sizes)), MISSING, np.int8)
    scores[:, answered] = every
    versions = np.full(len(scores), takers.versions[kind])
    return scores[marker.deciding_scores(rule, scores, versions) >= cut]


def _simulated(
    marker: Marker, estimates: Draws, abilities: Vector, rng: np.random.Generator
) -> Scores:
    scores = np.empty((len(abilities), len(marker.form)), np.int8)
    for rows in chunks(len(abilities), len(marker.form)):
        for part in item_chances(marker.exam.fit, estimates, marker.form, abilities[rows]):
            size = part.table.shape[-1]
            nodes = rng.choice(len(part.weights), size, p=part.weights / part.weights.sum())
            chances = part.table[:, :, nodes, np.arange(size)]
            scores[rows, part.places] = draw_scores(chances, rng.random((len(chances), size))).T
    return scores


def _slopes(marker: Marker, items: Draws, cut: float, step: float) -> Vector:
    """(item, category): how much likelier an answer is a step above the cut than a step below."""
    own = {name: values[:, marker.form] for name, values in items.items()}
    logs = marker.exam.fit.model.response.log_probabilities(own, cut + step * np.array([-1, 1]))
    return np.diff(logs.clip(-30))[..., 0].mean(axis=0)


def _regressed(marker: Marker, rule: str, version: int, scores: Scores) -> Vector:
    """(item, category): what an answer adds to the score, where passages leave no formula."""
    width = marker.exam.fit.responses.n_categories.max()
    found = marker.deciding_scores(rule, scores, np.full(len(scores), version))
    chosen = indicators(scores, width)
    chosen -= chosen.mean(axis=0)
    ridge = chosen.T @ chosen + 0.01 * np.eye(chosen.shape[1])
    return np.linalg.solve(ridge, chosen.T @ found).astype(float).reshape(-1, width)


def _whole_points(slopes: Vector, sizes: Indices, per_step: float) -> Indices:
    """The usual step gets a whole number, so that items which weigh the same still do."""
    exists = np.arange(slopes.shape[1]) < sizes[:, None]
    slopes = np.where(exists, slopes, slopes[:, :1])
    slopes = slopes - slopes.min(axis=1, keepdims=True)
    steps = abs(np.diff(slopes))[exists[:, 1:]]
    unit = max(steps.mean(), 1e-12) / np.clip(per_step, _COARSEST, _FINEST)
    usual = np.median(steps)
    points = np.rint(slopes / (usual / round(usual / unit) if usual > unit else unit)).astype(int)
    return points // max(np.gcd.reduce(points, axis=None), 1)


def _boundary(totals: Indices, passes: NDArray[np.bool_]) -> float:
    """The one that passes most nearly as many."""
    values, counts = np.unique(totals, return_counts=True)
    between = np.r_[values[0] - 0.5, (values[1:] + values[:-1]) / 2, values[-1] + 0.5]
    return float(between[abs(np.r_[0, counts.cumsum()] - (~passes).sum()).argmin()])
