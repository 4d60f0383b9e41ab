"""Short forms: the best few items, and what they can promise."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from irt_core.analysis.items import review
from irt_core.data.reading.matching import named_items
from irt_core.data.values import listed
from irt_core.decisions import wording
from irt_core.decisions.accuracy import Judgement, Rule, judge, summarised
from irt_core.decisions.assembly import Constraints, dependable_information
from irt_core.decisions.blueprint import Blueprint, content_areas, minimums
from irt_core.decisions.cuts import abilities_of, check_within, raw_scores_at
from irt_core.decisions.marking import Marker
from irt_core.decisions.pass_marks import marker_for
from irt_core.decisions.standard import (
    ABILITY,
    KINDS,
    Names,
    Numbers,
    names,
    numbers,
    standard_of,
)
from irt_core.display import Display, Displayed
from irt_core.errors import InputError
from irt_core.models.patterns import Indices
from irt_core.models.priors import Vector
from irt_core.posterior.fit import Fit
from irt_core.scoring.scale import Scale

_POINTS_IN_RANGE, _MOST_LENGTHS = 9, 8
# Verdicts of the item review on items that would look informative, or that nothing is known of.
_UNSOUND = review.CHECK_KEY, review.REVERSED, review.REDUNDANT, review.NOT_JUDGED


@dataclass(frozen=True, eq=False, repr=False)
class ShortForm(Displayed):
    """What `short_form` returns.

    Attributes:
        items: The form's, in the test's order: item, area, forced, and its mean information at
            the abilities aimed at.
        cuts: cut, ability, and the raw_score that matches on this form, out of top_score.
        figures: figure, estimate, low, high and plug_in. `information` is the form's least at the
            abilities aimed at; the others are those of `cut`.
        lengths: The best form of several lengths: length, then information and accuracy, each
            with _low, _high and _plug_in.
        findings: The figures in plain words.
        cautions: What a reader of them has to know.
    """

    blueprint: Blueprint
    items: pd.DataFrame
    cuts: pd.DataFrame
    figures: pd.DataFrame
    lengths: pd.DataFrame
    rule: Rule
    findings: list[str]
    cautions: list[str]

    def _display(self) -> Display:
        title = f"Short form of {len(self.items)} items"
        return Display(title, [*self.findings, *self.cautions], self.items.set_index("item"))


@dataclass(frozen=True, eq=False)
class Assembler:
    fit: Fit
    blueprint: Blueprint

    @cached_property
    def marker(self) -> Marker:
        """Of the test that the items are chosen from."""
        return marker_for(self.fit, self.blueprint.standard)

    @cached_property
    def cuts(self) -> Vector:
        return abilities_of(self.marker, self.blueprint.standard)

    @cached_property
    def aims(self) -> Vector:
        if not (between := self.blueprint.between):
            return self.cuts
        check_within(self.marker.exam, np.array(between))
        return np.linspace(between[0], between[1], _POINTS_IN_RANGE)

    @cached_property
    def unsound(self) -> dict[str, str]:
        """With their verdicts. A bank vouches for its items, even if nobody met them here."""
        rows = review.review_items(self.fit)
        banked = rows.index.isin(self.fit.layout.known[0]) & (rows["verdict"] == review.NOT_JUDGED)
        rows = rows[rows["verdict"].isin(_UNSOUND) & ~banked]
        return dict(zip(rows["item"], rows["verdict"], strict=True))

    @cached_property
    def constraints(self) -> Constraints:
        items, exam = self.fit.responses.items, self.marker.exam
        offered = np.isin(np.arange(len(items)), exam.own)
        if others := [
            items[k] for k in named_items(self.blueprint.include, items) if not offered[k]
        ]:
            raise InputError(f"The form is of one scale, and {listed(others)} measure another too.")
        sound = np.array([item not in self.unsound for item in items])
        return Constraints.of(self.blueprint, items, offered, sound)

    @cached_property
    def information(self) -> Vector:
        """(item, aim). Maximum likelihood chooses by its estimates, as other software does."""
        exam = self.marker.exam
        items = exam.judging.items()
        part = slice(1, None) if self.fit.diagnostics.has_chains else slice(1)
        items = {name: values[part] for name, values in items.items()}
        return dependable_information(self.fit.model.response, items, self.aims)

    def form(self, length: int) -> Marker:
        return Marker(self.marker.exam, self.constraints.best(self.information, length))

    def rule(self, form: Marker) -> Rule:
        by = self.blueprint.standard.rule
        return Rule.of(form, by, self.cuts, raw_scores_at(form, self.cuts), whole=True)

    def figures(self, form: Indices, judgement: Judgement) -> pd.DataFrame:
        items, response = self.marker.exam.judging.items(form), self.fit.model.response
        least = np.min([response.information(items, x[None]).sum((1, 2)) for x in self.aims], 0)
        first = pd.DataFrame([summarised(least)], ["information"])
        return pd.concat([first, judgement.figures.loc[0]]).rename_axis("figure")

    def lengths(self) -> list[int]:
        """Closer together among the short ones, where an item matters most."""
        shortest, longest = self.constraints.shortest(), int(self.constraints.allowed.sum())
        spread = np.geomspace(min(max(shortest, 2), longest), longest, _MOST_LENGTHS)
        return sorted({self.blueprint.length, *np.rint(spread).astype(int).tolist()})


def short_form(
    fit: Fit,
    length: int,
    ability: Numbers = None,
    *,
    scaled: Numbers = None,
    raw_score: Numbers = None,
    share: Numbers = None,
    between: tuple[float, float] | None = None,
    include: Names = None,
    exclude: Names = None,
    areas: str | Mapping[str, Names] | None = None,
    minimum: int | Mapping[str, int] | None = None,
    rule: str | None = None,
    dimension: str | None = None,
    scale: Scale | None = None,
) -> ShortForm:
    """Chooses the items that measure best at the pass marks, or over a range of ability.

    The marks, `rule`, `dimension` and `scale` are as for `cut`. A raw score or a share is that of
    the whole test.

    Args:
        between: The range of ability. Accuracy is then at its middle, unless marks are given too.
        include: Items that must be in the form, by name, by pattern such as "M*" or by range.
        exclude: Items that must not be. Nor are those that the item review finds reversed, wrongly
            keyed or redundant, or cannot judge, unless they are included.
        areas: Each content area's items, or the name of an item feature. See `content_areas`.
        minimum: The fewest items from each area, by default 1. A mapping sets those of some
            areas, and leaves the others at 1.
    """
    given = dict(zip(KINDS, (ability, scaled, raw_score, share), strict=True))
    if (ends := numbers(between)) and not any(map(numbers, given.values())):
        given[ABILITY] = float(np.mean(ends))
    if isinstance(areas, str):
        areas = content_areas(fit, areas)
    by_area = {str(area): names(items) for area, items in (areas or {}).items()}
    standard = standard_of(given, rule, None, dimension, scale)
    wanted = names(include), names(exclude), by_area, minimums(by_area, minimum)
    return assemble(fit, Blueprint(length, standard, ends, *wanted))


def form_refusal(fit: Fit) -> str:
    """Why no form can be chosen from this fit, or "" if one can."""
    if not fit.model.testlets:
        return ""
    return (
        "Items in a passage do not add their information up, so no short form is chosen from a "
        "fit with testlets. Choose the items yourself, and set a pass mark on those alone."
    )


def assemble(fit: Fit, blueprint: Blueprint, other_lengths: bool = True) -> ShortForm:
    if why := form_refusal(fit):
        raise InputError(why)
    assembler, figures = Assembler(fit, blueprint), {}
    exam, constraints = assembler.marker.exam, assembler.constraints
    for length in assembler.lengths() if other_lengths else [blueprint.length]:
        rule = assembler.rule(marker := assembler.form(length))
        figures[length] = assembler.figures(marker.form, judge(exam, rule))
        if length == blueprint.length:
            chosen, its_rule = marker, rule
    form, areas = chosen.form, np.array(list(blueprint.areas), object)
    items = pd.DataFrame(
        {
            "item": [exam.fit.responses.items[k] for k in form],
            "area": [", ".join(areas[own]) for own in constraints.areas.T[form]],
            "forced": constraints.forced[form],
            "information": assembler.information[form].mean(axis=1),
        }
    )
    cuts = pd.DataFrame({"cut": range(1, len(assembler.cuts) + 1), "ability": assembler.cuts})
    if scale := blueprint.standard.scale:
        cuts["scaled"] = scale.of(assembler.cuts, exam.fit)
    cuts = cuts.assign(raw_score=raw_scores_at(chosen, assembler.cuts), top_score=exam.top(form))
    lengths = pd.DataFrame(
        {"length": length}
        | {
            name if column == "estimate" else f"{name}_{column}": own[column][name]
            for name in ("information", "accuracy")
            for column in own
        }
        for length, own in figures.items()
    )
    own = figures[blueprint.length]
    barred = (exam.fit.responses.items[k] for k in exam.own if not constraints.allowed[k])
    left_out = {item: assembler.unsound[item] for item in barred if item in assembler.unsound}
    findings = wording.form_findings(blueprint, cuts, own, lengths, left_out)
    cautions = wording.fit_cautions(fit, None, list(items["item"]))
    return ShortForm(
        blueprint, items, cuts, own.reset_index(), lengths, its_rule, findings, cautions
    )
