"""Persons in the same group who met the same version of the items, under some of a fit's draws."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from irt_core.models.catalogue import of_items
from irt_core.models.latent.density import NORMAL, Abilities, Density
from irt_core.models.latent.testlets import SPECIFIC
from irt_core.models.layout import Layout
from irt_core.models.patterns import Indices
from irt_core.models.priors import Vector
from irt_core.models.response import ResponseModel
from irt_core.posterior.fit import Draws, Fit, thinned
from irt_core.posterior.grid import Grid, chunks, narrowest_sd

# The scale's uncertainty falls with the square root of the number of persons. Draws times that
# number is held here, which keeps the Monte Carlo error of a score and its SD under 0.01.
_DRAWS_TIMES_PERSONS = 15_000
# An item's own uncertainty is a small part of a score's, unless it has far fewer takers than this.
_MANY_TAKERS = 400
_MOST_DRAWS, _CENTRE_DRAWS = 500, 1000


@dataclass(frozen=True)
class Stratum:
    rows: Indices  # its persons who answered something
    items: Draws  # (draw, item)
    group_mean: Vector  # (draw,)
    sd: Vector  # (draw,), around a person's own prior mean
    design: sparse.csr_array
    coefficients: Vector
    density: Density = NORMAL  # (draw,)

    def prior(self, rows: Indices) -> Abilities:
        """As (draw, person). Without predictors, one person stands for them all."""
        offsets = (self.design[rows] @ self.coefficients.T).T if self.design.shape[1] else 0
        group = Abilities(self.group_mean, self.sd, self.density)[:, None]
        return replace(group, mean=group.mean + offsets)

    def fine_grid(self, response: ResponseModel, answered: NDArray[np.bool_]) -> Grid:
        """Fine enough to read quantiles off, not only to integrate. `answered` is everybody's."""
        means = (self.prior(self.rows[part]).mean for part in chunks(len(self.rows), len(self.sd)))
        ends = np.array([(x.min(), x.max()) for x in means]).reshape(-1, 1)
        extent = Abilities(ends, np.quantile(self.sd, [0.1, 0.9]), self.density)
        some = {name: values[:10] for name, values in self.items.items()}
        narrowest = np.median(narrowest_sd(response, some, answered[self.rows], extent))
        return Grid.spaced(min(0.6 * narrowest, 0.25), 6.5, extent=extent)


def strata(layout: Layout, draws: Draws, effects: Draws, n_draws: int) -> Iterator[Stratum]:
    """From (chain, draw, ...) arrays."""
    items, design = thinned(of_items(draws), n_draws), layout.design
    size = len(items["a"])
    plain = {"group_mean": np.zeros((size, 1)), "residual_sd": np.ones((size, 1))}
    effects = {"coefficients": np.zeros((size, 0))} | (
        thinned(effects, n_draws) if effects else plain
    )
    # Stored by coefficient, or else every product with the design would copy them all.
    coefficients = np.asfortranarray(effects["coefficients"], float)
    took_part = np.flatnonzero(layout.responses.answered.any(axis=1))
    n_groups = len(design.groups.levels)
    keys = (layout.versions * n_groups + design.groups.index)[took_part]
    for key in np.unique(keys):
        version, group = divmod(int(key), n_groups)
        yield Stratum(
            took_part[keys == key],
            items_in_group(layout, items, effects, version) if layout.dif else items,
            effects["group_mean"][:, group].astype(float),
            effects["residual_sd"][:, group].astype(float),
            design.matrix,
            coefficients,
            layout.model.latent.density(effects, group),
        )


def items_in_group(layout: Layout, items: Draws, effects: Draws, version: int) -> Draws:
    """The items as one DIF group met them; one that it never saw has no shift."""
    response, cells = layout.model.response, layout.cells[version]
    log_a, b = (effects[name][..., cells] * (cells >= 0) for name in ("dif_log_a", "dif_b"))
    own = response.parameters(items["a"] * np.exp(log_a), items["b"] + b, response.extras(items))
    return own | {x: items[x] * np.exp(log_a) for x in (SPECIFIC.name,) if x in items}


def scoring_sample(fit: Fit) -> tuple[Draws, Draws, int]:
    """A few draws and effects, as one chain, and their number.

    They are moved to have the mean of many. That takes the leading term out of a score's Monte
    Carlo error, so that the few need only show the posterior's spread.
    """
    (draws, effects), response = fit.scoring_draws, fit.model.response
    size = min(_draws_needed(fit.layout), draws["a"][..., 0].size)

    def free(n_draws: int) -> Draws:
        items = thinned(of_items(draws), n_draws)
        # Intercepts, since a flat item's difficulty has no mean.
        values = {"a": items["a"], "d": -items["a"] * response.location(items)}
        values["extras"] = response.unconstrain(response.extras(items))
        values |= {x: items[x] for x in (SPECIFIC.name,) if x in items}
        values |= thinned(effects, n_draws) if effects else {}
        return values | {x: np.log(values[x]) for x in ("residual_sd",) if x in values}

    # A gap that rounding has closed has no logarithm, and stays where it is.
    with np.errstate(divide="ignore", invalid="ignore"):
        few, many = free(size), free(_CENTRE_DRAWS)
        shifts = {x: _gap_in_means(many[x], few[x]) for x in few}
        moved = {x: (few[x] + np.where(np.isfinite(by), by, 0))[None] for x, by in shifts.items()}
    a, d, extras = (moved.pop(name) for name in ("a", "d", "extras"))
    a = np.where(a == 0, 1e-9, a)
    moved |= {x: np.exp(moved[x]) for x in ("residual_sd",) if x in moved}
    on_passages = {x: moved.pop(x) for x in (SPECIFIC.name,) if x in moved}
    return response.parameters(a, -d / a, response.constrain(extras)) | on_passages, moved, size


def _gap_in_means(many: Vector, few: Vector) -> Vector:
    """Winsorised: in a small sample, one wild draw of a slope would otherwise move all the rest."""
    limits = np.quantile(many, [0.05, 0.95], axis=0)
    return many.clip(*limits).mean(axis=0, dtype=float) - few.clip(*limits).mean(0, dtype=float)


def _draws_needed(layout: Layout) -> int:
    """A group or cluster is as uncertain as a sample of ten times its size."""
    design, answered = layout.design, layout.responses.answered
    if design.persons:
        return _MOST_DRAWS
    # Pooling bounds a small cluster's uncertainty, so a floor on the draws is enough for it.
    sizes = [np.median(np.bincount(term.clusters.index)) for term in design.terms]
    smallest = min([np.bincount(design.groups.index).min(), *sizes])
    size = float(layout.total(np.asarray(answered.any(axis=1))))
    persons = max(min(size, 10 * smallest), 1)
    takers = max(np.median(answered.sum(axis=0)), 1)
    needed = _DRAWS_TIMES_PERSONS / persons + (_MANY_TAKERS / takers) ** 2
    return int(np.clip(needed, 60 if sizes or layout.model.abilities else 10, _MOST_DRAWS))
