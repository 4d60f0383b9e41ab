"""Whether a fit describes the data: each check is a verdict, a chart and its numbers."""

from functools import partial

from irt_core.analysis.checks import pairs, scores
from irt_core.analysis.checks.dependent_sets import model_for_pairs
from irt_core.analysis.checks.groups import Mask, groups
from irt_core.analysis.checks.mean_squares import mean_squares
from irt_core.analysis.checks.residuals import residual_checks
from irt_core.analysis.checks.verdicts import Check
from irt_core.charts import checks as charts
from irt_core.posterior.fit import Fit
from irt_core.views.blocks import (
    Beside,
    Blocks,
    Chart,
    Download,
    FitButton,
    Table,
    Tone,
    Verdict,
    note,
)
from irt_core.views.options import one_of
from irt_core.views.registry import view
from irt_core.views.shown import Shown

_EACH = 12
_SECTION = "Does the model describe the data?"
_BAND = "The band holds 95% of the data sets that the model makes, so most dots should lie in it."
_MAP = (
    f"A cross marks what is beyond chance. Of a long test, the {charts.MOST_ITEMS} most extreme "
    "items are shown."
)
_MEAN_SQUARES = (
    "Both are 1 when answers are as noisy as the model expects. Outfit reacts to a few great "
    "surprises, and infit to many small ones."
)
_TONES: dict[bool | None, Tone] = {True: "warning", False: "good", None: "unsure"}

check_view = partial(view, page="checks", section="")


def chosen_group(shown: Shown) -> Mask | None:
    if shown.in_report or not (masks := shown.first(_groups)):
        return None
    labels = {name: f"{name} ({mask.sum():,} persons)" for name, mask in masks.items()}
    return masks.get(shown.ask(one_of("group", "Check one group", labels, "Everybody")))


def _groups(fit: Fit) -> dict[str, Mask]:
    found = groups(fit.responses, fit.model)
    return {f"{column}: {level}": mask for (column, level), mask in found.items()}


def verdict(check: Check) -> Verdict:
    return Verdict([check.verdict], _TONES[check.flagged])


def _numbers(check: Check, name: str) -> Blocks:
    yield Table(name, check.table, 3, printed=False)
    if check.flagged is not None:
        yield note(
            f"A Bayesian p-value is the share of {check.draws} data sets from the model that "
            "exceed the real one: near 0 or 1 is suspect. Some are by chance, so a flag needs z "
            f"beyond {check.limit:.1f}, which allows for how many were tested."
        )


@check_view("total_scores", "Total scores", section=_SECTION)
def total_scores(shown: Shown) -> Blocks:
    persons = chosen_group(shown)
    check, reading = shown.first(scores.score_distribution, persons), _BAND
    yield verdict(check)
    if not shown.fit.responses.answered.all():
        reading += " Where items went unanswered, a total is scaled up to the longest test taken."
    if persons is not None:
        reading += (
            " A group also falls outside it if it is abler, or less so, than the fit assumes."
        )
    figure = charts.distribution(shown.style, check, "Total score", "Persons")
    yield Chart("Total scores", figure, reading)
    if not shown.in_report:
        yield from _numbers(check, "Features of the score distribution")
        yield Download("Score distribution", check.detail, "This chart as CSV")


@check_view("items_by_score", "Items by score", section=_SECTION)
def items_by_score(shown: Shown) -> Blocks:
    check = shown.first(scores.items_by_score, chosen_group(shown))
    yield verdict(check)
    if shown.in_report:
        return
    answered = list(check.table["item"][check.table["answers"] > 0])
    (items,) = shown.pages_of(answered, _EACH, "Items, the worst first")
    yield Chart(
        "Items by total score",
        charts.item_panels(shown.style, check, items),
        f"Each dot is a group of persons with similar totals. {_BAND} {charts.FLAG} marks an item "
        "that is further out than chance allows.",
    )
    yield from _numbers(check, "Items by total score")
    yield Download("Item scores in each group", check.detail, "These curves as CSV")


