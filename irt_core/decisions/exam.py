"""A fit as decisions see it: one ability, one population, and draws to score and to judge by."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from irt_core.data.responses import Responses
from irt_core.decisions.one_scale import on_one_scale
from irt_core.errors import InputError
from irt_core.models.catalogue import of_items
from irt_core.models.latent.density import Abilities
from irt_core.models.patterns import Indices
from irt_core.models.priors import Vector
from irt_core.posterior.calibration import UNKNOWN, Calibration, levels_among
from irt_core.posterior.fit import Draws, Fit, thinned
from irt_core.posterior.strata import Stratum, items_in_group, scoring_sample, strata

_JUDGING_DRAWS = 400
# Where persons have prior means of their own, so many stand for them all, averaged in bins.
_BINS, _PER_BIN = 40, 50
_REACH = 6


@dataclass(frozen=True, eq=False)
class DrawSet:
    """Some of a fit's draws, as one chain."""

    fit: Fit
    draws: Draws
    effects: Draws
    size: int

    def items(self, form: Indices | slice = slice(None), version: int = UNKNOWN) -> Draws:
        """(draw, item), as one DIF group meets them or on average."""
        items, layout = thinned(of_items(self.draws), self.size), self.fit.layout
        if version != UNKNOWN and layout.dif:
            shifts = {name: self.effects[name][0] for name in ("dif_log_a", "dif_b")}
            items = items_in_group(layout, items, shifts, version)
        return {name: values[:, form].astype(float) for name, values in items.items()}

    def density(self, points: Vector) -> Vector:
        """(draw, point): of ability, over all groups and persons of the weighted population."""
        return np.sum(
            [share * np.exp(x.log_density(points)).mean(axis=1) for share, x in self._mixture], 0
        )

    @cached_property
    def _mixture(self) -> list[tuple[float, Abilities]]:
        weights = self.fit.responses.person_weights
        found = list(strata(self.fit.layout, self.draws, self.effects, self.size))
        total = sum(weights[x.rows].sum() for x in found)
        return [(weights[x.rows].sum() / total, _binned(x, weights)) for x in found]


@dataclass(frozen=True, eq=False)
class Exam:
    fit: Fit  # with one dimension
    own: Indices  # the items that measure it, and nothing else

    @classmethod
    def of(cls, fit: Fit, dimension: str) -> "Exam":
        if fit.model.latent.multidimensional:
            return cls(*on_one_scale(fit, dimension))
        if dimension:
            raise InputError(f"This fit has one dimension, so there is none named {dimension!r}.")
        return cls(fit, np.arange(fit.responses.n_items))

    @cached_property
    def scoring(self) -> DrawSet:
        """Those that any score of this fit rests on."""
        return DrawSet(self.fit, *scoring_sample(self.fit))

    @cached_property
    def judging(self) -> DrawSet:
        """First the point estimates, which other software plugs in, and then the posterior."""
        fit = self.fit
        draws = thinned(fit.draws, _JUDGING_DRAWS)
        effects = thinned(fit.effects, _JUDGING_DRAWS) if fit.effects else {}
        estimates, known_effects = fit.scoring_draws
        first = fit.model.response.central(thinned(estimates, 5 * _JUDGING_DRAWS))
        some = thinned(known_effects, _JUDGING_DRAWS) if effects else {}
        first_effects = {name: np.median(values, axis=0) for name, values in some.items()}
        joined, joined_effects = (
            {x: np.concatenate([one[x][None], many[x]])[None] for x in many}
            for one, many in ((first, draws), (first_effects, effects))
        )
        return DrawSet(fit, joined, joined_effects, 1 + len(draws["a"]))

    @cached_property
    def everybody(self) -> Stratum:
        return Calibration(self.fit).stratum()[0]

    @cached_property
    def limits(self) -> tuple[float, float]:
        """Between which all abilities lie."""
        return self.everybody.prior(self.everybody.rows).limits(_REACH)

    @cached_property
    def used(self) -> Indices:
        """Its items that anybody answered, or that a bank knows."""
        known = np.flatnonzero(self.fit.responses.answered.any(axis=0))
        return np.intersect1d(self.own, np.r_[known, self.fit.layout.known[0]])

    def versions(self, answers: Responses) -> Indices:
        """Which version of the items each person meets."""
        return levels_among(Calibration(self.fit).factors[1], answers)

    def top(self, form: Indices) -> int:
        """The highest raw score."""
        return int((self.fit.responses.n_categories[form] - 1).sum())


def systematic_sample(weights: np.ndarray, size: int) -> Indices:
    """Positions at even steps of the cumulative weight."""
    cumulative = np.cumsum(weights)
    return np.searchsorted(cumulative, (np.arange(size) + 0.5) / size * cumulative[-1])


def _binned(stratum: Stratum, weights: Vector) -> Abilities:
    """(draw, component): priors whose even mixture is that of the stratum's persons."""
    rows = stratum.rows
    if not stratum.design.shape[1]:
        return stratum.prior(rows[:1])
    rows = rows[np.argsort(stratum.design[rows] @ stratum.coefficients.mean(axis=0))]
    prior = stratum.prior(rows[systematic_sample(weights[rows], _BINS * _PER_BIN)])
    return replace(prior, mean=np.sort(prior.mean, axis=1).reshape(-1, _BINS, _PER_BIN).mean(2))
