"""The link between two fits' scales, and what follows from it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from irt_core.analysis.groups.means import FEWEST_COMMON_ITEMS
from irt_core.analysis.items.estimates import meaningful_items
from irt_core.analysis.linking.anchors import CommonItems
from irt_core.analysis.linking.stocking_lord import POINTS, equivalent_scores, stocking_lord
from irt_core.analysis.linking.unshrunk import item_curves
from irt_core.data.reading.matching import named_items
from irt_core.data.values import counted, listed
from irt_core.display import Display, Displayed
from irt_core.engines import provisional
from irt_core.errors import InputError
from irt_core.models.catalogue import ITEM_PARAMETERS
from irt_core.models.parameters import SLOPE, Role
from irt_core.models.priors import Vector
from irt_core.posterior import drift
from irt_core.posterior.drift import Curves
from irt_core.posterior.fit import Fit
from irt_core.posterior.intervals import hdi

_DRAWS = 1000
_SLOPE_LIMIT = 10.0  # no two groups' spreads differ so much
_ORDINALS = "first", "second"


@dataclass(frozen=True, eq=False, repr=False)
class ScaleLink(Displayed):
    """Ability on the second fit's scale = `slope` × ability on the first's + `intercept`.

    Attributes:
        anchors: item, status ("stable" or "drifted"), used, change (such as "harder"), share and
            share_before (of its points, for the same typical person in the first fit and in the
            second), harder_by and steeper_by (in logits, with their intervals), and p_value.
        draws: slope and intercept, for each pair of the two fits' draws.
        notes: How the link was made.
        warnings: Why it may not be trusted. Usually empty.
    """

    fit: Fit
    to: Fit
    slope: float
    intercept: float
    anchors: pd.DataFrame
    draws: pd.DataFrame
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    curves: tuple[Curves, Curves]
    forms: tuple[tuple[int, ...], tuple[int, ...]]  # the items that raw scores are totals of

    def constants(self) -> pd.DataFrame:
        """quantity, estimate, se, hdi_low, hdi_high.

        They are the slope, the intercept, and the mean and SD of the first fit's persons on the
        second scale.
        """
        (slope, intercept), own = self._with_draws(), self.curves[0]
        names = "slope", "intercept", "mean", "sd"
        values = slope, intercept, slope * own.mean + intercept, slope * own.sd
        return _summary({"quantity": names}, "estimate", np.column_stack(values))

    def with_forms(
        self, items: Sequence[str] | None = None, to_items: Sequence[str] | None = None
    ) -> "ScaleLink":
        """The same link, whose raw scores are totals over these items, such as two booklets'.

        Args:
            items: The first form, by names or patterns. By default, all that anybody answered.
            to_items: The same for the second.
        """
        return replace(self, forms=(_form(self.fit, items), _form(self.to, to_items)))

    def raw_scores(self) -> pd.DataFrame:
        """For each total on the first form, the total on the second that takes the same ability.

        The columns are raw_score, equivalent, se, hdi_low and hdi_high. The error is the table's
        own, not that of a person's score.
        """
        own, other = self.curves
        forms = [x.of_items(list(form)) for x, form in zip(self.curves, self.forms, strict=True)]
        totals = [form.total(POINTS) for form in forms]
        for ordinal, total in zip(_ORDINALS, totals, strict=True):
            if (np.diff(total[0, abs(POINTS) <= 2]) <= 0).any():
                raise InputError(
                    f"On the {ordinal} form more points do not always mean a higher ability, so "
                    "raw scores have no equivalents. Reverse or drop the items that run against "
                    "the others, and fit again."
                )
        slope, intercept = self._with_draws()
        standard = slope * own.sd / other.sd, (slope * own.mean + intercept - other.mean) / other.sd
        tops = int(forms[0].top.sum()), int(forms[1].top.sum())
        found = equivalent_scores(totals[0], totals[1], *standard, tops)
        return _summary({"raw_score": range(tops[0] + 1)}, "equivalent", found)

    def persons(self, scores: pd.DataFrame | None = None) -> pd.DataFrame:
        """Scores on the second scale. Their SDs and intervals include `link_error`.

        Args:
            scores: What `score` gave under the first fit. By default, that fit's own persons.
        """
        scores = self.fit.persons if scores is None else scores
        if not {"mean", "sd", "hdi_low", "hdi_high"} <= set(scores):
            raise InputError("There are no scores to link. Score the persons under the first fit.")
        (of_slope, across), (_, of_intercept) = np.cov(self.draws.to_numpy().T)
        own = scores["mean"]
        error = np.sqrt((of_slope * own**2 + 2 * across * own + of_intercept).clip(0))
        mean, sd = self.slope * own + self.intercept, np.hypot(self.slope * scores["sd"], error)
        ends = {x: mean + (scores[x] - own) * sd / scores["sd"] for x in ("hdi_low", "hdi_high")}
        kept = scores[[name for name in ("person", "answered") if name in scores]]
        return kept.assign(mean=mean, sd=sd, **ends, link_error=error)

    def items(self) -> pd.DataFrame:
        """The first fit's items on the second scale: item, parameter, median, sd and the HDI.

        Saved as a CSV file, it serves as an item bank.
        """
        slope, intercept = (self.draws[[name]].to_numpy() for name in ("slope", "intercept"))
        draws = {name: x.astype(float) for name, x in self.fit.item_draws(len(slope)).items()}
        for name, values in draws.items():
            if name == SLOPE.name:
                draws[name] = values / slope
            elif ITEM_PARAMETERS[name].role is Role.DIFFICULTY:
                draws[name] = values * slope + intercept
        own = meaningful_items(self.fit)
        places = pd.Index(self.fit.responses.items).get_indexer(own["item"])
        values = np.column_stack(
            [draws[x][:, k] for x, k in zip(own["parameter"], places, strict=True)]
        )
        values = np.vstack([np.median(values, axis=0), values])
        rows = _summary({x: own[x].array for x in ("item", "parameter")}, "median", values)
        rows = rows.rename(columns={"se": "sd"})
        for name in ("median", "sd", "hdi_low", "hdi_high"):
            rows[name] = rows[name].where(own[name].notna().to_numpy())
        return rows.assign(note=own["note"].array, formula=self.fit.model.formula)

    def findings(self) -> list[str]:
        """The link and its anchors, in sentences."""
        rows, other = self.constants().set_index("quantity"), self.curves[1]
        slope, intercept, mean = (
            "{estimate:z.2f} (95% range {hdi_low:z.2f} to {hdi_high:z.2f})".format(**rows.loc[name])
            for name in ("slope", "intercept", "mean")
        )
        anchors = drift.drift_sentence(self.anchors, "the second fit")
        if (self.anchors["status"] == drift.DRIFTED).any():
            anchors += (
                " They were kept in the link, as you asked."
                if self.anchors["used"].all()
                else f" The link rests on the other {self.anchors['used'].sum():,}."
            )
        return [
            f"On the second fit's scale, the first fit's persons average {mean}, against "
            f"{other.mean:z.2f} for its own.",
            f"To move an ability to that scale, multiply it by {slope} and add {intercept}.",
            anchors,
        ]

    def form_notes(self) -> list[str]:
        """Cautions about the table of raw scores."""
        notes, fits = [], (self.fit, self.to)
        for ordinal, fit, curves, items in zip(
            _ORDINALS, fits, self.curves, self.forms, strict=True
        ):
            form, answered = list(items), fit.responses.answered
            if answered[:, form].sum(axis=1).max() < 0.9 * len(form):
                notes.append(
                    f"Nobody in the {ordinal} fit took all {len(form):,} items of its form. For a "
                    "table of one booklet, choose its items."
                )
            falls = (curves.items["a"][:, form] < 0).mean(axis=0) > 0.975
            if falling := [fit.responses.items[k] for k in np.array(form)[falls]]:
                notes.append(
                    f"In the {ordinal} fit, abler persons get fewer points on {listed(falling)}. "
                    "Reverse or drop such items before you use raw scores."
                )
        return notes

    def _with_draws(self) -> tuple[Vector, Vector]:
        return np.r_[self.slope, self.draws["slope"]], np.r_[
            self.intercept, self.draws["intercept"]
        ]

    def _display(self) -> Display:
        title = f"{self.fit.responses.name} on the scale of {self.to.responses.name}"
        lines = [*self.warnings, *self.findings(), *self.notes]
        return Display(title, lines, self.constants().set_index("quantity"))


def link(
    fit: Fit, to: Fit, *, anchors: Sequence[str] | None = None, keep_drifted: bool = False
) -> ScaleLink:
    """Puts one fit on another's scale through their common items, by Stocking and Lord's method.

    It is done for each pair of draws, so the link has the uncertainty of both fits.

    Args:
        fit: The one to move, such as this year's form.
        to: The one whose scale is kept.
        anchors: Names or patterns. By default, every item that both fits have, in any letter case.
        keep_drifted: Use the anchors that have drifted too. By default they are left out.
    """
    for ordinal, each in zip(_ORDINALS, (fit, to), strict=True):
        if not isinstance(each, Fit):
            raise InputError(
                f"The {ordinal} thing to link must be a fit. `load_fit` opens a saved one."
            )
        if each.model.latent.multidimensional:
            raise InputError(
                f"The {ordinal} fit has several dimensions, and a link is for one. Fit each "
                "dimension's items alone, and link those fits."
            )
    common = CommonItems.of(fit, to, anchors)
    size = min(_DRAWS, *(x.draws["a"][..., 0].size for x in (fit, to)))
    return through(fit, to, common, item_curves(fit, size), item_curves(to, size), keep_drifted)


def through(
    fit: Fit, to: Fit, common: CommonItems, own: Curves, other: Curves, keep_drifted: bool = False
) -> ScaleLink:
    """`link`, from the two fits' curves."""
    itself = np.array_equal(own.items["a"], other.items["a"]) and _same_answers(fit, to)
    if not itself:  # fits from one seed have their random numbers in common
        other = other.of_draws(np.r_[0, len(other.items["a"]) - 1 : 0 : -1])
    first, second = own.of_items(common.own), other.of_items(common.other)
    slopes = np.array([x.items["a"][0] * x.sd for x in (first, second)])
    if np.median(slopes.prod(axis=0)) < 0:
        raise InputError(
            "Most common items rise with ability in one fit and fall in the other, so the two "
            "scales run in opposite directions. Score the items alike in both, and fit again."
        )
    table = drift.anchor_table([fit.responses.items[k] for k in common.own], first, second)
    drifted = (table["status"] == drift.DRIFTED).to_numpy()
    if not (keep_drifted or drift.agreed(drifted)):
        raise InputError(
            f"{drifted.sum():,} of the {len(drifted):,} anchors disagree with the others "
            f"({listed(table['item'][drifted])}), so nothing says which have kept their meaning. "
            "Check that items of one name are the same, and are scored alike. Then choose the "
            "anchors that you trust, or keep the drifted ones."
        )
    used = ~drifted | keep_drifted
    table.insert(2, "used", used)
    # An anchor that falls in both fits would otherwise cancel one that rises.
    signs = np.where(slopes.sum(axis=0) < 0, -1.0, 1.0)[used]
    totals = [x.of_items(np.flatnonzero(used)).total(POINTS, signs) for x in (first, second)]
    slope, intercept = stocking_lord(*totals)
    rises = np.diff(np.array(totals)[..., abs(POINTS) == 1]) > 0
    if not 1 / _SLOPE_LIMIT < slope[0] < _SLOPE_LIMIT or rises.mean(axis=1).min() < 0.975:
        raise InputError(
            f"The anchors ({listed(table['item'][used])}) say too little about ability to link the "
            "fits. It takes more persons, or anchors that go with the other items."
        )
    slope = slope * other.sd / own.sd
    intercept = other.mean + other.sd * intercept - slope * own.mean
    draws = pd.DataFrame({"slope": slope[1:], "intercept": intercept[1:]})
    notes = (*common.notes, *_notes(fit, to, itself))
    return ScaleLink(
        fit,
        to,
        slope=float(slope[0]),
        intercept=float(intercept[0]),
        anchors=table,
        draws=draws,
        notes=notes,
        warnings=tuple(_warnings(fit, to, table)),
        curves=(own, other),
        forms=(_form(fit, None), _form(to, None)),
    )


