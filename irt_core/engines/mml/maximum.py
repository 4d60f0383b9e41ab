"""Finding the maximum, and how well the responses determine it."""

from dataclasses import dataclass

import numpy as np
from scipy import optimize

from irt_core.engines.mml.likelihood import MarginalLikelihood
from irt_core.engines.mml.parameters import Parameters
from irt_core.models.priors import Vector
from irt_core.posterior.grid import Grid, needed_spacing
from irt_core.progress import Progress

_MAX_ITERATIONS, _MAX_GRIDS = 2000, 6
_REACH, _WIDEST_SPACING = 6.0, 0.25
# A direction with a larger standard error, in logits, is not determined at all.
UNDETERMINED = 30.0
HEYWOOD = 5.0  # a slope in logits; its loading is 0.95
# The maximum is reached when it is estimated to be within this many standard errors.
_TOLERANCE = 0.03


@dataclass(frozen=True)
class Maximum:
    x: Vector
    log_likelihood: float
    iterations: int
    reached: bool
    # (parameter, direction): root @ root.T is the covariance, without the directions in `flat`.
    root: Vector
    flat: Vector
    at_limit: np.ndarray  # which of the slopes, intercepts and persons' coefficients


def maximise(parameters: Parameters, progress: Progress) -> Maximum:
    x, iterations = parameters.start(), 0
    grid = _grid(parameters, x, margin=1.2)
    for _ in range(_MAX_GRIDS):
        progress("Maximising the likelihood", None)
        x, steps = _climb(MarginalLikelihood(parameters, grid), x)
        iterations += steps
        if parameters.is_mirrored(x):
            x, grid = parameters.mirrored(x), Grid(-grid.points[::-1])
        if _covers(grid, _grid(parameters, x)):
            break
        grid = _grid(parameters, x, margin=1.2)
    progress("Finding standard errors", None)
    likelihood = MarginalLikelihood(parameters, grid)
    low, high = parameters.limits
    at_limit = np.minimum(x - low, high - x) < 1e-6
    unit = units(parameters, x)
    # Guessing or a gap at zero is a maximum like any other, but has no normal approximation.
    free = ~(parameters.held | at_limit | (unit < 1e-3))
    for extra, own in parameters.extra_positions:
        at_limit[own] &= x[own] < 0 if extra.neutral else x[own] > 0
    # A gap's logarithm can be well determined where the gap is not, so this is on the gap's scale.
    information = likelihood.information(x)[np.ix_(free, free)] / np.outer(unit[free], unit[free])
    curvature, vectors = np.linalg.eigh(information)
    directions = np.zeros((len(x), len(curvature)))
    directions[free] = vectors / unit[free, None]
    curved = curvature > UNDETERMINED**-2
    root = directions[:, curved] / np.sqrt(curvature[curved])
    distance = np.linalg.norm(likelihood.objective(x)[1] @ root)
    reached = bool(distance < _TOLERANCE and curvature.min(initial=0) > -0.05)
    root = likelihood.sandwich(x, root)
    # Past this, the likelihood is nearly level all the way to an infinite slope.
    slopes = parameters.index[:, 0]
    size, error = abs(x[slopes]), np.linalg.norm(root[slopes], axis=1)
    steep = (size > HEYWOOD * parameters.layout.model.response.link_scale) & (error > size / 2)
    at_limit[slopes[steep]] = True
    root[parameters.index[steep, :2]] = 0
    flat = directions[:, ~curved]
    return Maximum(x, likelihood.value(x), iterations, reached, root, flat, at_limit)


def units(parameters: Parameters, x: Vector) -> Vector:
    """How far each parameter moves on its own scale, such as c's, for a step of 1 in x."""
    unit = np.ones(len(x))
    for extra, own in parameters.extra_positions:
        below, above = (extra.prior.constrain(x[own] + step) for step in (-1e-4, 1e-4))
        unit[own] = (above - below) / 2e-4
    return unit


def _climb(likelihood: MarginalLikelihood, start: Vector) -> tuple[Vector, int]:
    parameters = likelihood.parameters
    scale = _rough_precision(parameters, start) ** 0.5
    low, high = (np.where(parameters.held, start, limit) * scale for limit in parameters.limits)

    def loss(scaled: Vector) -> tuple[float, Vector]:
        value, gradient = likelihood.objective(scaled / scale)
        return -value, -gradient / scale

    found = optimize.minimize(
        loss,
        start * scale,
        jac=True,
        method="L-BFGS-B",
        bounds=optimize.Bounds(low, high),
        options={"maxiter": _MAX_ITERATIONS, "maxcor": 20, "gtol": 2e-5, "ftol": 1e-14},
    )
    return found.x / scale, found.get("nit", 0)  # it has none if everything is held


def _rough_precision(parameters: Parameters, x: Vector) -> Vector:
    """Puts the parameters on like scales, which saves the optimiser most of its steps."""
    counts, patterns = parameters.layout.responses.category_counts, parameters.layout.patterns
    takers, counted = (
        counts.sum(axis=1),
        parameters.layout.total(parameters.layout.responses.answered),
    )
    spread = counted * (1 - ((counts / takers.clip(1)[:, None]) ** 2).sum(axis=1)) / 2
    by_value = np.outer(spread, [0.5, 1, *[0.3] * (parameters.index.shape[1] - 2)])
    of_persons = (patterns.count @ x**2 for x in (parameters.for_mean, parameters.for_sd))
    precision = parameters.gather @ np.concatenate([by_value.ravel(), *of_persons])
    return 1 + precision * np.maximum(units(parameters, x), 0.7) ** 2


def _grid(parameters: Parameters, x: Vector, margin: float = 1.0) -> Grid:
    """A margin makes it finer and wider than x needs, so that it will still serve nearby."""
    layout, extent = parameters.layout, parameters.abilities(x)
    items = parameters.items(x[None])
    spacing = needed_spacing(layout.model.response, items, layout.responses.answered, extent)
    return Grid.spaced(min(spacing / margin, _WIDEST_SPACING), _REACH - 1 + margin, extent=extent)


def _covers(grid: Grid, needed: Grid) -> bool:
    wide = grid.points[0] <= needed.points[0] and grid.points[-1] >= needed.points[-1]
    return bool(wide and grid.spacing <= 1.05 * needed.spacing)
