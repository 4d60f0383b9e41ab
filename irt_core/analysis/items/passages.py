"""What the passages of a testlet or bifactor fit add, and what it costs to ignore them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from irt_core.analysis.items.slopes import ability_unit
from irt_core.analysis.persons.scores import reliability, typical_error
from irt_core.data.values import counted, listed
from irt_core.errors import InputError
from irt_core.models.latent.testlets import SPECIFIC
from irt_core.models.model import Model
from irt_core.models.naming import renamed
from irt_core.models.priors import Vector
from irt_core.posterior.calibration import Calibration
from irt_core.posterior.fit import Fit
from irt_core.posterior.passage_information import information_by_part

CLEAR, SLIGHT, UNSURE = "clear", "slight or none", "cannot tell"
# In SDs of ability. Dependence is clear if a passage's is surely above the first, which is 6% of
# the variance that its items share, and slight if it is surely below the second, which is 20%.
_SOME, _MUCH, _SURE = 0.25, 0.5, 0.95
_NEAR_ZERO = 0.1
_TYPICAL_PERSONS = 9
_NEGLIGIBLE = 0.01  # of reliability


def passage_effects(fit: Fit) -> pd.DataFrame:
    """A row for each passage of a testlet or bifactor fit.

    Returns:
        passage, items, and the median, hdi_low and hdi_high of its SD. dependence is "clear",
            "slight or none" or "cannot tell". own_share is the passage's part of the variance
            that its items share. worth is the number of independent items like its own that would
            tell as much of the general ability, and information_share its part of the test's
            information; both are averages over the persons.
    """
    if not (passages := fit.layout.passages):
        raise InputError("This fit has no passages (testlets).")
    names = [sd.name for sd in passages.sds]
    rows = fit.population.set_index("parameter").loc[names, ["median", "hdi_low", "hdi_high"]]
    sds = np.array([fit.draws[name].ravel() for name in names]) / ability_unit(fit)
    steady = sds
    if fit.model.testlets and fit.model.testlets.bifactor:  # whose SDs noise alone can raise
        signs = np.sign(np.median(fit.draws[SPECIFIC.name], axis=(0, 1)))
        signed = passages.equivalent_sds(fit.draws, signs).values()
        steady = np.reshape(list(signed), sds.shape) / ability_unit(fit)
    sure = [(steady > _SOME).mean(axis=1) > _SURE, (sds < _MUCH).mean(axis=1) > _SURE]
    abilities, sizes = _typical_abilities(fit), np.array(list(map(len, passages.members)))
    by_part = information_by_part(fit, abilities, np.arange(fit.responses.n_items))
    together = by_part.mean(axis=(1, 2))
    alone = fit.model.curves.information(fit.item_draws(by_part.shape[1]), abilities)
    apart = np.array([alone[:, own].sum(axis=1).mean() for own in passages.members])
    columns = {
        "dependence": np.select(sure, [CLEAR, SLIGHT], UNSURE),
        "own_share": np.median(sds**2 / (1 + sds**2), axis=1),
        "worth": sizes * together[: len(sizes)] / apart,
        "information_share": together[: len(sizes)] / together.sum(),
    }
    first = pd.DataFrame({"passage": passages.names, "items": sizes})
    return first.join(rows.reset_index(drop=True)).assign(**columns)


def dependence_findings(rows: pd.DataFrame) -> list[str]:
    """From `passage_effects`."""
    total, kinds = counted(len(rows), "passage"), dict(list(rows.groupby("dependence")))
    if CLEAR in kinds:
        most = kinds[CLEAR].loc[kinds[CLEAR]["median"].idxmax()]
        found = [
            f"In {len(kinds[CLEAR]):,} of {total}, the items clearly share more than the general "
            f"ability: {listed(kinds[CLEAR]['passage'])}. The strongest is {most['passage']!r}, "
            f"with an SD of {most['median']:.2f}: its {most['items']} items tell as much as "
            f"{most['worth']:.1f} independent ones would."
        ]
    else:
        size = "near 0" if (rows["hdi_low"] < _NEAR_ZERO).all() else "small"
        found = [
            f"Of {total}, none clearly has items that share more than the general ability. "
            f"Every SD may be {size}, so a model without passages may do as well."
        ]
    if SLIGHT in kinds:
        found.append(f"Dependence is slight or absent in {listed(kinds[SLIGHT]['passage'])}.")
    if UNSURE in kinds:
        found.append(
            f"These data cannot tell whether it matters in {listed(kinds[UNSURE]['passage'])}."
        )
    return found


def without_passages(model: Model) -> Model:
    return renamed(replace(model, testlets=None, name=Model.name))


def quick_one_dimensional(fit: Fit) -> Fit | None:
    """The same model without its passages, by maximum likelihood, if that has a sound answer."""
    from irt_core.engines import fitting

    try:
        found = fitting.fit(fit.responses, without_passages(fit.model), engine="mml")
    except InputError:
        return None
    sound = found.diagnostics.converged and not (found.diagnostics.runaway or found.missing)
    return found if sound else None


def reliability_finding(fit: Fit, other: Fit) -> str:
    """`other` is a fit of the same data without the passages."""
    ours, claimed = reliability(fit), reliability(other)
    which = other.model.name if other.diagnostics.has_chains else "by maximum likelihood"
    text = (
        f"Allowing for the passages, the scores have a reliability of {ours:.2f}. A "
        f"one-dimensional fit ({which}) claims {claimed:.2f}"
    )
    if claimed - ours < _NEGLIGIBLE:
        return f"{text}, so it does not overstate it."
    errors = [typical_error(x) / ability_unit(x) for x in (fit, other)]
    excess = round(claimed, 2) - round(ours, 2)  # as shown, so that the sentence adds up
    return (
        f"{text}, which overstates it by {excess:.2f}. Its typical standard error is "
        f"{errors[1]:.2f} SDs of ability, in place of {errors[0]:.2f}."
    )


def passage_findings(fit: Fit) -> list[str]:
    found = dependence_findings(passage_effects(fit))
    other = quick_one_dimensional(fit) if len(fit.persons) else None
    return [*found, reliability_finding(fit, other)] if other else found


def _typical_abilities(fit: Fit) -> Vector:
    """Equally likely ones, among all of the fit's persons."""
    everybody, _ = Calibration(fit).stratum()
    shares = (np.arange(_TYPICAL_PERSONS) + 0.5) / _TYPICAL_PERSONS
    return everybody.prior(everybody.rows).quantiles(shares).mean(axis=(0, 1))
