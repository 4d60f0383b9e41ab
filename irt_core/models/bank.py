"""An item bank: known parameters that put a new calibration on an existing scale."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pydantic

from irt_core.data.responses import Responses
from irt_core.data.values import counted, listed
from irt_core.errors import InputError
from irt_core.models.part import Part
from irt_core.models.priors import Vector, check_range
from irt_core.models.response import ResponseModel

LEAST_SLOPE, FARTHEST = 0.001, 100
_RANGES = {"a": (LEAST_SLOPE, 50), "c": (0, 0.999), "u": (0.001, 1), "skew": (-0.99, 0.99)}
# Those that banks have, with the value at which each does nothing, and a model that estimates it.
_ASYMPTOTES = {"c": ("a guessing", 0.0, "3PL"), "u": ("an upper asymptote", 1.0, "4PL")}
_TOLERANCE = 0.005  # files round 1/3 to 0.33
_MOST_NAMED = 20


@dataclass(frozen=True)
class Known:
    """One parameter of one item, named as in a fit's items table."""

    item: str
    parameter: str
    estimate: float
    se: float | None = None

    def __post_init__(self) -> None:
        low, high = _RANGES.get(self.parameter, (-FARTHEST, FARTHEST))
        check_range(f"{self.parameter} of {self.item!r}", self.estimate, low, high)
        check_range(f"The SE of {self.parameter} of {self.item!r}", self.se or 0, 0, 100)


@dataclass(frozen=True)
class Origin:
    """What a bank's file says about its numbers. They mean something else under another model."""

    file: str
    formula: str = ""  # of the response model that they belong to, where that is known
    logistic: bool = False  # known to be, as mirt's are
    left_out: tuple[str, ...] = ()  # flat or falling items, which have no place on a scale


@dataclass(frozen=True)
class Bank(Part):
    """Items with known parameters, for fixed-parameter calibration. `read_bank` makes one.

    Items that the data lack count too: pooled new items are drawn toward the whole bank.

    Attributes:
        fixed: False takes the values as priors, as wide as their standard errors.
        default_se: The standard error where the bank gives none.
        keep_drifted: Hold every anchor. By default, a fit estimates afresh those whose answers
            have drifted from the bank's values.
    """

    known: tuple[Known, ...]
    fixed: bool = True
    default_se: float = 0.1
    origin: Origin | None = None
    keep_drifted: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("The default standard error", self.default_se, 0.001, 5)
        if not self.known:
            raise InputError("The item bank is empty.")
        (item, parameter), count = Counter((k.item, k.parameter) for k in self.known).most_common(
            1
        )[0]
        if count > 1:
            raise InputError(f"The bank has {parameter} of {item!r} {count} times.")

    @pydantic.model_serializer(mode="wrap")
    def _in_a_file(self, serialise: Any) -> dict[str, Any]:
        """A model's file, and so its hash, names this setting only where it is on."""
        return {x: y for x, y in serialise(self).items() if x != "keep_drifted" or y}

    @property
    def items(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(known.item for known in self.known))

    def values(self, response: ResponseModel) -> tuple[Vector, Vector]:
        """Each item's log a, b and unconstrained extras (NaN where absent), and their SEs."""
        row = {item: i for i, item in enumerate(self.items)}
        names = list(dict.fromkeys(known.parameter for known in self.known))
        table, errors = np.full((2, len(names), len(row)), np.nan)
        for known in self.known:
            cell = names.index(known.parameter), row[known.item]
            table[cell], errors[cell] = known.estimate, known.se or self.default_se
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
        self.check_model(response)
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
        if response.common_slope and not math.isclose(
            np.ptp([known[0] for known in values.values()]), 0, abs_tol=0.01
        ):
            raise InputError(
                f"The bank's items differ in slope; the {response.title} has one slope."
            )
        extras = np.array(list(values.values()))[:, 2:]
        if response.shares_extras and not np.allclose(extras, extras[0], atol=10 * _TOLERANCE):
            raise InputError(
                f"The bank's items differ in their {response.extra_kinds[0].noun}; the "
                f"{response.title} model has the same for all."
            )

    def check_model(self, response: ResponseModel) -> None:
        """Refuses a response model under which the bank's numbers would give other curves."""
        origin = self.origin
        if origin and origin.formula not in ("", response.formula):
            raise InputError(
                f"The bank is for another model than the {response.title}: {origin.formula}. "
                "Choose that response model, or remove the bank."
            )
        if origin and origin.logistic and response.link_scale != 1:
            raise InputError(
                "The bank has mirt's columns, so it is logistic. Choose the logit link."
            )
        estimated = [extra.name for extra in response.extra_kinds]
        for name, (noun, neutral, wider) in _ASYMPTOTES.items():
            # Only in a file is the neutral value known to mean that there is none.
            given = [
                k for k in self.known if k.parameter == name and (origin or k.estimate != neutral)
            ]
            held = response.constants.get(name, neutral)
            other = [k for k in given if abs(k.estimate - held) > _TOLERANCE]
            if other and name not in estimated:
                shared = {k.estimate for k in given}
                can_fix = name == "c" and len(shared) == 1
                instead = f"Fix guessing at {min(shared):g}, or use" if can_fix else "Use"
                raise InputError(
                    f"The bank has {noun} of {other[0].estimate:g} for {other[0].item!r}, and the "
                    f"model has {held:g} for every item. {instead} the {wider}."
                )

    def notes(self, responses: Responses) -> list[str]:
        """Which items it sets, and which it does not, by name."""
        own, theirs = set(self.items), set(responses.items)
        matched = [item for item in responses.items if item in own]
        notes = [f"The bank has {len(matched):,} of the items: {listed(matched, _MOST_NAMED)}."]
        if unmatched := [item for item in self.items if item not in theirs]:
            notes.append(
                f"The data lack {counted(len(unmatched), 'item')} of the bank: "
                f"{listed(unmatched, _MOST_NAMED)}."
            )
        if self.origin and self.origin.left_out:
            notes.append(
                "Left out of the bank, as flat, falling or without a difficulty: "
                f"{listed(self.origin.left_out, _MOST_NAMED)}."
            )
        return notes
