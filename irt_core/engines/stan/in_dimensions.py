"""The posterior of stan/multidimensional.stan."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from irt_core.data.responses import MISSING
from irt_core.engines.stan.dimension_start import DimensionStart
from irt_core.engines.stan.posterior import Posterior
from irt_core.engines.stan.run import Run
from irt_core.models.latent.density import Abilities
from irt_core.models.latent.dimensions import with_slopes
from irt_core.models.layout import Layout
from irt_core.models.priors import Normal
from irt_core.models.stan_data import item_data
from irt_core.posterior.cohorts import Cohort, cohorts
from irt_core.posterior.fit import Diagnostics, Draws, Estimate
from irt_core.posterior.grid import Grid

# Of the SD, over draws, of the log likelihood's error. An error of s moves no posterior mean by
# more than s posterior SDs, and a typical one by s / √(number of parameters).
MAX_ERROR = 1.0
_CHECKED_DRAWS, _GRID_DRAWS = 10, 12


@dataclass(frozen=True)
class DimensionPosterior(Posterior):
    spacing: float
    extent: Abilities
    fineness: float = 1.0

    @classmethod
    def of(cls, layout: Layout) -> Self:
        start = DimensionStart.of(layout)
        coordinates = start.coordinates()
        data = item_data(layout) | _dimension_data(layout) | _pattern_data(layout)
        data |= coordinates.stan_data | coordinates.slots()
        needs = _needs(cohorts(layout, *start.draws(), 1))
        return cls(layout, data, coordinates.preconditioner(), *needs)

    def _grid(self, density: float = 1.0) -> Grid:
        low, *_, high = points = Grid.spaced(self.spacing, extent=self.extent).points
        # The kernel works on eight points at a time.
        size = 8 * np.ceil(len(points) * density * self.fineness / 8)
        return Grid(np.linspace(low, high, max(int(size), 8)))

    def _points(self, grid_density: float) -> dict[str, Any]:
        points = self._grid(grid_density).points
        return {"n_points": len(points), "grid": points}

    def settled(self, pilot: Callable[[Posterior], Run]) -> Self:
        """The start knows nothing of cross-loading items' directions, so a short run finds them."""
        return self.tuned(pilot(self)) if self.layout.loadings.crossing.any() else self

    def tuned(self, pilot: Run) -> Self:
        spacing, extent = _needs(self._cohorts(pilot, _GRID_DRAWS))
        return replace(self, preconditioner=self._refined(pilot), spacing=spacing, extent=extent)

    def checked(self, estimate: Estimate, run: Run) -> Estimate:
        """By the SD over draws of the log likelihood less one from importance sampling."""
        layout, grid = self.layout, self._grid()
        weights = np.ones(layout.responses.n_persons) if layout.weights is None else layout.weights
        gaps = [
            cohort.log_likelihood_error(grid) @ weights[cohort.rows]
            for cohort in self._cohorts(run, _CHECKED_DRAWS)
        ]
        error, problems = float(np.sum(gaps, axis=0).std(ddof=1)), []
        if not error <= MAX_ERROR:
            problems.append(
                f"Abilities could not be integrated out accurately: the log likelihood's error is "
                f"{error:.1f}, and should be under {MAX_ERROR:g}. Fewer dimensions or tighter "
                "priors may help."
            )
        slopes = abs(np.median(run.values["a"], axis=(0, 1))) * layout.responses.varies
        if slopes.max() > 3 / grid.spacing:  # stan/functions/resolvable.stan levels them off here
            problems.append(
                f"{layout.responses.items[slopes.argmax()]!r} is too steep to measure. Look for "
                "items that copy each other, or use a tighter prior for discrimination."
            )
        return estimate.noting(tuple(problems), nodes=len(grid.points), integration_error=error)

    def finer(self, diagnostics: Diagnostics) -> tuple[Self, str] | None:
        if (error := diagnostics.integration_error) <= MAX_ERROR:
            return None
        remedy = f"Started again with more nodes, after an integration error of {error:.1f}."
        return replace(self, fineness=2 * self.fineness), remedy

    def item_draws(self, run: Run) -> Draws:
        loadings, items = self.layout.loadings, super().item_draws(run)
        directions = self._unit_rows(run, "axes")[..., loadings.sites, :]
        return with_slopes(items, items["a"][..., None] * directions, loadings)

    def _latent(self, run: Run) -> Draws:
        layout, factors = self.layout, self._unit_rows(run, "factor", transposed=False)
        matrices = factors @ factors.mT
        pairs = layout.loadings.correlations.items()
        found = {pair.name: matrices[..., i, j].copy() for pair, (i, j) in pairs}
        return found | layout.model.latent.reported(layout.design, layout.loadings, run.values)

    def _unit_rows(self, run: Run, name: str, transposed: bool = True) -> np.ndarray:
        """Stan writes a matrix by columns. Rounding and survey weights change their lengths."""
        matrix = run.values[name].reshape(*run.shape, -1, len(self.layout.loadings.names))
        matrix = matrix if transposed else matrix.mT
        return matrix / np.linalg.norm(matrix, axis=-1, keepdims=True)

    def _cohorts(self, run: Run, n_draws: int) -> Iterable[Cohort]:
        return cohorts(self.layout, self.draws(run), self.effects(run), n_draws)


def _needs(found: Iterable[Cohort]) -> tuple[float, Abilities]:
    """The spacing and the extent of one grid for all."""
    spacings, extents = zip(*((cohort.spacing, cohort.extent) for cohort in found), strict=True)
    mean, sd = np.hstack([x.mean for x in extents]), np.hstack([x.sd for x in extents])
    return min(spacings), Abilities(mean, sd)


def _dimension_data(layout: Layout) -> dict[str, Any]:
    model, loadings, design = layout.model, layout.loadings, layout.design
    assert model.dimensions
    population, (shares, by_design) = model.population, layout.takers
    among_takers = bool(shares.any()) and not model.is_plain
    coefficient = getattr(population, "coefficient", Normal())
    return {
        "n_dimensions": len(loadings.names),
        "n_crossing": loadings.crossing.sum(),
        "loads": loadings.loads[loadings.crossing].astype(int),
        "item_site": loadings.sites + 1,
        "correlation_shape": model.dimensions.correlation.shape,
        "n_groups": len(design.groups.levels),
        "mean_prior": list(population.mean.numbers.values()),
        "log_sd_prior": list(population.sd.numbers.values()),
        "n_predictors": len(design.predictors),
        "coefficient_prior": list(coefficient.numbers.values()),
        "among_takers": int(among_takers),
        "forms_differ": int(layout.forms_differ),
        "takers": np.hstack([shares, by_design.toarray()]) if among_takers else [],
    }


def _pattern_data(layout: Layout) -> dict[str, Any]:
    patterns, sites = layout.patterns, layout.loadings.sites
    by_site, n_sites = np.argsort(sites, kind="stable"), sites.max() + 1
    scores = patterns.scores[:, by_site]
    pattern, place = np.nonzero(scores != MISSING)
    item, sizes = by_site[place], layout.responses.n_categories[np.nonzero(layout.cells >= 0)[1]]
    cell = layout.cells[layout.versions[patterns.first][pattern], item]
    return {
        "n_patterns": len(scores),
        "count": patterns.count,
        "pattern_group": layout.design.groups.index[patterns.first],
        "predictors": layout.design.matrix[patterns.first].toarray().T,
        "n_answers": np.bincount(pattern * n_sites + sites[item], minlength=len(scores) * n_sites),
        "answers": (sizes.cumsum() - sizes)[cell] + scores[pattern, place],
    }
