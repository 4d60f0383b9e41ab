"""New persons, scored against a saved fit."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import pandas as pd

from irt_core.analysis.items import review
from irt_core.data.reading.read import Source, read_responses
from irt_core.data.responses import Responses
from irt_core.data.values import counted, listed
from irt_core.errors import InputError
from irt_core.models.structure import covariate_named
from irt_core.posterior.calibration import UNKNOWN, Calibration, levels_among
from irt_core.posterior.fit import Fit
from irt_core.posterior.predictive import integrator
from irt_core.scoring.scale import Scale
from irt_core.scoring.warm import warm_refusal, warm_scores


def score(
    fit: Fit, answers: Source, scale: Scale | None = None, *, wle: bool = False, **options: Any
) -> pd.DataFrame:
    """EAP scores for new persons, in the columns of `fit.persons`.

    Args:
        answers: A DataFrame, an array or a file's path. It is read by the fit's item names and
            coding, and an array by the items' order.
        scale: Also gives the scores on this scale.
        wle: Also gives Warm's weighted likelihood estimate, `wle`, and its standard error
            `wle_se`. For the fit's own persons, pass `fit.responses` as the answers.
        **options: Those of `read_responses`.
    """
    answers = read_answers(fit, answers, **options)
    warm = warm_scores(fit, answers) if wle else None
    scores = pd.concat([integrator(fit).scores(answers), warm], axis=1)
    return scale.added_to(scores, fit) if scale else scores


def own_scores(fit: Fit, scale: Scale | None = None) -> pd.DataFrame:
    """`fit.persons`, with Warm's score."""
    warm = warm_scores(fit, fit.responses)
    scores = (fit.persons if len(fit.persons) else integrator(fit).own_scores()).join(warm)
    return scale.added_to(scores, fit) if scale else scores


def read_answers(fit: Fit, answers: Source, **options: Any) -> Responses:
    answers = read_responses(answers, like=fit.responses, **options)
    _check_items(answers, fit.responses)
    return answers


def score_with_cautions(fit: Fit, answers: Responses) -> tuple[pd.DataFrame, list[str]]:
    return score(fit, answers, wle=not warm_refusal(fit)), cautions(fit, answers)


def cautions(fit: Fit, answers: Responses) -> list[str]:
    """What a reader of these scores has to know."""
    found = []
    if not fit.diagnostics.converged:
        found.append("The fit did not converge, so do not rely on these scores.")
    found += item_cautions(fit) + answer_cautions(fit, answers)
    if fit.model.latent.has_regression or fit.model.latent.has_waves:
        found.append(
            "These scores rest on a person's own answers. Those in the fit also draw on "
            "covariates, clusters or other waves, so they differ."
        )
    return found


def answer_cautions(fit: Fit, answers: Responses, by_group: bool = True) -> list[str]:
    """Of new persons' answers. `by_group` says whether their group sets their prior."""
    found, took_part = [], answers.answered.any(axis=1)
    if silent := int((~took_part).sum()):
        found.append(f"No score for {counted(silent, 'person')} who answered nothing.")
    on_prior = answers.answered.any(axis=0) & ~fit.responses.varies
    if unsure := listed(compress(answers.items, on_prior)):
        found.append(f"The fit's estimates for {unsure} rest on the prior, as no answers varied.")
    factors = Calibration(fit).factors[0 if by_group else 1 :]
    for factor in {factor.name: factor for factor in factors if factor}.values():
        strange = (levels_among(factor, answers) == UNKNOWN) & took_part
        if not (column := covariate_named(answers, factor.name)):
            found.append(f"The file has no column {factor.name!r}, so no score takes it in.")
        elif strange.any():
            values = answers.covariates[column][strange].fillna("").unique()
            found.append(
                f"The fit does not know {listed(values)} in {factor.name!r}, so that column is "
                f"left out of the scores of {counted(int(strange.sum()), 'person')}."
            )
    return found


def item_cautions(fit: Fit, items: Sequence[str] | None = None) -> list[str]:
    """What the item review means for any score from this fit, or from some of its items."""
    rows = review.review_items(fit)
    suspect = rows["verdict"].isin([review.CHECK_KEY, review.REVERSED])
    found = []
    opposed = [item for sets in review.open_directions(fit, rows) for item in sets.opposed]
    if any(items is None or item in items for item in opposed):
        found.append(
            "Two sets of items run against each other, so a high score may mean the opposite of "
            "what you intend. Pick the direction in the item review."
        )
    elif wrong := listed(x for x in rows["item"][suspect] if items is None or x in items):
        found.append(f"The item review finds {wrong} probably reversed or wrongly keyed.")
    return found


def _check_items(answers: Responses, fitted: Responses) -> None:
    if answers.items != fitted.items or answers.labels != fitted.labels:
        raise InputError(
            "These responses do not have the fit's items and categories. Read them with "
            "read_responses(path, like=fit.responses)."
        )
