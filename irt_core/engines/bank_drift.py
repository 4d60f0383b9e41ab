"""Before a fit with a bank: which of its anchors these answers no longer bear out.

The items are calibrated roughly and without pooling, and compared with the bank as in a link. It
draws on no chance but its own fixed seed, so every fit of the same data and bank frees the same.
"""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import logit

from irt_core.errors import InputError
from irt_core.models.bank import Bank
from irt_core.models.latent.density import Abilities
from irt_core.models.layout import Layout
from irt_core.models.patterns import Indices, Scores
from irt_core.models.priors import Vector
from irt_core.posterior import drift
from irt_core.posterior.drift import Curves
from irt_core.posterior.item_likelihood import ItemLikelihood, ItemValues, Takers, free_values
from irt_core.posterior.quadrature import normalised

_ENOUGH_TAKERS, _FEWEST_TAKERS = 3_000, 10
_DRAWS, _STEPS, _MOMENT_STEPS, _MOST_ROUNDS = 1000, 6, 15, 3
_WIDE, _NEAR = np.linspace(-10, 10, 61), np.linspace(-5, 5, 41)
_NARROWEST = 0.8  # a group's SD, in spacings of the grid


def screened(layout: Layout) -> tuple[Layout, pd.DataFrame | None]:
    """The layout with its drifted anchors set free, and `drift.anchor_table` with `used`.

    There is no table without a bank, or with too few anchors to tell one from another.
    """
    if not (bank := layout.model.bank) or (table := _anchor_table(layout, bank)) is None:
        return layout, None
    drifted = table["status"] == drift.DRIFTED
    if drift.agreed(drifted) and drifted.any() and not bank.keep_drifted:
        with suppress(InputError):  # they are all that joins some group to the bank
            layout = Layout.of(layout.responses, layout.model, tuple(table["item"][drifted]))
    table.insert(2, "used", ~table["item"].isin(layout.drifted))
    return layout, table


@dataclass(frozen=True)
class _Sample:
    """Persons whose abilities are normal, around their group's mean and any predictors."""

    scores: Scores
    weights: Vector
    groups: Indices
    design: Vector

    @classmethod
    def of(cls, layout: Layout, rng: np.random.Generator) -> "_Sample":
        responses, design = layout.responses, layout.design
        weights = responses.person_weights if layout.weights is None else layout.weights
        takers = responses.answered[:, layout.known[0]].sum(axis=0)
        share = _ENOUGH_TAKERS / np.median(takers[takers > 0])
        rows = responses.answered.any(axis=1) & (weights > 0) & (rng.random(len(weights)) < share)
        levels, groups = np.unique(design.groups.index[rows], return_inverse=True)
        predictors = (x.values[rows] for x in design.predictors.values())
        columns = np.column_stack([np.eye(len(levels))[groups], *predictors])
        return cls(responses.scores[rows], weights[rows], groups, columns)

    def moments(
        self, log_likelihood: Vector, points: Vector, prior: Abilities, steps: int
    ) -> Abilities:
        """Each person's prior, after some steps of EM."""
        root = np.sqrt(self.weights)
        solver = np.linalg.pinv(self.design * root[:, None]) * root
        for _ in range(steps):
            mass = normalised(log_likelihood + prior.log_density(points))
            own, squares = mass @ points, mass @ points**2
            mean = self.design @ (solver @ own)
            spread = self.weights * (squares - 2 * own * mean + mean**2)
            variance = np.bincount(self.groups, spread) / np.bincount(self.groups, self.weights)
            sd = np.maximum(np.sqrt(variance.clip(0)), _NARROWEST * (points[1] - points[0]))
            prior = Abilities(mean, sd[self.groups])
        return prior


