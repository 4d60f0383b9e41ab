"""Which anchors have drifted: those whose two curves differ by more than any change of scale.

An anchor's expected score is summed up by a line in logits, where the two populations overlap: its
level there, and its tilt per SD. Unlike a and b, these are well determined for flat, falling and
3PL items, and mean the same under any response model.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit, logit, ndtr

from irt_core.data.values import counted, listed
from irt_core.models.latent.averaged import AveragedCurves
from irt_core.models.parameters import Draws
from irt_core.models.patterns import Indices
from irt_core.models.priors import Vector
from irt_core.models.response import ResponseModel
from irt_core.posterior.intervals import hdi

STABLE, DRIFTED = "stable", "drifted"
FEWEST_ANCHORS = 3
# The chance of flagging anything where nothing drifted, and then of flagging each stable anchor.
ANY_FALSE_ALARM, EACH_FALSE_ALARM = 0.05, 0.03
NEGLIGIBLE = 0.3  # logits: the root mean square gap between an anchor's two lines
_FOR_LEVEL = 0.75  # its share of those chances: items change in difficulty more often than in slope
_LEAST_SD, _MOST_ROUNDS, _MOST_NAMED = 0.01, 10, 12
_CELLS_AT_ONCE = 500_000
METHOD = (
    "An anchor counts as drifted if, under the link that the stable ones give, its expected score "
    f"differs by over {NEGLIGIBLE:g} logits with p < {EACH_FALSE_ALARM:g} in a Wald test of level "
    f"and slope, provided that some anchor has p < {ANY_FALSE_ALARM:g} after Bonferroni's "
    "correction."
)

Anchors = NDArray[np.bool_]


@dataclass(frozen=True)
class Curves:
    """Items on one scale, and the mean and SD of their takers' abilities."""

    response: ResponseModel | AveragedCurves
    items: Draws  # (draw, item). The first is the estimate, and the rest show its error.
    top: Indices  # each item's highest score
    mean: float
    sd: float

    def of_items(self, which: Sequence[int] | np.ndarray) -> "Curves":
        items = {name: values[:, which] for name, values in self.items.items()}
        return replace(self, items=items, top=self.top[which])

    def of_draws(self, which: np.ndarray) -> "Curves":
        return replace(self, items={name: values[which] for name, values in self.items.items()})

    def scores(self, z: Vector) -> Vector:
        """(draw, item, point): expected scores, at so many SDs from the mean."""
        return self.response.expected_score(self.items, self.mean + self.sd * z)

    def total(self, z: Vector, signs: Vector | float = 1.0) -> Vector:
        """(draw, point): the test characteristic curve."""
        size = len(self.items["a"])
        parts = np.array_split(
            range(size), min(1 + size * self.top.sum() * len(z) // _CELLS_AT_ONCE, size)
        )
        weights = signs * np.ones(len(self.top))
        return np.vstack([weights @ self.of_draws(part).scores(z) for part in parts])

    def lines(self, centre: float, unit: float) -> tuple[Vector, Vector]:
        """Levels and tilts, each (draw, item)."""
        shares = self.scores(centre + unit * np.array([-1, 1])) / self.top[:, None]
        low, high = np.moveaxis(logit(shares.clip(1e-9, 1 - 1e-9)), -1, 0)
        return (high + low) / 2, (high - low) / 2


@dataclass(frozen=True)
class _Lines:
    """Of the same anchors in two calibrations, each (draw, anchor)."""

    level: Vector
    tilt: Vector
    other_level: Vector
    other_tilt: Vector

    def link(self, used: Anchors) -> tuple[Vector, Vector]:
        """Each draw's slope and intercept, as ratios of sums, which noise does not flatten."""
        for_level, for_tilt = 1 / self._variances
        typical = (self.tilt[0] + self.other_tilt[0]) / 2 * used
        by_tilt, by_level = for_tilt * typical.clip(-0.7, 0.7), for_level * typical
        slope = self.tilt @ by_tilt / (self.other_tilt @ by_tilt)
        return slope, (self.level - self.other_level) @ by_level / (self.other_tilt @ by_level)

    def gaps(self, slope: Vector, intercept: Vector) -> Vector:
        """(2, draw, anchor): what the link leaves of the differences in level and in tilt."""
        level = self.level - self.other_level - intercept[:, None] * self.other_tilt
        return np.array([level, self.tilt - slope[:, None] * self.other_tilt])

    def closest_half(self) -> Anchors:
        """Just over half of the anchors, which agree best. The others have no say in which."""
        estimate = _Lines(*(x[:1] for x in self._parts))
        tilt = np.where(estimate.other_tilt[0] == 0, 1e-9, estimate.other_tilt[0])
        slope = np.median(estimate.tilt[0] / tilt)
        # Each anchor proposes the intercept that suits it.
        gaps = estimate.gaps(np.full(len(tilt), slope), (self.level - self.other_level)[0] / tilt)
        distances = (gaps**2 / self._variances[:, None]).sum(axis=0)
        half = len(tilt) // 2 + 1
        best = distances[np.sort(distances)[:, :half].sum(axis=1).argmin()]
        return np.isin(range(len(tilt)), best.argsort()[:half])

    @property
    def _parts(self) -> tuple[Vector, ...]:
        return self.level, self.tilt, self.other_level, self.other_tilt

    @cached_property
    def _variances(self) -> Vector:
        spreads = np.square([_robust_sd(x) for x in self._parts])
        return spreads[:2] + spreads[2:] + _LEAST_SD**2


def anchor_table(
    names: Sequence[str], now: Curves, before: Curves, same_takers: bool = False
) -> pd.DataFrame:
    """A row for each anchor. Both have the same items, and as many independent draws.

    The columns are item, status, change, share and share_before (of its points, for a typical
    person), harder_by and steeper_by (in logits, each with _low and _high), and p_value.
    `same_takers` is for a bank, which has no persons of its own to overlap with.
    """
    centres, units = np.zeros(2), np.ones(2)
    for _ in range(1 if same_takers else 2):
        lines = _Lines(*now.lines(centres[0], units[0]), *before.lines(centres[1], units[1]))
        drifted, p_values, gaps = _search(lines)
        slope, intercept = (
            x[0] for x in lines.link(~drifted if agreed(drifted) else drifted | True)
        )
        if not 0.1 < slope < 10:
            break
        # Halfway between the two populations, and the same abilities on both scales.
        centres = np.clip([-intercept / slope / 2, intercept / 2], -2, 2)
        units = np.array([slope**-0.5, slope**0.5])
    table = pd.DataFrame({"item": pd.array(names, "str")})
    table["status"] = np.where(drifted, DRIFTED, STABLE)
    level, tilt = gaps[:, 0]
    own = lines.tilt[0]
    earlier = own - tilt
    steeper = np.where(earlier < 0, -1, 1) * gaps[1]
    changes = {
        "reversed": (own * earlier < 0) & (np.minimum(abs(own), abs(earlier)) > NEGLIGIBLE),
        "easier": level >= abs(tilt),
        "harder": -level >= abs(tilt),
        "steeper": steeper[0] > 0,
    }
    table["change"] = np.where(drifted, np.select([*changes.values()], [*changes], "flatter"), "")
    table["share"], table["share_before"] = expit(lines.level[0]), expit(lines.level[0] - level)
    for name, values in {"harder_by": -gaps[0], "steeper_by": steeper}.items():
        table[name], (table[f"{name}_low"], table[f"{name}_high"]) = values[0], hdi(values)
    return table.assign(p_value=p_values)


def agreed(drifted: Anchors | pd.Series) -> bool:
    """Whether most anchors are stable. Otherwise nothing says which of them have changed."""
    return bool(2 * drifted.sum() < len(drifted))


def drift_sentence(table: pd.DataFrame, since: str) -> str:
    """Names the drifted anchors of a table, and how each has changed."""
    drifted, total = table[table["status"] == DRIFTED], counted(len(table), "anchor")
    if drifted.empty:
        return f"None of the {total} shows drift from {since}."
    named = [f"{listed([x.item])} ({x.change})" for x in drifted[:_MOST_NAMED].itertuples()]
    named += [f"{len(drifted) - _MOST_NAMED:,} more"] if len(drifted) > _MOST_NAMED else []
    return f"{len(drifted):,} of the {total} drifted from {since}: {', '.join(named)}."


def _search(lines: _Lines) -> tuple[Anchors, Vector, Vector]:
    """The drifted anchors, and all anchors' p-values and gaps under the link of the rest."""
    used = lines.closest_half()
    for _ in range(_MOST_ROUNDS):
        gaps = lines.gaps(*lines.link(used))
        p_values = _p_values(gaps)
        drifted = (p_values < EACH_FALSE_ALARM) & (np.hypot(*gaps[:, 0]) > NEGLIGIBLE)
        if (used != drifted).all() or (~drifted).sum() < 2:
            break
        used = ~drifted
    if (p_values[drifted] < ANY_FALSE_ALARM / len(used)).any():
        return drifted, p_values, gaps
    gaps = lines.gaps(*lines.link(np.ones_like(used)))
    return np.zeros_like(used), _p_values(gaps), gaps


def _p_values(gaps: Vector) -> Vector:
    """Of the gap in tilt, and of that in level given it, joined by Bonferroni's rule."""
    # A few wild draws, as of a nearly flat link, would otherwise decide the variances.
    spread = gaps.clip(*np.quantile(gaps, [0.002, 0.998], axis=1, keepdims=True))
    level, tilt = spread - spread.mean(axis=1, keepdims=True)
    tilt_variance = (tilt**2).mean(axis=0) + _LEAST_SD**2
    along = (level * tilt).mean(axis=0) / tilt_variance
    level_variance = ((level - along * tilt) ** 2).mean(axis=0) + _LEAST_SD**2
    z = (gaps[0, 0] - along * gaps[1, 0]) / level_variance**0.5, gaps[1, 0] / tilt_variance**0.5
    for_level, for_tilt = 2 * ndtr(-np.abs(z))
    return np.minimum(for_level / _FOR_LEVEL, for_tilt / (1 - _FOR_LEVEL)).clip(max=1)


def _robust_sd(draws: Vector) -> Vector:
    return np.subtract(*np.quantile(draws, [0.84, 0.16], axis=0)) / 2
