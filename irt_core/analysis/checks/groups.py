"""Which persons a check looks at."""

import numpy as np
from numpy.typing import NDArray

from irt_core.data.responses import Responses, as_counts
from irt_core.errors import InputError
from irt_core.models.latent.design import MAX_GROUPS
from irt_core.models.layout import Layout
from irt_core.models.model import Model
from irt_core.models.priors import Vector

Mask = NDArray[np.bool_]

_MOST_LEVELS = 12


def groups(responses: Responses, model: Model | None = None) -> dict[tuple[str, str], Mask]:
    """The persons at each (column, level), of the model's groups and of short covariates."""
    found: dict[tuple[str, str], Mask] = {}
    if model and not model.is_plain:
        design = Layout.of(responses, model).design
        for factor in (design.groups, *(term.clusters for term in design.terms)):
            present = np.unique(factor.index[responses.answered.any(axis=1)])
            if 2 <= len(present) <= 2 * MAX_GROUPS:
                found |= {(factor.name, factor.levels[g]): factor.index == g for g in present}
    own = [name for name, _ in found]
    for name, column in responses.covariates.drop(columns=own, errors="ignore").items():
        levels = set(column[responses.answered.any(axis=1)].dropna()) - {""}
        if 2 <= len(levels) <= _MOST_LEVELS:
            found |= {(str(name), x): column.isin([x]).to_numpy() for x in sorted(levels)}
    return found


def chosen(answered: Mask, persons: Mask | None) -> Mask:
    """Those in the mask who answered something."""
    if persons is None:
        return answered
    persons = np.asarray(persons)
    if persons.dtype != bool or persons.shape != answered.shape:
        raise InputError(f"A group is one true or false for each of the {len(answered):,} persons.")
    if not (answered & persons).any():
        raise InputError("Nobody in this group answered anything.")
    return answered & persons


def answers_of(responses: Responses, persons: Mask | None) -> Mask:
    """(person, item): the answers to check. Anybody outside the group has none."""
    return responses.answered & chosen(np.asarray(responses.answered.any(axis=1)), persons)[:, None]


def weights_of(responses: Responses, answered: Mask) -> Vector:
    """What each person counts for in a check of these answers: 1, without survey weights."""
    return as_counts(responses.person_weights * answered.any(axis=1))