@check_view("odds_ratios", "Odds ratios")
def odds_ratios(shown: Shown) -> Blocks:
    reading = (
        "Each cell sets two items' odds ratio against the one that the model predicts. Rated items "
        "are split into low and high."
    )
    check = shown.first(pairs.odds_ratios, chosen_group(shown))
    return _pairs(shown, check, "odds_ratio", "Odds ratio", reading)


@check_view("q3", "Q3")
def q3(shown: Shown) -> Blocks:
    reading = "Q3 is the correlation of two items once ability is taken out, and should be near 0."
    return _pairs(shown, shown.first(pairs.q3, chosen_group(shown)), "q3", "Q3", reading)


def _pairs(shown: Shown, check: Check, statistic: str, name: str, reading: str) -> Blocks:
    yield verdict(check)
    if model := model_for_pairs(shown.fit, check.table):
        if any(x.model == model for x in shown.available):
            yield note(f"That model has been fitted: choose {model.name} above.")
        else:
            yield FitButton("Fit that model", [model])
    if check.flagged is not None:
        figure = charts.pair_map(check, shown.fit.responses.items, statistic, name)
        if shown.narrow:
            figure.update_xaxes(showticklabels=False, title="The same items, in order")
        yield Chart(f"{name} of item pairs", figure, f"{reading} {_MAP}")
        yield from _numbers(check, f"{name} of item pairs")


@check_view("item_fit", "Item fit")
def item_fit(shown: Shown) -> Blocks:
    check = shown.first(mean_squares, chosen_group(shown)).items
    reading = f"Each dot is an item. {_MEAN_SQUARES}"
    if not shown.fit.model.response.common_slope:
        reading += " With a slope for each item both stay near 1, so see the other checks too."
    return _mean_squares(shown, check, "Item infit and outfit", reading)


@check_view("person_fit", "Person fit")
def person_fit(shown: Shown) -> Blocks:
    check = shown.first(mean_squares, chosen_group(shown)).persons
    reading = f"Each dot is a person. {_MEAN_SQUARES} On a short test both vary widely by chance."
    if len(check.table) > charts.MOST_DOTS:
        reading += (
            f" The {charts.MOST_DOTS // 2:,} most erratic are shown, and a sample of the rest."
        )
    return _mean_squares(shown, check, "Person infit and outfit", reading)


def _mean_squares(shown: Shown, check: Check, name: str, reading: str) -> Blocks:
    yield verdict(check)
    yield Chart(name, charts.infit_outfit(shown.style, check), reading)
    yield from _numbers(check, name)


@check_view("residuals", "Residuals")
def residuals(shown: Shown) -> Blocks:
    check = shown.first(residual_checks, chosen_group(shown)).standardised
    yield verdict(check)
    if check.flagged is not None:
        yield Chart(
            "Standardised residuals",
            charts.zone_map(check, shown.fit.responses.items),
            f"Each cell is the observed less the expected score, in standard errors. {_MAP}",
        )
        yield from _numbers(check, "Standardised residuals")
    yield Table("The most surprising answers", check.detail, 1)


@check_view("latent_residuals", "Latent residuals")
def latent_residuals(shown: Shown) -> Blocks:
    check = shown.first(residual_checks, chosen_group(shown)).latent
    yield verdict(check)
    figure = charts.distribution(shown.style, check, "Latent residual", "Density")
    reading = (
        "A latent residual is the luck that it took to give an answer. Under a right model, they "
        "follow the normal curve."
    )
    yield Beside([Chart("Latent residuals", figure, reading)])
    figure = charts.latent_items(shown.style, check)
    reading = "Each dot is an item, and should lie near the middle of the cross."
    yield Beside([Chart("Latent residuals by item", figure, reading)])
    yield from _numbers(check, "Latent residuals by item")
