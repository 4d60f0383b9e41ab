"""How often a rule's decisions are right, for new persons, under each draw of the items."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.special import roots_legendre

from irt_core.decisions.exam import Exam
from irt_core.decisions.marking import Marker
from irt_core.decisions.passing import passing
from irt_core.decisions.standard import RAW
from irt_core.decisions.takers import Takers
from irt_core.decisions.tally import Tally, matched_tally, raw_tally
from irt_core.models.priors import Vector
from irt_core.posterior.fit import HDI_PROBABILITY

# The figures of all cuts together have this in place of a cut's number.
ALL = 0
_ENDS = (1 - HDI_PROBABILITY) / 2, (1 + HDI_PROBABILITY) / 2


@dataclass(frozen=True, eq=False)
class Rule:
    """Who passes. It is plain data, so another fit of the same answers can judge it too."""

    cuts: Vector  # abilities, rising
    takers: Takers
    tallies: list[Tally]

    @classmethod
    def of(
        cls, marker: Marker, by: str, cuts: Vector, raw_scores: list[int], whole: bool
    ) -> "Rule":
        takers = Takers.of(marker.exam, marker.form, whole or by == RAW)
        if by == RAW:
            return cls(cuts, takers, [raw_tally(marker, takers, x) for x in raw_scores])
        return cls(cuts, takers, [matched_tally(marker, takers, by, x) for x in cuts])


@dataclass(frozen=True, eq=False)
class Judgement:
    figures: pd.DataFrame  # estimate, low, high and plug_in, indexed by cut and figure
    curves: pd.DataFrame  # cut, ability, and the chance of passing: median, low, high

    def figure(self, name: str, cut: int = ALL) -> pd.Series:
        return self.figures.loc[cut, name]


def judge(exam: Exam, rule: Rule) -> Judgement:
    abilities, widths = _nodes(exam, rule)
    mass = exam.judging.density(abilities) * widths
    mass /= mass.sum(axis=1, keepdims=True)
    kinds = rule.takers.at(exam, abilities)
    # Whoever passes a cut has passed those below it.
    passes = np.minimum.accumulate(passing(exam.judging, rule.takers, rule.tallies, abilities))
    above = abilities >= rule.cuts[:, None]

    def share(chances: Vector) -> Vector:
        return np.einsum("dkq,kq,dq->d", chances, kinds, mass)

    def agreement(cuts: slice) -> dict[str, Vector]:
        levels = -np.diff(passes[cuts], axis=0, prepend=1, append=0)
        true = above[cuts].sum(axis=0) == np.arange(len(levels))[:, None]
        same, by_luck = share((levels**2).sum(axis=0)), sum(share(x) ** 2 for x in levels)
        return {
            "accuracy": share(np.einsum("ldkq,lq->dkq", levels, true)),
            "consistency": same,
            "kappa": (same - by_luck) / np.maximum(1 - by_luck, 1e-9),
            "accuracy_without_test": (mass @ true.T).max(axis=1),
        }

    found = {
        n + 1: agreement(slice(n, n + 1))
        | {
            "pass_rate": share(chance),
            "share_above": mass @ is_above,
            "false_pass": share(chance * ~is_above),
            "false_fail": share((1 - chance) * is_above),
        }
        for n, (chance, is_above) in enumerate(zip(passes, above, strict=True))
    }
    found = {ALL: found[1] | agreement(slice(None))} | found
    rows = {(cut, x): summarised(y) for cut, own in found.items() for x, y in own.items()}
    figures = pd.DataFrame(rows).T.rename_axis(["cut", "figure"])
    middle, low, high = np.quantile(np.einsum("cdkq,kq->dcq", passes, kinds)[1:], (0.5, *_ENDS), 0)
    curves = {
        "cut": np.repeat(np.arange(len(passes)) + 1, len(abilities)),
        "ability": np.tile(abilities, len(passes)),
        "median": middle.ravel(),
        "low": low.ravel(),
        "high": high.ravel(),
    }
    return Judgement(figures, pd.DataFrame(curves))


def summarised(values: Vector) -> dict[str, float]:
    """Of a value under each judging draw: its mean and equal-tailed interval, and the plug-in."""
    low, high = np.quantile(values[1:], _ENDS)
    return {"estimate": values[1:].mean(), "low": low, "high": high, "plug_in": values[0]}


def _nodes(exam: Exam, rule: Rule) -> tuple[Vector, Vector]:
    """Gauss and Legendre's, between the cuts. They crowd toward each, where the truth jumps."""
    items = {x: y[0] for x, y in exam.judging.items(rule.takers.form).items()}
    information = rule.takers.answered @ exam.fit.model.response.information(items, rule.cuts)
    sharpness = np.sqrt(information.max() + 4)
    points, widths = [], []
    for start, end in pairwise([exam.limits[0], *rule.cuts, exam.limits[1]]):
        size = int(np.clip(5 * np.sqrt((end - start) * sharpness), 6, 60))
        x, w = roots_legendre(size)
        points.append(start + (x + 1) * (end - start) / 2)
        widths.append(w * (end - start) / 2)
    return np.concatenate(points), np.concatenate(widths)
