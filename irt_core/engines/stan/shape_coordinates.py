"""Data and coordinates for stan/parts/shape.stan."""

import numpy as np

from irt_core.engines.stan.approximation import Approximation
from irt_core.engines.stan.coordinates import Coordinates
from irt_core.models.latent.density import NORMAL, Density
from irt_core.models.latent.shapes import Shape
from irt_core.models.layout import Layout

_POINTS, _NUDGE = np.linspace(-5, 5, 101), 0.1


def shape_coordinates(start: Approximation, layout: Layout) -> Coordinates:
    """Each group starts from the priors' means, as unsure as its persons' blurred abilities are."""
    if not (shape := layout.model.abilities):
        return Coordinates.of([], data={"shape_family": 0, "n_shape": 0, "shape_prior": []})
    mean, sd = np.array([[x.mean, x.sd] for x in shape.value_priors]).T
    data = {"shape_family": shape.stan_code, "n_shape": len(sd), "shape_prior": np.c_[mean, sd]}
    centre = np.r_[mean[:1].clip(-0.9, 0.9), mean[1:]]
    heights = shape.density(centre + _NUDGE * np.eye(len(sd) + 1, len(sd), -1)).log_density(_POINTS)
    mass = np.exp(heights[0]) / np.exp(heights[0]).sum()
    # Error of measurement leaves the third moment about the reliability's cube of its information.
    each = np.square((heights[1:] - heights[0]) / _NUDGE) @ mass * start.reliability**3 / 2
    persons = np.bincount(start.persons.group, start.persons.count)
    scale = (np.outer(persons, each) + np.minimum(sd, 1) ** -2) ** -0.5
    return Coordinates.of(np.tile(centre, len(persons)), scale.ravel(), data=data)


def likely_density(shape: Shape | None) -> Density:
    """For the first grid: some shapes well out to either side of the priors' means."""
    if not shape:
        return NORMAL
    mean = np.array([x.mean for x in shape.value_priors])
    out = 0.9 * np.eye(len(mean))[0] if shape.has_asymmetry else np.full(len(mean), 0.1)
    return shape.density(mean + np.outer([-1, 1], out))
