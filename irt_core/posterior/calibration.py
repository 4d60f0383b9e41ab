"""What a fit knows before a new person answers: the items, and the persons whom they are like."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from irt_core.data.responses import Responses
from irt_core.data.values import canonical
from irt_core.models.latent.columns import Factor
from irt_core.models.latent.density import NORMAL, Abilities, Density, mixed
from irt_core.models.patterns import Indices
from irt_core.models.priors import Vector
from irt_core.models.structure import covariate_named
from irt_core.posterior.fit import Draws, Fit, thinned
from irt_core.posterior.grid import Grid, chunks
from irt_core.posterior.strata import Stratum, items_in_group, scoring_sample, strata

UNKNOWN = -1


@dataclass(frozen=True)
class Calibration:
    """Draws and grids follow from the fit alone, never from who is being scored."""

    fit: Fit

    @property
    def factors(self) -> tuple[Factor | None, Factor | None]:
        """The column that sets a person's prior, and the one that sets their items' version."""
        groups, dif = self.fit.layout.design.groups, self.fit.layout.dif
        return groups if len(groups.levels) > 1 else None, dif.groups if dif else None

    def stratum(self, group: int = UNKNOWN, version: int = UNKNOWN) -> tuple[Stratum, Grid]:
        """For a person of this group, who meets this DIF group's version of the items.

        Without a group the prior is the whole sample's; without a version, items are average.
        """
        fit, (draws, effects, n_draws) = self.fit, self._sample
        items = thinned(draws, n_draws)
        if version != UNKNOWN:
            items = items_in_group(fit.layout, items, thinned(effects, n_draws), version)
        sizes, means, squares = self._sums if group == UNKNOWN else self._sums[:, [group]]
        mean = means.sum(axis=0) / sizes.sum(axis=0)
        sd = np.sqrt(squares.sum(axis=0) / sizes.sum(axis=0) - mean**2)
        one, no_predictors = np.zeros(1, np.intp), sparse.csr_array((1, 0))
        density, no_coefficients = self._density(group), np.zeros((len(mean), 0))
        stratum = Stratum(one, items, mean, sd, no_predictors, no_coefficients, density)
        whole_test = np.ones((1, fit.responses.n_items), bool)
        return stratum, stratum.fine_grid(fit.model.response, whole_test)

    def _density(self, group: int) -> Density:
        """Where groups have shapes of their own, the whole sample's is their mixture."""
        latent, (_, effects, n_draws), sizes = self.fit.model.latent, self._sample, self._sums[0]
        if not latent.shape:
            return NORMAL
        own = thinned(effects, n_draws)
        if group != UNKNOWN or len(sizes) == 1:
            return latent.density(own, max(group, 0))
        moments = enumerate(zip(own["group_mean"].T, own["residual_sd"].T, strict=True))
        parts = [Abilities(mean, sd, latent.density(own, g)) for g, (mean, sd) in moments]
        return mixed(list(sizes / sizes.sum(axis=0)), parts).density

    @cached_property
    def _sample(self) -> tuple[Draws, Draws, int]:
        return scoring_sample(self.fit)

    @cached_property
    def _sums(self) -> Vector:
        """(3, group, draw): persons, and their prior's summed first and second moments."""
        fit, groups = self.fit, self.fit.layout.design.groups
        sums = np.zeros((3, len(groups.levels), self._sample[2]))
        weights = fit.responses.person_weights
        for stratum in strata(fit.layout, *self._sample):
            for part in chunks(len(stratum.rows), len(stratum.sd)):
                rows = stratum.rows[part]
                mean = np.broadcast_to(stratum.prior(rows).mean, (len(stratum.sd), len(rows)))
                moments = np.ones_like(mean), mean, mean**2 + stratum.sd[:, None] ** 2
                sums[:, groups.index[stratum.rows[0]]] += np.array(moments) @ weights[rows]
        return sums


def levels_among(factor: Factor | None, answers: Responses) -> Indices:
    """Which of a fitted factor's levels each new person has, or UNKNOWN."""
    if not (factor and (column := covariate_named(answers, factor.name))):
        return np.full(answers.n_persons, UNKNOWN)
    levels = list(enumerate(factor.levels))
    loosely = {canonical(level): n for n, level in levels}
    exactly = {level.casefold(): n for n, level in levels}
    codes, texts = pd.factorize(answers.covariates[column].fillna(""))
    found = [exactly.get(t.casefold(), loosely.get(canonical(t), UNKNOWN)) for t in texts]
    return np.array(found)[codes]
