"""An item bank: known parameters that put a new calibration on an existing scale."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from irt_core.data.responses import Responses
from irt_core.data.values import listed
from irt_core.errors import InputError
from irt_core.models.priors import Vector, check_range
from irt_core.models.response import ResponseModel


@dataclass(frozen=True)
class Known:
    """One parameter of one item, named as in a fit's items table."""

    item: str
    parameter: str
    estimate: float
    se: float | None = None

    def __post_init__(self) -> None:
        low, high = {"a": (0.001, 50), "c": (0, 0.999)}.get(self.parameter, (-100, 100))
        check_range(f"{self.parameter} of {self.item!r}", self.estimate, low, high)
        check_range(f"The SE of {self.parameter} of {self.item!r}", self.se or 0, 0, 100)


@dataclass(frozen=True)
class Bank:
    """Items that the data lack count too: pooled new items are drawn toward the whole bank."""

    known: tuple[Known, ...]
    fixed: bool = True  # or else priors, as wide as the standard errors
    default_se: float = 0.1  # where the bank gives none

    def __post_init__(self) -> None:
        object.__setattr__(self, "known", tuple(self.known))
        check_range("The default standard error", self.default_se, 0.001, 5)
        if not self.known:
            raise InputError("The item bank is empty.")
        (item, parameter), count = Counter((k.item, k.parameter) for k in self.known).most_common(
            1
        )[0]
        if count > 1:
            raise InputError(f"The bank has {parameter} of {item!r} {count} times.")

    @property
    def items(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(known.item for known in self.known))

    def values(self, response: ResponseModel) -> tuple[Vector, Vector]:
        """Each item's log a, b and unconstrained extras (NaN where absent), and their SEs."""
        row = {item: i for i, item in enumerate(self.items)}
        names = list(dict.fromkeys(known.parameter for known in self.known))
        table, errors = np.full((2, len(names), len(row)), np.nan)
        for known in self.known:
            place = names.index(known.parameter), row[known.item]
            table[place], errors[place] = known.estimate, known.se or self.default_se
        # Errors are carried over one parameter at a time, since a bank gives no covariances.
        nudged = table + 1e-6 * np.eye(len(names) + 1, len(names), -1)[..., None] * errors
        try:
            with np.errstate(all="ignore"):
                values = response.unconstrained(
                    dict(zip(names, nudged.swapaxes(0, 1), strict=True))
                )
        except (KeyError, ValueError):
            raise InputError(
                f"The bank's parameters ({listed(names)}) are not the {response.title} model's."
            ) from None
        se = np.sqrt(np.nansum(np.square((values[1:] - values[0]) / 1e-6), axis=0))
        return values[0], se * (not self.fixed)

    def check(self, responses: Responses, response: ResponseModel) -> None:
        values = dict(zip(self.items, self.values(response)[0], strict=True))
        used = np.array(responses.items, dtype=object)[responses.answered.any(axis=0)]
        if not any(item in values for item in used):
            raise InputError(
                f"No answered item is in the bank, so nothing sets the scale. The bank has "
                f"{listed(self.items, 4)}; the data have {listed(responses.items, 4)}."
            )
        needed = dict(
            zip(responses.items, 2 + response.n_extras(responses.n_categories), strict=True)
        )
        for item, known in values.items():
            if not np.isfinite(known[:2]).all() or np.isfinite(known).sum() != needed.get(
                item, np.isfinite(known).sum()
            ):
                raise InputError(
                    f"The bank's parameters for {item!r} do not fit the {response.title} model and "
                    "the item's categories in the data."
                )
        guesses = [k.item for k in self.known if k.parameter == "c" and k.estimate > 0]
        if guesses and "c" not in response.constrained(np.zeros((1, 3))):
            raise InputError(f"The bank has guessing for {listed(guesses, 3)}. Use the 3PL.")
        if response.common_slope and not math.isclose(
            np.ptp([known[0] for known in values.values()]), 0, abs_tol=0.01
        ):
            raise InputError(
                f"The bank's items differ in slope; the {response.title} has one slope."
            )
