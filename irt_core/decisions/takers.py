"""Which items persons answer: all of a form, a booklet each, or whichever they did not skip."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp, softmax

from irt_core.analysis.persons.scores import evenly_spaced
from irt_core.decisions.exam import Exam, systematic_sample
from irt_core.models.patterns import Indices, distinct_rows
from irt_core.models.priors import Vector
from irt_core.posterior.predictive import integrator

COMMON = 0.1  # a kind with such a share is worth working out exactly
_MOST_KINDS, _MOST_MEMBERS = 40, 400


@dataclass(frozen=True, eq=False)
class Takers:
    """Kinds of persons, alike in the items that they answer and in their version of them."""

    form: Indices
    answered: NDArray[np.bool_]  # (kind, item of the form)
    versions: Indices
    shares: Vector
    members: list[Indices]  # some of each kind, as rows of the fit

    @classmethod
    def of(cls, exam: Exam, form: Indices, whole: bool) -> Self:
        """Like the fit's persons, or, with `whole`, as if they all answered all of the form."""
        responses = exam.fit.responses
        took_part = responses.answered[:, exam.own].any(axis=1)
        rows = np.flatnonzero(took_part & (responses.person_weights > 0))
        versions = exam.versions(responses)[rows]
        answered = responses.answered[rows][:, form]
        sets = np.zeros_like(rows) if whole else distinct_rows(np.packbits(answered, axis=1))[1]
        first, which, _ = distinct_rows(np.column_stack([versions, sets]))
        shares, kinds = np.bincount(which, responses.person_weights[rows]), np.arange(len(first))
        if len(kinds) > _MOST_KINDS and not whole:
            order = np.lexsort([versions[first], answered[first].sum(axis=1)])
            picked = order[systematic_sample(shares[order], _MOST_KINDS)]
            kinds, shares = np.unique(picked, return_counts=True)
        members = [rows[which == kind] for kind in kinds]
        return cls(
            form,
            answered[first[kinds]] | whole,
            versions[first[kinds]],
            shares / shares.sum(),
            [x[evenly_spaced(len(x), _MOST_MEMBERS)] for x in members],
        )

    def at(self, exam: Exam, abilities: Vector) -> Vector:
        """(kind, ability): each kind's share among the persons of that ability.

        It varies where abler persons get other booklets, or skip less.
        """
        if len(self.shares) == 1:
            return np.ones((1, len(abilities)))
        fit = exam.fit
        persons = fit.persons if len(fit.persons) else integrator(fit).own_scores()
        mean, sd = (persons[name].to_numpy()[:, None] for name in ("mean", "sd"))
        logs = [
            logsumexp(-0.5 * ((abilities - mean[x]) / sd[x]) ** 2, 0, 1 / (sd[x] * len(x)))
            for x in self.members
        ]
        return softmax(np.log(self.shares)[:, None] + logs, axis=0)
