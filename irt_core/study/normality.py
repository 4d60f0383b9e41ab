"""What assuming normal abilities costs, where a study fits one model with and without a shape."""

from dataclasses import replace

from irt_core.analysis.names import noun
from irt_core.models.latent.shapes import NORMAL_NAME, shape_name
from irt_core.models.model import Model
from irt_core.simulation.shapes import matching_shape
from irt_core.study.comparison import difference_text, excess_error
from irt_core.study.criteria import summary
from irt_core.study.results import SelectedFits

_FACTOR = "abilities"


def normality_findings(selection: SelectedFits) -> list[str]:
    """A sentence for each true shape, at the most persons selected. None for other studies."""
    if _FACTOR not in selection.plan.factors or not (pairs := _pairs(selection)):
        return []
    persons = ""
    if "n_persons" in selection.plan.factors:
        most = max(selection.levels("n_persons"))
        selection, persons = selection.narrowed(n_persons=most), f" and {most:,} persons"
    found = []
    for truth in sorted(selection.levels(_FACTOR), key=NORMAL_NAME.__eq__):
        wanted = matching_shape(truth)
        # Without the matching shape, the one with most freedom stands in.
        normal, shaped = max(pairs, key=lambda x: (_name(x[1]) == shape_name(wanted), _free(x[1])))
        both = selection.narrowed(model=[normal.name, shaped.name], **{_FACTOR: truth}).pairing()
        if truth == NORMAL_NAME:
            start, costs = f"allowing the {_name(shaped)} shape", _costs(both, shaped, normal)
        else:
            start, costs = "assuming normality", _costs(both, normal, shaped)
        found += [f"With {truth} abilities{persons}, {start} makes {costs}"] if costs else []
    return found


def _pairs(selection: SelectedFits) -> list[tuple[Model, Model]]:
    """Models that differ in nothing but that the second has a shape."""
    models = selection.models
    return [
        (x, y) for y in models for x in models if y.abilities and x == replace(y, abilities=None)
    ]


def _name(model: Model) -> str:
    return shape_name(model.abilities)


def _free(model: Model) -> int:
    return model.abilities.n_free if model.abilities else 0


def _costs(both: SelectedFits, model: Model, base: Model) -> str:
    coverage = summary(both, ["model"], ["coverage"]).set_index(["parameter", "model"])["coverage"]
    errors, held = [], []
    for parameter in ("a", "b"):
        for row in excess_error(both, base.name, parameter, []).to_dict("records"):
            size = difference_text(row["excess"], row["excess_se"], row["fits"])
            errors.append(f"{noun(parameter)} {size}")
            own, other = (coverage[parameter, x.name] for x in (model, base))
            held.append(f"{own:.0%} against {other:.0%} for {noun(parameter)}")
    if not errors:
        return ""
    return (
        f"the error in {' and in '.join(errors)}, against a {_name(base)} fit. The share of 95% "
        f"intervals that hold the truth is {', and '.join(held)}."
    )
