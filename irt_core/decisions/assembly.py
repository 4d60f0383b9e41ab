"""Choosing a form's items, as a mixed-integer linear program."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import Bounds, LinearConstraint, milp

from irt_core.data.reading.matching import named_items
from irt_core.data.values import counted, listed
from irt_core.decisions.blueprint import Blueprint
from irt_core.errors import InputError
from irt_core.models.patterns import Indices
from irt_core.models.priors import Vector
from irt_core.models.response import ResponseModel
from irt_core.posterior.fit import Draws

Mask = NDArray[np.bool_]
_STEP = 1e-3
# Far below what a pilot can tell apart. A limit on nodes, unlike one on time, gives every
# computer the same form.
_SEARCH = {"mip_rel_gap": 1e-4, "node_limit": 300}


@dataclass(frozen=True, eq=False)
class Constraints:
    forced: Mask
    allowed: Mask
    areas: Mask  # (area, item)
    minimum: Indices

    @classmethod
    def of(cls, blueprint: Blueprint, items: tuple[str, ...], offered: Mask, sound: Mask) -> Self:
        """An item that is not `sound` is taken only if it is forced in."""

        def mask(names: tuple[str, ...]) -> Mask:
            return np.isin(np.arange(len(items)), named_items(names, items))

        def named(chosen: Mask) -> str:
            return listed(items[k] for k in np.flatnonzero(chosen))

        forced, barred, length = mask(blueprint.include), mask(blueprint.exclude), blueprint.length
        if (forced & barred).any():
            raise InputError(f"{named(forced & barred)} cannot be both in the form and out of it.")
        if forced.sum() > length:
            raise InputError(f"{forced.sum()} items are forced in, and the form has only {length}.")
        allowed = forced | (offered & sound & ~barred)
        unsound = offered & ~barred & ~allowed
        unless = f" Unless forced in, {named(unsound)} cannot be chosen." if unsound.any() else ""
        if allowed.sum() < length:
            raise InputError(
                f"A form of {length} is too long: there are {counted(int(allowed.sum()), 'item')} "
                f"to choose from.{unless}"
            )
        areas = np.array([*map(mask, blueprint.areas.values())], bool).reshape(-1, len(items))
        minimum = np.array([blueprint.minimum.get(x, 0) for x in blueprint.areas], np.intp)
        for name, own, least in zip(blueprint.areas, areas, minimum, strict=True):
            if (count := int((own & allowed).sum())) < least:
                raise InputError(
                    f"The area {name!r} needs {counted(least, 'item')}, and has {count} to choose "
                    f"from.{unless if (own & unsound).any() else ''}"
                )
        found = cls(forced, allowed, areas, minimum)
        if (shortest := found.shortest()) > length:
            also = " and the items that are forced in" if forced.any() else ""
            raise InputError(
                f"The areas' minimums{also} take {shortest} items, and the form has only {length}. "
                "Lengthen it, or ask for less."
            )
        return found

    def shortest(self) -> int:
        ones = np.ones(len(self.forced))
        covered = [LinearConstraint(self.areas, self.minimum)] if len(self.areas) else []
        bounds = Bounds(self.forced, self.allowed)
        return max(round(milp(ones, integrality=ones, bounds=bounds, constraints=covered).fun), 1)

    def best(self, information: Vector, length: int) -> Indices:
        """The form whose least information is the highest, from (item, ability) values."""
        n_items, n_points = information.shape
        # The last variable is that least information.
        rows = np.block(
            [
                [np.ones((1, n_items)), np.zeros((1, 1))],
                [self.areas, np.zeros((len(self.areas), 1))],
                [information.T, -np.ones((n_points, 1))],
            ]
        )
        least = np.r_[length, self.minimum, np.zeros(n_points)]
        most = np.r_[length, np.full(len(least) - 1, np.inf)]
        found = milp(
            np.r_[np.zeros(n_items), -1],
            integrality=np.r_[np.ones(n_items), 0],
            bounds=Bounds(np.r_[self.forced, 0], np.r_[self.allowed, np.inf]),
            constraints=LinearConstraint(rows, least, most),
            options=_SEARCH,
        )
        if found.x is None:
            raise InputError(f"No form of {length} items was found that covers these areas.")
        return np.flatnonzero(found.x[:-1] > 0.5)


def dependable_information(response: ResponseModel, items: Draws, abilities: Vector) -> Vector:
    """(item, ability): that of the curve which is averaged over the (draw, item) values.

    The average of the information would reward an item for being uncertain. A score cannot use
    a slope that nobody knows.
    """
    below, above = (
        np.stack(
            [response.probabilities(items, x[None] + h).mean(0)[..., 0] for x in abilities], -1
        )
        for h in (-_STEP, _STEP)
    )
    return (((above - below) / (2 * _STEP)) ** 2 / ((above + below) / 2 + 1e-300)).sum(axis=1)
