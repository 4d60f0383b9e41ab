"""The persons' scores, and all estimates against a known truth."""

import numpy as np

from irt_core.analysis.items.review import REVERSED, review_items
from irt_core.analysis.persons import dimensions, scales, scores
from irt_core.analysis.persons.plausible import MAX_VALUES, N_VALUES, plausible_values
from irt_core.analysis.pooling.recovery import against_truth, recovery
from irt_core.charts.estimates import truth_plot
from irt_core.charts.persons import conversion_plot, score_plot
from irt_core.data.values import counted
from irt_core.errors import InputError
from irt_core.scoring.persons import item_cautions
from irt_core.scoring.raw_scores import disorder, raw_score_table
from irt_core.scoring.warm import own_warm_scores, warm_refusal
from irt_core.views.blocks import (
    Beside,
    Blocks,
    Chart,
    Details,
    Download,
    Metric,
    Table,
    Text,
    Verdict,
    note,
)
from irt_core.views.cautions import other_truth
from irt_core.views.curves import has_one_scale
from irt_core.views.options import Number, Search, Several, Switch, one_of
from irt_core.views.registry import view
from irt_core.views.shown import Shown

WARM = Switch(
    "wle",
    "Add Warm's score",
    False,
    "The weighted likelihood estimate (WLE). Unlike the mean, it is not pulled toward the average.",
)
_SCALED = {"scaled": "score", "scaled_low": "hdi_low", "scaled_high": "hdi_high"}


@view("persons", "Persons", section="The test", applies=lambda fit: len(fit.persons))
def persons(shown: Shown) -> Blocks:
    if has_one_scale(shown.fit):
        yield from _on_one_scale(shown)
    elif not shown.in_report:  # which has each scale's reliability under Dimensions
        yield from _by_scale(shown)
    if not shown.in_report:
        yield found_persons(shown, "Person scores")
        yield Details("Plausible values", plausible(shown))


def _by_scale(shown: Shown) -> Blocks:
    meaning = "The share of the differences on this scale that its scores capture, from 0 to 1."
    for _, row in shown.first(scales.reliabilities).iterrows():
        yield Metric(f"Reliability: {row['dimension']}", f"{row['reliability']:.2f}", meaning)
    name = shown.ask(one_of("dimension", "Scale", dimensions.loadings(shown.fit).names))
    yield Chart(
        "Person scores",
        score_plot(shown.style, shown.first(scales.ranked_scores, name)),
        f"Each dot is a person's score on {name!r}, and the line is the range in which their "
        "ability probably lies. A large group is shown at even ranks.",
    )
    yield note("Columns without a dimension's name are for overall ability, their rescaled mean.")


def _on_one_scale(shown: Shown) -> Blocks:
    scored, reliability = shown.first(scores.scored), shown.first(scores.reliability)
    error = scores.typical_error(shown.fit)
    if shown.in_report:
        finding = (
            f"The {counted(len(scored), 'score')} have a reliability of {reliability:.2f}, where 1 "
            f"is perfect. A typical score is uncertain by {error:.2f}, and the scores' own SD is "
            f"{scores.score_moments(shown.fit)[1] ** 0.5:.2f}."
        )
        yield Verdict([finding])
        return
    meaning = "The share of the differences in ability that the scores capture, from 0 to 1."
    yield Metric("Reliability", f"{reliability:.2f}", meaning)
    yield Metric("Typical standard error", f"{error:.2f}")
    yield Metric("Persons scored", f"{len(scored):,}")
    meaning = "Persons who answered nothing. They get no score, and do not enter reliability."
    yield Metric("Unanswered", f"{len(shown.fit.persons) - len(scored):,}", meaning)
    ranked = shown.first(scores.ranked_scores)
    some = f" It shows {len(ranked)} persons at even ranks." if len(ranked) < len(scored) else ""
    scale = ", where ability has mean 0 and SD 1" if shown.fit.model.is_plain else ""
    yield Chart(
        "Person scores",
        score_plot(shown.style, ranked),
        f"Each dot is a person's score{scale}, and the line is the range in which their ability "
        f"probably lies.{some}",
    )


def found_persons(shown: Shown, name: str) -> Table:
    wanted = shown.ask(Search("person", "Find a person", "", "Part of an ID"))
    rows = shown.first(scores.person_scores)
    if not warm_refusal(shown.fit) and shown.ask(WARM):
        rows = rows.join(shown.first(own_warm_scores))
    return Table(name, shown.own(scores.find_persons(rows, wanted)), 3)


def plausible(shown: Shown) -> Blocks:
    yield Text(
        "Plausible values are random draws of each person's ability, and not scores for a person. "
        "Run your analysis once per column, and combine the results by Rubin's rules. They keep "
        "the relations with the columns in the model; any other relation comes out too weak."
    )
    count = shown.ask(Number("values", "Values for each person", N_VALUES, 1, MAX_VALUES))
    yield Table("Plausible values", shown.own(shown.first(plausible_values, count)))


@view(
    "truth",
    "Truth",
    section="Against the truth",
    applies=lambda fit: fit.responses.truth and len(fit.persons),
)
def truth(shown: Shown) -> Blocks:
    shown = shown.in_chosen_form()
    yield from other_truth(shown)
    summaries = shown.each(recovery)
    if shown.in_report:
        rows = summaries[shown.style]
        covered = np.average(rows["coverage"], weights=rows["estimates"])
        sentence = f"The data are simulated, and {covered:.0%} of the 95% intervals hold the truth."
        yield Verdict([sentence])
    else:
        compared = shown.each(against_truth)
        yield Chart(
            "Estimate against truth",
            truth_plot(compared),
            "A perfect estimate lies on the dashed line, and about 95% of the intervals should "
            "cross it. A large group is thinned in the chart, never in the table.",
        )
        label = "Every estimate and its truth as CSV"
        yield Download("Estimate against truth", shown.stacked(compared), label)
    yield Table("Recovery", shown.stacked(summaries), 3)


@view(
    "raw_scores",
    "Raw score table",
    page="score",
    section="From raw score to ability",
    applies=has_one_scale,
)
def raw_scores(shown: Shown) -> Blocks:
    every, scale = {item: item for item in shown.fit.responses.items}, shown.scale
    items = shown.ask(Several("items", "Items of the form", [], every, "All items"))
    try:
        rows = shown.first(raw_score_table, items or None, scale)
    except InputError:
        if shown.in_report:  # the test is too long
            return
        raise
    cautions = [*filter(None, [disorder(rows)])]
    reading = (
        "For a person who answers all these items, with points counted from 0. Scoring the "
        "answers themselves is a little more exact, since it weighs sharper items more."
    )
    if (shown.first(review_items)["verdict"] == REVERSED).any():
        reading += " A point on a reversed item counts like any other here, so totals say less."
    if shown.in_report:
        yield Text(" ".join([reading, *cautions, scale.meaning(shown.fit) if scale else ""]))
    else:
        yield Verdict([*shown.first(item_cautions), *cautions], "warning")
        yield Beside([Chart("Raw score to ability", conversion_plot(shown.style, rows), reading)])
    printed = rows.rename(columns={"mean": "ability"})
    if scale:
        printed = rows[["raw_score", "percentile", *_SCALED]].rename(columns=_SCALED)
    table = Table(
        "Raw score to ability",
        rows,
        0 if scale and scale.sd >= 30 else 1 if scale and scale.sd >= 3 else 2,
        {"mean": "ability"},
        hidden=("mean", "sd", "hdi_low", "hdi_high") if scale else (),
        significant=False,
        printed=printed,
        sheet="Raw scores",
    )
    yield Beside([table])
