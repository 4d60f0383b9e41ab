"""Pass marks as they were asked for, before any fit has turned them into abilities."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real

from irt_core.data.values import listed
from irt_core.errors import InputError
from irt_core.scoring.scale import Scale

Numbers = float | Iterable[float] | None
Names = str | Iterable[str] | None

ABILITY, SCALED, RAW_SCORE, SHARE = KINDS = "ability", "scaled", "raw_score", "share"
CHANCE, WLE, RAW = "chance", "wle", "raw"
# What each rule decides by, as it reads after "by".
RULES = {CHANCE: "the chance of being above the mark", WLE: "Warm's score", RAW: "the raw score"}
MOST_CUTS = 6


@dataclass(frozen=True)
class Standard:
    kind: str = ABILITY  # what the values are
    values: tuple[float, ...] = (0.0,)
    rule: str = CHANCE
    items: tuple[str, ...] = ()  # of the form; without, each person's are those that they answered
    dimension: str = ""
    scale: Scale | None = None

    def __post_init__(self) -> None:
        values = self.values
        if self.kind not in KINDS:
            raise InputError(f"A pass mark is set by one of {listed(KINDS)}, not {self.kind!r}.")
        if self.rule not in RULES:
            raise InputError(f"The rule must be one of {listed(RULES)}, not {self.rule!r}.")
        if not 1 <= len(values) <= MOST_CUTS:
            raise InputError(f"Set 1 to {MOST_CUTS} pass marks, not {len(values)}.")
        if len(set(values)) < len(values):
            raise InputError("Two pass marks are the same.")
        if self.kind == SHARE and not all(0 < x < 1 for x in values):
            raise InputError("A share passing lies between 0 and 1, such as 0.7 for 70%.")
        if self.kind == RAW_SCORE and any(x != round(x) for x in values):
            raise InputError("A raw score is a whole number of points.")
        if self.kind == SCALED and not self.scale:
            raise InputError("A pass mark on a reporting scale needs that scale's mean and SD.")


def standard_of(
    given: dict[str, Numbers],
    rule: str | None = None,
    items: Names = None,
    dimension: str | None = None,
    scale: Scale | None = None,
) -> Standard:
    """From the values of each kind, of which one must have any."""
    kinds = {kind: found for kind, values in given.items() if (found := numbers(values))}
    if len(kinds) != 1:
        raise InputError(
            "Set the pass marks in one way: by ability, scaled score, raw score or share passing."
        )
    ((kind, values),) = kinds.items()
    rule = rule or (RAW if kind == RAW_SCORE else CHANCE)
    return Standard(kind, values, rule, names(items), dimension or "", scale)


def numbers(given: Numbers) -> tuple[float, ...]:
    several = isinstance(given, Iterable) and not isinstance(given, str)
    values: list = [] if given is None else list(given) if several else [given]  # type: ignore[arg-type]
    for value in values:
        if not (isinstance(value, Real) and math.isfinite(value)):
            raise InputError(f"{value!r} is not a number that a pass mark or a range can have.")
    return tuple(map(float, values))


def names(given: Names) -> tuple[str, ...]:
    return () if given is None else (given,) if isinstance(given, str) else tuple(map(str, given))
