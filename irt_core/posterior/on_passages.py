"""A fit with passages. Its abilities are the general one, and its replicated answers share more."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from irt_core.data.responses import MISSING
from irt_core.models.latent.testlets import SPECIFIC, Passages
from irt_core.models.patterns import Indices
from irt_core.models.priors import Vector
from irt_core.posterior.on_grid import GridBlock, GridIntegrator
from irt_core.posterior.passages import PassageLikelihood
from irt_core.posterior.quadrature import normalised


@dataclass(frozen=True)
class PassageBlock(GridBlock):
    passages: Passages

    def new_predictors(self, rng: np.random.Generator) -> Vector:
        logits = super().new_predictors(rng)
        for own in self.passages.members:
            standing = rng.standard_normal(logits[:, :1].shape)
            logits[:, own] += self.items[SPECIFIC.name][:, own, None] * standing
        return logits

    def predictors(self, rng: np.random.Generator) -> Vector:
        """The general ability is drawn first, and then each standing on a passage given it.

        Both stay on their grids, where the model has the same likelihood as between them.
        """
        likelihood = self.likelihood()
        assert isinstance(likelihood, PassageLikelihood)
        points, found = likelihood.grid.points, []
        for draws, values in likelihood.by_draws(self.scores):
            at = _drawn(values.swapaxes(0, 1) + likelihood.grid.log_mass(self.prior[draws]), rng)
            a, b, specific = (self.items[x][draws, :, None] for x in ("a", "b", SPECIFIC.name))
            logits, draw = a * (points[at][:, None] - b), np.arange(len(at))[:, None]
            for part in likelihood.parts[: len(self.passages.members)]:
                own, log_mass = part.positions, np.log(part.weights)
                table = part.log_probabilities(points, draws)
                for k, scores in enumerate(self.scores[:, own].T):
                    answered = (scores != MISSING)[:, None]
                    log_mass = log_mass + table[draw, k, scores, :, at] * answered
                logits[:, own] += specific[:, own] * part.nodes[_drawn(log_mass, rng)][:, None]
            found.append(logits)
        return np.concatenate(found)


class PassageIntegrator(GridIntegrator):
    def blocks(self, n_draws: int) -> Iterator[GridBlock]:
        assert self.fit.layout.passages
        for block in super().blocks(n_draws):
            yield PassageBlock(**vars(block), passages=self.fit.layout.passages)


def _drawn(log_mass: Vector, rng: np.random.Generator) -> Indices:
    """A position along the last axis."""
    below = normalised(log_mass).cumsum(axis=-1)[..., :-1]
    return (below < rng.random((*below.shape[:-1], 1))).sum(axis=-1)
