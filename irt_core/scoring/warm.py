"""Warm's weighted likelihood estimate (WLE): a score that no population pulls toward its mean."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from irt_core.analysis.items.slopes import ability_unit
from irt_core.data.responses import MISSING, Responses
from irt_core.errors import InputError
from irt_core.models.catalogue import of_items
from irt_core.models.patterns import Indices, Scores, distinct_rows
from irt_core.models.priors import Vector
from irt_core.models.response import ResponseModel
from irt_core.posterior.calibration import UNKNOWN, Calibration, levels_among
from irt_core.posterior.fit import Draws, Fit, thinned
from irt_core.posterior.grid import chunks
from irt_core.posterior.quadrature import answer_matrix
from irt_core.posterior.strata import items_in_group

_STEP = 1e-3
# Scores are sought so many SDs of ability to each side, on points that are closest in the middle.
_REACH, _POINTS, _STRETCH = 12, 240, 2.2
_DRAWS = 2000


@dataclass(frozen=True, eq=False)
class Warm:
    """What each answer adds to Warm's equation, (log likelihood)' + J / 2I = 0, at each point."""

    points: Vector
    slopes: Vector  # (item, category, point)
    information: Vector  # I, as (item, point)
    skew: Vector  # J, the sum over categories of P' P'' / P

    @classmethod
    def of(cls, response: ResponseModel, items: Draws, centre: float, unit: float) -> Self:
        spread = np.sinh(np.linspace(-_STRETCH, _STRETCH, _POINTS)) / np.sinh(_STRETCH)
        points = centre + _REACH * unit * spread
        items = {name: values.astype(float) for name, values in items.items()}
        below, at, above = (
            response.log_probabilities(items, points + h) for h in (-_STEP, 0, _STEP)
        )
        slopes, bends = (above - below) / (2 * _STEP), (above - 2 * at + below) / _STEP**2
        rises = np.exp(at) * slopes
        return cls(points, slopes, (rises * slopes).sum(1), (rises * (bends + slopes**2)).sum(1))

    def scores(self, scores: Scores) -> Vector:
        """(person, 2): the score and its standard error. Everybody must have answered something."""
        first, which, _ = distinct_rows(scores)
        parts = chunks(len(first), len(self.points))
        return np.vstack([self._solve(scores[first[part]]) for part in parts])[which]

    def _solve(self, scores: Scores) -> Vector:
        """Of several roots, as with guessing, the one with the highest weighted likelihood."""
        answered, gaps = (scores != MISSING).astype(float), np.diff(self.points)
        information = answered @ self.information + 1e-12
        chosen = answer_matrix(scores, self.slopes.shape[1])
        slope = chosen @ self.slopes.reshape(-1, len(self.points))
        slope += answered @ self.skew / (2 * information)
        height = np.cumsum((slope[:, 1:] + slope[:, :-1]) * gaps, axis=1)
        crosses = (slope[:, :-1] > 0) & (slope[:, 1:] <= 0)
        rows, left = np.arange(len(scores)), np.where(crosses, height, -np.inf).argmax(axis=1)
        # Flat items can leave the root out of reach, and the score then stops at that end.
        rooted, rising = crosses.any(axis=1), height[:, -1] > 0
        left = np.where(rooted, left, rising * (len(gaps) - 1))
        before, after = slope[rows, left], slope[rows, left + 1]
        share = np.divide(before, before - after, out=rising.astype(float), where=rooted)
        there = information[rows, left] ** (1 - share) * information[rows, left + 1] ** share
        return np.column_stack([self.points[left] + share * gaps[left], there**-0.5])


def estimated_items(fit: Fit, version: int = UNKNOWN) -> Draws:
    """The point estimates, of the items as one DIF group meets them or on average."""
    draws, effects = fit.scoring_draws
    items = thinned(of_items(draws), _DRAWS)
    if version != UNKNOWN and fit.layout.dif:
        shifts = {name: effects[name] for name in ("dif_log_a", "dif_b")}
        items = items_in_group(fit.layout, items, thinned(shifts, _DRAWS), version)
    return fit.model.response.central(items)


def warm_refusal(fit: Fit) -> str:
    """Why this fit has no such score, or "" if it has."""
    if fit.model.latent.multidimensional:
        return "Warm's score is of one ability, and this fit has several dimensions."
    if fit.model.testlets:
        return "Warm's score takes the answers as independent, which those in a passage are not."
    return ""


def warm_equation(fit: Fit, version: int, form: Indices | slice = slice(None)) -> Warm:
    if why := warm_refusal(fit):
        raise InputError(why)
    items = {name: values[form] for name, values in estimated_items(fit, version).items()}
    centre = float(fit.effects["group_mean"].mean()) if fit.effects else 0.0
    return Warm.of(fit.model.response, items, centre, ability_unit(fit))


def warm_scores(fit: Fit, answers: Responses) -> pd.DataFrame:
    """wle and wle_se, which take the items as known. NaN for a person who answered nothing."""
    versions = levels_among(Calibration(fit).factors[1], answers)
    found, took_part = np.full((answers.n_persons, 2), np.nan), answers.answered.any(axis=1)
    for version in np.unique(versions[took_part]):
        rows = (versions == version) & took_part
        found[rows] = warm_equation(fit, version).scores(answers.scores[rows])
    return pd.DataFrame(found, columns=["wle", "wle_se"])


def own_warm_scores(fit: Fit) -> pd.DataFrame:
    return warm_scores(fit, fit.responses)