def _notes(fit: Fit, to: Fit, itself: bool) -> list[str]:
    if itself:
        return ["The two fits are one and the same, so the link changes nothing."]
    notes = []
    if _same_answers(fit, to):
        notes.append(
            "The two fits are of the same answers. The intervals take them for separate samples, "
            "and so are too wide."
        )
    if fit.model.testlets or to.model.testlets:
        notes.append(
            "A fit with testlets is linked by its draws as they are, with any pooling in them. In "
            "small samples of very unlike forms, that can bias a link."
        )
    if fit.model.response.formula != to.model.response.formula:
        notes.append(
            f"The fits have different response models ({fit.model.title}; {to.model.title}). Their "
            "expected scores are matched, and the linked items keep the first fit's model."
        )
    return notes


def _warnings(fit: Fit, to: Fit, anchors: pd.DataFrame) -> list[str]:
    warnings = []
    for ordinal, each in zip(_ORDINALS, (fit, to), strict=True):
        if not each.diagnostics.converged:
            problems = " ".join(each.diagnostics.problems)
            lead = f"The {ordinal} fit did not converge, so do not rely on this link."
            warnings.append(f"{lead} {problems}".strip())
        if notice := provisional.notice(each):
            warnings.append(f"The {ordinal} fit: {notice}")
    used = anchors["used"]
    if used.sum() < FEWEST_COMMON_ITEMS:
        warnings.append(
            f"The link rests on {counted(used.sum(), 'anchor')}. With so few, a change in one is "
            "hard to see, and would pass for a difference in ability."
        )
    if (used & (anchors["status"] == drift.DRIFTED)).any():
        warnings.append(
            "Drifted anchors were kept, so their change passes for a difference in ability."
        )
    return warnings


def _same_answers(fit: Fit, to: Fit) -> bool:
    return np.array_equal(fit.responses.scores, to.responses.scores)


def _form(fit: Fit, chosen: Sequence[str] | None) -> tuple[int, ...]:
    if chosen is None:
        return tuple(np.flatnonzero(fit.responses.answered.any(axis=0)).tolist())
    if not (found := named_items(chosen, fit.responses.items)):
        raise InputError("A form needs at least one item.")
    return tuple(found)


def _summary(labels: dict[str, object], name: str, values: Vector) -> pd.DataFrame:
    """From the estimates, with their draws below them."""
    low, high = hdi(values[1:])
    numbers = {name: values[0], "se": values[1:].std(axis=0), "hdi_low": low, "hdi_high": high}
    return pd.DataFrame(labels | numbers)
