"""Infit and outfit: whether answers are as noisy as the model expects, which makes both 1."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from irt_core.analysis.checks.groups import Mask, answers_of, weights_of
from irt_core.analysis.checks.replicates import RESIDUAL_DRAWS, affordable, residual_batches
from irt_core.analysis.checks.verdicts import (
    FEWEST_PERSONS,
    Check,
    judge,
    named,
    p_values,
    withheld_if_few,
    worst_first,
)
from irt_core.data.values import counted
from irt_core.posterior.fit import Fit

FEWEST_ITEMS = 5
# The customary range within which misfit does a test little harm.
HARMLESS = (0.7, 1.3)


@dataclass(frozen=True)
class MeanSquares:
    """Tables: item or person, answers, infit, infit_p, outfit, outfit_p, z, flagged.

    z is that of a person's infit, or of an item's more extreme one. The worst row is first.
    """

    items: Check
    persons: Check


def mean_squares(fit: Fit, persons: Mask | None = None) -> MeanSquares:
    responses = fit.responses
    answered = answers_of(responses, persons)
    per_item, per_person = answered.sum(axis=0), answered.sum(axis=1)
    weight = weights_of(responses, answered) @ answered
    by_item, by_person = [], []  # (draw, source, infit or outfit, item or person)
    for batch in residual_batches(fit, answered, affordable(fit, RESIDUAL_DRAWS)):
        item_sums, rows, values = np.zeros(()), [], []
        for part in batch:
            squares = part.raw**2
            terms = np.broadcast_arrays(
                squares, squares / part.variance, part.variance * part.answered
            )
            item_sums = item_sums + np.stack([term @ part.weights for term in terms])
            person_sums = np.stack([term.sum(axis=-2) for term in terms])
            rows.append(part.rows)
            values.append(_ratios(person_sums, per_person[part.rows]))
        by_item.append(_ratios(item_sums, weight))
        by_person.append(np.concatenate(values, axis=-1))
    order = np.concatenate(rows)
    kept = np.flatnonzero(per_person[order])
    kept = kept[np.argsort(order[kept])]
    names = pd.Index(responses.persons)[order[kept]]
    of_persons = _persons(names, np.concatenate(by_person)[..., kept], per_person[order[kept]])
    return MeanSquares(
        _items(fit, np.concatenate(by_item), per_item),
        # One person can stand out alone, but cannot vouch for a group.
        withheld_if_few(of_persons, answered) if of_persons.flagged is False else of_persons,
    )


def _ratios(sums: np.ndarray, answers: np.ndarray) -> np.ndarray:
    squares, standardised, variance = sums
    ratios = np.stack([squares / variance.clip(1e-10), standardised / answers.clip(1e-9)], axis=2)
    return ratios.clip(1e-10).astype(np.float32)


def _items(fit: Fit, values: np.ndarray, answers: np.ndarray) -> Check:
    tested = fit.responses.varies & (answers >= FEWEST_PERSONS)
    judged = judge(np.log(values[:, 0]), np.log(values[:, 1]), tested)
    columns = {"item": fit.responses.items} | _columns(values, answers, tested)
    table = worst_first(pd.DataFrame(columns | judged.most_extreme()))
    flagged = table[table["flagged"]]
    sentences = [
        f"{words} than the model expects: {named(rows['item'])}."
        for words, rows in (
            ("Noisier", flagged[flagged["z"] > 0]),
            ("More predictable", flagged[flagged["z"] < 0]),
        )
        if len(rows)
    ]
    if flagged[["infit", "outfit"]].stack().between(*HARMLESS).all():
        sentences.append("The misfit is beyond chance but small: all lie between 0.7 and 1.3.")
    verdict = {
        None: "No item has enough varied answers for this check.",
        False: f"Of {counted(int(tested.sum()), 'item')} tested, none has an infit or outfit "
        "further from 1 than chance allows.",
        True: " ".join([f"Misfit in {counted(len(flagged), 'item')}.", *sentences]),
    }[judged.outcome]
    return Check(judged.outcome, verdict, table, limit=judged.limit, draws=len(values))


def _persons(names: pd.Index, values: np.ndarray, answers: np.ndarray) -> Check:
    tested, logs = answers >= FEWEST_ITEMS, np.log(values)
    # One lucky answer can make a person's outfit anything, so flags rest on infit.
    judged = judge(logs[:, 0, 0], logs[:, 1, 0], tested, two_sided=False)
    columns = {"person": names} | _columns(values, answers, tested)
    table = worst_first(pd.DataFrame(columns | {"z": judged.z, "flagged": judged.flagged}), False)
    if judged.outcome is None:
        verdict = f"Person fit needs {FEWEST_ITEMS} answers from a person, and nobody gave as many."
        return Check(None, verdict, table, draws=len(values))
    # On a short test no one person can stand out, but many careless ones widen the spread.
    spread = values[:, :, 0, tested].std(axis=-1)[..., None]
    uneven = bool(judge(spread[:, 0], spread[:, 1], two_sided=False).outcome)
    flagged = table["person"][table["flagged"]]
    verdict = ""
    if uneven:
        verdict = "Persons differ more than the model allows in how consistently they answer. "
    verdict += (
        f"{len(flagged):,} of {tested.sum():,} answered more erratically than chance allows: "
        f"{named(flagged)}. Their scores may not mean what others' do."
        if len(flagged)
        else f"No single person of {tested.sum():,} answered more erratically than chance allows."
    )
    outcome = judged.outcome or uneven
    return Check(outcome, verdict, table, limit=judged.limit, draws=len(values))


def _columns(values: np.ndarray, answers: np.ndarray, tested: Mask) -> dict[str, np.ndarray]:
    # Outfit has so long a tail that one draw could carry its mean.
    infit, outfit = np.where(answers > 0, np.median(values[:, 0], axis=0), np.nan)
    p = np.where(tested, p_values(values[:, 0], values[:, 1]), np.nan)
    return {"answers": answers, "infit": infit, "infit_p": p[0], "outfit": outfit, "outfit_p": p[1]}
