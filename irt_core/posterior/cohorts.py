"""With several dimensions: persons of one group who met the same version of the items."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from irt_core.data.responses import MISSING
from irt_core.models.catalogue import of_items
from irt_core.models.latent.density import Abilities
from irt_core.models.latent.dimensions import by_dimension, site_axes
from irt_core.models.latent.parameters import correlation_matrices
from irt_core.models.layout import Layout
from irt_core.models.patterns import Indices, Scores
from irt_core.models.priors import Vector
from irt_core.posterior.calibration import UNKNOWN
from irt_core.posterior.fit import Draws, Fit, thinned
from irt_core.posterior.grid import Grid, narrowest_sd, needed_spacing
from irt_core.posterior.likelihood import Likelihood
from irt_core.posterior.nodes import standard_nodes
from irt_core.posterior.propagation import Propagation
from irt_core.posterior.strata import items_in_group

_GRID_DRAWS, _MOMENT_DRAWS = 12, 100
_WIDEST = 0.5
_CELLS, _CASES = 2_000_000, 2_500  # at once: in all sites' curves, and of draws × persons
_NODES, _PERSONS_WITH_NODES = 128, 200


@dataclass(frozen=True)
class Cohort:
    """Arrays start with the draw."""

    layout: Layout
    rows: Indices  # its persons who answered something
    items: Draws
    axes: Vector  # (site, dimension)
    correlations: Vector
    mean: Vector  # (dimension)
    covariance: Vector  # around a person's own prior mean
    coefficients: Vector  # (predictor, dimension)

    @property
    def has_predictors(self) -> bool:
        return bool(self.coefficients.shape[1])

    def prior_means(self, rows: Indices) -> Vector:
        """(draw, person, dimension). Without predictors, one person stands for them all."""
        if not self.has_predictors:
            return self.mean[:, None]
        return self.mean[:, None] + self.layout.design.matrix[rows].toarray() @ self.coefficients

    @cached_property
    def extent(self) -> Abilities:
        """The lowest and highest prior mean of any site, with the widest SD."""
        some = self._some
        means = some.prior_means(self.rows) @ some.axes.mT
        variances = np.vecdot(some.axes @ some.covariance, some.axes)
        widest = np.sqrt(np.quantile(variances, 0.9, axis=0).max(keepdims=True))
        return Abilities(np.array([[means.min()], [means.max()]]), widest)

    @cached_property
    def spacing(self) -> float:
        """The widest that is safe. A site's posterior is narrowed by the other sites too."""
        some, extent, response = self._some, self.extent, self.layout.model.response
        answered = self.layout.responses.answered[self.rows]
        used, sites = answered.any(axis=0), self.layout.loadings.sites
        taken = np.unique(sites[used])
        tests = [(_of(some.items, sites == i), answered[:, sites == i]) for i in taken]
        information = np.column_stack([narrowest_sd(response, *x, extent) ** -2 for x in tests])
        information -= extent.sd**-2
        axes, prior = some.axes[:, taken], some.covariance
        growth = np.eye(prior.shape[1]) + prior @ (axes.mT * information[:, None]) @ axes
        variance = np.vecdot(axes @ np.linalg.solve(growth, prior), axes)
        left = np.median(1 / variance - information, axis=0).clip(extent.sd**-2) ** -0.5
        needed = min(
            needed_spacing(response, *test, Abilities(extent.mean, np.append(extent.sd, sd)))
            for test, sd in zip(tests, left, strict=True)
        )
        return min(needed, _WIDEST)

    def grid(self, density: float = 1.4) -> Grid:
        """By default fine enough for every draw's integrals, not only for the usual draw's."""
        return Grid.spaced(self.spacing / density, extent=self.extent)

    def posteriors(
        self, grid: Grid, scores: Scores, rows: Indices, most_cases: int = _CASES
    ) -> Iterator[tuple[slice, Propagation]]:
        """A few draws at a time. `rows` are the persons whose predictors go with these scores."""
        sites, n_sites = self.layout.loadings.sites, self.axes.shape[1]
        likelihoods = [
            Likelihood.of(self.layout.model.response, _of(self.items, sites == i), grid)
            for i in range(n_sites)
        ]
        step = max(min(_CELLS // (n_sites * len(grid.points)), most_cases) // len(scores), 1)
        for start in range(0, len(self.mean), step):
            draws = slice(start, start + step)
            some = self._under(draws)
            curves = [
                _curves(replace(x, items=_of(some.items, sites == i)), scores[:, sites == i])
                for i, x in enumerate(likelihoods)
            ]
            axes, covariance = (np.moveaxis(x, 0, 2) for x in (some.axes, some.covariance))
            prior = np.moveaxis(some.prior_means(rows), 2, 0), covariance[..., None]
            yield draws, Propagation.of(grid, curves, axes[..., None], *prior)

    def log_likelihood(self, grid: Grid, scores: Scores, rows: Indices) -> Vector:
        """(draw, person)."""
        return np.vstack([x.log_integral for _, x in self.posteriors(grid, scores, rows)])

    def log_likelihood_error(self, grid: Grid) -> Vector:
        """(draw, person): that on this grid, less one by importance sampling on a finer grid."""
        fine, rng = self.grid(2.5), np.random.default_rng(self.rows[0])
        errors = []
        for rows in np.array_split(self.rows, 1 + len(self.rows) // _PERSONS_WITH_NODES):
            scores = self.layout.responses.scores[rows]
            nodes = standard_nodes(len(rows), _NODES, self.mean.shape[1], rng)
            found = self.posteriors(fine, scores, rows, 2 * _PERSONS_WITH_NODES)
            exact = np.vstack([x.log_integral + x.log_error(nodes) for _, x in found])
            errors.append(self.log_likelihood(grid, scores, rows) - exact)
        return np.hstack(errors)

    @cached_property
    def _some(self) -> "Cohort":
        return self._under(slice(None, None, -(-len(self.mean) // _GRID_DRAWS)))

    def _under(self, draws: slice) -> "Cohort":
        items = {name: values[draws] for name, values in self.items.items()}
        arrays = self.axes, self.correlations, self.mean, self.covariance, self.coefficients
        return Cohort(self.layout, self.rows, items, *(x[draws] for x in arrays))


def cohorts(layout: Layout, draws: Draws, effects: Draws, n_draws: int) -> Iterator[Cohort]:
    """From (chain, draw, ...) arrays."""
    draws, effects = thinned(draws, n_draws), effects and thinned(effects, n_draws)
    took_part = np.flatnonzero(layout.responses.answered.any(axis=1))
    keys = np.column_stack([layout.design.groups.index, layout.versions])[took_part]
    for key in np.unique(keys, axis=0):
        yield _cohort(layout, draws, effects, took_part[(keys == key).all(axis=1)], *key)


def newcomers(
    layout: Layout, draws: Draws, effects: Draws, n_draws: int, group: int, version: int
) -> Cohort:
    """For new persons, as Calibration.stratum: the prior has the moments of those like them."""
    alike = (layout.design.groups.index == group) | (group == UNKNOWN)
    alike &= layout.responses.answered.any(axis=1)
    weights = layout.responses.person_weights * alike
    weights /= weights.sum()
    draws, effects = thinned(draws, n_draws), effects and thinned(effects, n_draws)
    mean, squares = np.zeros(()), np.zeros(())
    for own in np.unique(layout.design.groups.index[weights > 0]):
        rows = np.flatnonzero(layout.design.groups.index == own)
        part = _cohort(layout, draws, effects, rows, own, version)
        means = np.concatenate([part.mean[:, None], part.coefficients], axis=1)
        design = np.column_stack([np.ones(len(rows)), layout.design.matrix[rows].toarray()])
        moments = design.T * weights[rows] @ design
        mean = mean + moments[0] @ means
        squares = squares + means.mT @ moments @ means + moments[0, 0] * part.covariance
    return replace(
        part,
        rows=np.flatnonzero(alike),
        mean=mean,
        covariance=squares - mean[:, :, None] * mean[:, None],
        coefficients=part.coefficients[:, :0],
    )


def overall_sd(fit: Fit) -> float:
    """Of overall ability, over all the fit's persons."""
    everybody = newcomers(fit.layout, fit.draws, fit.effects, _MOMENT_DRAWS, UNKNOWN, UNKNOWN)
    return float(np.sqrt(everybody.covariance.sum() / everybody.correlations.sum()))


def takers_mean(layout: Layout, draws: Draws, effects: Draws) -> Vector:
    """(draw, item), along each item's own direction, from (draw, ...) arrays."""
    (by_group, by_design), loadings = layout.takers, layout.loadings
    means = [
        own["group_mean"] @ by_group.T + (own["coefficients"] @ by_design.T if by_design.nnz else 0)
        for own in by_dimension(effects, len(loadings.names))
    ]
    return np.vecdot(np.dstack(means), site_axes(draws, loadings)[:, loadings.sites])


def _cohort(
    layout: Layout, draws: Draws, effects: Draws, rows: Indices, group: int, version: int
) -> Cohort:
    loadings, items = layout.loadings, of_items(draws)
    correlations = correlation_matrices(draws, loadings.correlations)
    n_draws, size = correlations.shape[:2]
    plain = {"group_mean": np.zeros((n_draws, size)), "residual_sd": np.ones((n_draws, size))}
    plain["coefficients"] = np.zeros((n_draws, 0))
    mean, sd, coefficients = (
        effects.get(name, usual).astype(float).reshape(n_draws, size, -1)
        for name, usual in plain.items()
    )
    # Draws are rounded to six figures, which can tip a nearly singular matrix over.
    covariance = (
        (correlations + 1e-5 * np.eye(size)) * sd[:, :, None, group] * sd[:, None, :, group]
    )
    shifted = layout.dif and version != UNKNOWN
    return Cohort(
        layout,
        rows,
        items_in_group(layout, items, effects, version) if shifted else items,
        site_axes(items, loadings),
        correlations,
        mean[..., group],
        covariance,
        coefficients.mT,
    )


def _of(items: Draws, chosen: np.ndarray) -> Draws:
    return {name: values[:, chosen] for name, values in items.items()}


def _curves(likelihood: Likelihood, scores: Scores) -> Vector:
    """(point, draw, person)."""
    if (scores == MISSING).all():
        return np.zeros((len(likelihood.grid.points), likelihood.n_draws, len(scores)))
    return np.ascontiguousarray(np.hstack([x for _, x in likelihood.by_draws(scores)]).T)