def _anchor_table(layout: Layout, bank: Bank) -> pd.DataFrame | None:
    rng, responses = np.random.default_rng(0), layout.responses
    sample = _Sample.of(layout, rng)
    known, values, errors = replace(
        layout, model=replace(layout.model, bank=replace(bank, fixed=False))
    ).known
    tested = (sample.scores[:, known] >= 0).sum(axis=0) >= _FEWEST_TAKERS
    if tested.sum() < drift.FEWEST_ANCHORS:
        return None
    # A bank gives no covariances, without which the extras' errors would overstate a curve's.
    noise = np.zeros((1 + _DRAWS, *values.shape))
    noise[1:, :, :2] = rng.standard_normal((_DRAWS, len(known), 2)) * errors[:, :2]
    noise[..., 0] *= not layout.model.response.common_slope
    drawn, response = values + noise.clip(-10, 10), layout.model.response
    items = response.parameters(
        np.exp(drawn[..., 0]), drawn[..., 1], response.constrain(drawn[..., 2:])
    )
    names, trusted = [responses.items[k] for k in known[tested]], np.ones(len(known), bool)
    # Anchors place each group, so where there are several, drifted ones misplace them at first.
    for _ in range(_MOST_ROUNDS if sample.design.shape[1] > 1 else 1):
        now = _calibrated(layout, sample, {x: y[0] for x, y in items.items()}, trusted)
        before = Curves(response, items, now.top, now.mean, now.sd)
        now, before = (x.of_items(np.flatnonzero(tested)) for x in (now, before))
        table = drift.anchor_table(names, now, before, same_takers=True)
        stable = (table["status"] == drift.STABLE).to_numpy()
        if (stable == trusted[tested]).all() or not drift.agreed(~stable):
            break
        trusted[tested] = stable
    return table


def _calibrated(
    layout: Layout, sample: _Sample, bank: dict[str, Vector], trusted: np.ndarray
) -> Curves:
    """The anchors by these answers, near the scale of the trusted ones."""
    response, known = layout.model.response, layout.known[0]
    middle, unit = np.median(bank["b"]), response.link_scale / np.median(bank["a"])
    rough = ItemValues(response, float(middle), float(unit))
    points, held = middle + unit * _WIDE, rough.of(bank)[trusted]
    by_anchors = ItemLikelihood(rough, points, held, np.zeros(held.shape, bool))
    prior = Abilities(np.array([middle]), np.array([1.5 * unit]))
    prior = sample.moments(
        by_anchors.log_likelihood(held, sample.scores[:, known[trusted]]),
        points,
        prior,
        _MOMENT_STEPS,
    )

    mean = np.average(prior.mean, weights=sample.weights)
    sd = np.average((prior.mean - mean) ** 2 + prior.sd**2, weights=sample.weights) ** 0.5
    coordinates = ItemValues(response, float(mean), float(sd))
    points, values = mean + sd * _NEAR, _start(layout, sample, coordinates.of(bank))
    likelihood = ItemLikelihood(coordinates, points, values, free_values(response, values))
    for _ in range(_STEPS):
        takers = Takers(sample.scores, sample.weights, prior.log_density(points))
        values, covariance = likelihood.step(values, [takers])
        prior = sample.moments(likelihood.log_likelihood(values, sample.scores), points, prior, 1)
    roots = np.linalg.cholesky(covariance[known] + 1e-12 * np.eye(values.shape[1]))
    noise = np.random.default_rng(1).standard_normal((len(known), values.shape[1], 1 + _DRAWS))
    noise[..., 0] = 0
    items = coordinates.items(values[known] + np.moveaxis(roots @ noise, -1, 0))
    return Curves(response, items, layout.responses.n_categories[known] - 1, float(mean), float(sd))


def _start(layout: Layout, sample: _Sample, anchors: Vector) -> Vector:
    """(item, value): the bank's, and for a new item a typical loading and its share of points."""
    response, sizes = layout.model.response, layout.responses.n_categories
    points, takers = sample.scores.clip(0).sum(axis=0), (sample.scores >= 0).sum(axis=0)
    values = np.empty((len(sizes), anchors.shape[1]))
    values[:, 0] = np.median(anchors[:, 0])
    values[:, 1] = logit((points + 0.5) / (takers * (sizes - 1) + 1))
    modes = response.by_kind(lambda extra, _: extra.prior.free_mode, values[:, 2:])
    values[:, 2:] = anchors[0, 2:] if response.shares_extras else modes
    values[layout.known[0]] = anchors
    for extra, slots in response.kind_slots():
        if extra.is_probability:  # from 0 or 1 it would take many steps to move
            own = values[:, 2:][:, slots]
            own[:] = own.clip(extra.prior.free_mode - 1, extra.prior.free_mode + 1)
    values[:, 2:][~response.extra_slots(sizes)] = np.nan
    return values
