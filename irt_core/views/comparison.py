"""Which fit predicts best, and how much the priors matter."""

from collections.abc import Sequence
from dataclasses import replace

from irt_core.analysis.checks.comparison import comparable, compare, leave_one_out
from irt_core.analysis.checks.groups import Mask
from irt_core.analysis.checks.sensitivity import prior_sensitivity
from irt_core.charts import checks as charts
from irt_core.views.blocks import Blocks, Chart, Download, Link, Table, Verdict, note
from irt_core.views.checks import check_view, chosen_group, verdict
from irt_core.views.options import Several
from irt_core.views.shown import Shown

_MOST_RIVALS = 7


@check_view("loo", "Compare models")
def loo(shown: Shown) -> Blocks:
    """Of one fit alone, the only chart is of Pareto k."""
    persons = chosen_group(shown)
    rivals = {x.id: x for x in shown.others if comparable(x.model, shown.fit.model)}
    if apart := [x.name for x in shown.others if x.id not in rivals]:
        yield note(f"Left out, as only one side follows persons over waves: {', '.join(apart)}.")
    chosen = list(rivals)
    if len(rivals) > _MOST_RIVALS:
        names = {key: x.name for key, x in rivals.items()}
        first = chosen[:_MOST_RIVALS]
        chosen = shown.ask(Several("rivals", "Compare with", first, names, most=_MOST_RIVALS))
    yield from comparison(shown.with_fits([*shown.fits, *(rivals[x] for x in chosen)]), persons)


def comparison(shown: Shown, persons: Mask | None = None, labels: Sequence[str] = ()) -> Blocks:
    """`labels` stand for the fits' names, where those differ in a word alone."""
    names = labels or [x.name for x in shown.fits]
    pairs = zip(names, shown.styles, strict=True)
    styles = {name: replace(style, name=name) if labels else style for name, style in pairs}
    predictions = dict(zip(names, shown.each(leave_one_out).values(), strict=True))
    check = compare(predictions, persons)
    yield Verdict([check.verdict], "unsure")
    if not all(x.fit.diagnostics.has_chains for x in shown.fits):
        yield note(
            "Maximum likelihood is scored by its log likelihood less its number of parameters, as "
            "in AIC. That is rough in a small sample."
        )
    if len(names) > 1:
        yield Chart(
            "Model comparison",
            charts.differences(styles, check),
            "Each person is predicted from all the others (PSIS-LOO), and further right is better. "
            "A line spans two standard errors each way: if it reaches 0, that fit may be as good.",
        )
    else:
        yield Link("model", "Fit another model to compare")
    yield Table("Model comparison", check.table.loc[:, :"converged"])
    yield Table("Other criteria", check.table[["fit"]].join(check.table.loc[:, "LPML":]), 1)
    yield note(
        "Higher is better for elpd and LPML, and lower for AIC, BIC, EAIC, EBIC and DIC, which "
        "need all persons. A count of parameters is unfair to pooling, so the verdict rests on LOO."
    )
    yield Chart(
        "Pareto k",
        charts.pareto_k(styles, check, min(x.k_limit for x in predictions.values())),
        "The score is rough for a person who is above the line and also sways the fit.",
    )
    yield Download("Predictions by person", check.detail, "Each person's figures as CSV")


@check_view("prior_sensitivity", "Prior sensitivity", applies=lambda x: x.diagnostics.has_chains)
def sensitivity(shown: Shown) -> Blocks:
    check, model = shown.first(prior_sensitivity), shown.fit.model
    yield verdict(check)
    reading = "The estimates that move most when every prior is made weaker or stronger."
    if (check.detail["reweighted_to"] != check.detail["power"]).any():
        reading += " Part of each move is extrapolated, so take its size as rough."
    if model.dif or model.bank:
        reading += " The priors of DIF and of a bank's items are held as they are."
    yield Chart("Prior sensitivity", charts.shifts(shown.style, check), reading)
    yield Table("Prior sensitivity", check.table, 3)
