"""Which persons a check looks at."""

import numpy as np
from numpy.typing import NDArray

from irt_core.data.responses import Responses
from irt_core.errors import InputError

Mask = NDArray[np.bool_]

_MOST_LEVELS = 12


def groups(responses: Responses) -> dict[tuple[str, str], Mask]:
    """The persons at each (column, level), for covariates with a few levels."""
    found: dict[tuple[str, str], Mask] = {}
    for name, column in responses.covariates.items():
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
