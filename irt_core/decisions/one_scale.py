"""A decision is about one ability. Of a fit with several, it takes one scale and its own items.

Answers on the other scales are left out, though they would say a little: nobody should pass one
subject by doing well in another.
"""

from dataclasses import replace

import numpy as np

from irt_core.data.values import listed
from irt_core.errors import InputError
from irt_core.models.latent.dimensions import by_dimension, on_dimension, slopes
from irt_core.models.latent.parameters import TOTAL_SD
from irt_core.models.patterns import Indices
from irt_core.posterior.fit import Fit
from irt_core.posterior.predictive import integrator


def on_one_scale(fit: Fit, dimension: str) -> tuple[Fit, Indices]:
    """A fit with that ability alone, and the only items of it that may be used."""
    loadings, response = fit.layout.loadings, fit.model.response
    spelt = {x.casefold(): n for n, x in enumerate(loadings.names)}
    spelt |= {x: n for n, x in enumerate(loadings.names)}
    if (place := spelt.get(dimension, spelt.get(dimension.casefold()))) is None:
        lacking = f"There is no dimension {dimension!r}" if dimension else "This fit has several"
        raise InputError(
            f"A decision is about one ability. {lacking}, so name one of {listed(loadings.names)}."
        )
    own = loadings.loads[:, place] & (loadings.loads.sum(axis=1) == 1)
    a = np.where(own, slopes(fit.draws)[..., place], fit.draws["a"])
    draws = response.parameters(a, fit.draws["b"] * fit.draws["a"] / a, response.extras(fit.draws))
    persons = fit.persons if len(fit.persons) else integrator(fit).own_scores()
    total_sd = {on_dimension(TOTAL_SD, loadings.names[place]).name: TOTAL_SD.name}
    alone = replace(
        fit,
        model=replace(fit.model, dimensions=None),
        draws=draws,
        effects=fit.effects | by_dimension(fit.effects, len(loadings.names))[place],
        persons=persons.assign(
            **{x: persons[x + loadings.suffixes[place]] for x in ("mean", "sd")}
        ),
        population=fit.population.replace({"parameter": total_sd}),
    )
    return alone, np.flatnonzero(own)
