"""Standardised residuals, on the scale of the scores, and latent ones, on a normal scale."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from irt_core.analysis.checks.groups import Mask, answers_of, weights_of
from irt_core.analysis.checks.replicates import (
    RESIDUAL_DRAWS,
    Residuals,
    affordable,
    residual_batches,
)
from irt_core.analysis.checks.verdicts import (
    FEWEST_PERSONS,
    Check,
    judge,
    named,
    withheld_if_few,
    worst_first,
)
from irt_core.data.values import counted
from irt_core.models.priors import Vector
from irt_core.posterior.fit import Fit
from irt_core.posterior.grid import chunks

# Of the linear predictor, in logits.
_ZONE_EDGES = np.array([-2.5, -1.5, -0.5, 0.5, 1.5, 2.5])
ZONES = ("far too hard", "very hard", "hard", "well matched", "easy", "very easy", "far too easy")
# Below this, a zone's sum is decided by one or two answers.
_LEAST_VARIANCE = 2.0
_MOST_SURPRISES = 200
_BAR, _N_BARS = 0.25, 32
_FEATURES = ("mean", "sd", "trend")


@dataclass(frozen=True)
class ResidualChecks:
    # table: item (missing for all items together), zone, answers, residual, p_value, z, flagged.
    # detail: person, item, score, residual, for the most surprising answers.
    standardised: Check
    # table: item, answers, each of mean, sd and trend with its p-value, z, flagged.
    # detail: residual, and its observed, expected, low and high density.
    latent: Check


def residual_checks(fit: Fit, persons: Mask | None = None) -> ResidualChecks:
    answered = answers_of(fit.responses, persons)
    edges = _ZONE_EDGES * fit.model.response.link_scale
    cells = np.zeros(answered.shape, np.float32)
    totals = []
    for batch in residual_batches(fit, answered, affordable(fit, RESIDUAL_DRAWS)):
        sums = [np.zeros(())] * 3
        for part in batch:
            cells[part.rows] += part.standardised()[:, 0].sum(axis=0).T
            latent = latent_residuals(part)
            parts = _zone_sums(part, edges), _moments(part, latent), _bars(part, latent)
            sums = [total + more for total, more in zip(sums, parts, strict=True)]
        totals.append(sums)
    zones, moments, bars = map(np.concatenate, zip(*totals, strict=True))
    cells /= len(zones)
    return ResidualChecks(
        withheld_if_few(_standardised(fit, zones, cells), answered),
        _latent(
            fit, moments, bars, answered.sum(axis=0), weights_of(fit.responses, answered) @ answered
        ),
    )


def latent_residuals(part: Residuals) -> Vector:
    """A standard normal draw, confined to the stretch of its range that gives the answer.

    For a probit item that is Albert and Chib's latent response less its linear predictor.
    """
    categories = np.arange(part.chances.shape[2])[:, None]
    scores = part.scores[0, 0][:, None]
    below, at = (
        (part.chances * mask).sum(axis=2) for mask in (categories < scores, categories == scores)
    )
    # A replicated answer is the higher, the smaller the uniform number that made it.
    shares = np.stack([below + at * part.uniform[:, 0], 1 - part.uniform[:, 1]], axis=1)
    return ndtri(shares.clip(1e-15, 1 - 1e-15)) * part.answered


def _zone_sums(part: Residuals, edges: Vector) -> Vector:
    """(draw, [real, replicated, variance, answers], item, zone)."""
    shape = (len(part.raw), len(part.answered), len(ZONES))
    starts = np.arange(0, np.prod(shape), len(ZONES)).reshape(*shape[:2], 1)
    bins = (starts + np.searchsorted(edges, part.predictor[:, 0])).ravel()
    raw, variance = part.raw * part.weights, part.variance[:, 0] * part.answered * part.weights**2
    terms = raw[:, 0], raw[:, 1], variance, part.answered
    sums = [np.bincount(bins, x.ravel(), np.prod(shape)) for x in np.broadcast_arrays(*terms)]
    return np.stack([x.reshape(shape) for x in sums], axis=1)


def _moments(part: Residuals, latent: Vector) -> Vector:
    """(draw, source, sum, item)."""
    predictor = part.predictor * part.answered
    terms = latent, latent**2, predictor, predictor**2, latent * predictor
    return np.stack(np.broadcast_arrays(*(term @ part.weights for term in terms)), axis=2)


def _bars(part: Residuals, latent: Vector) -> Vector:
    """(draw, source, bar). The outer bars take whatever lies beyond them."""
    bar = (latent[..., part.answered] / _BAR + _N_BARS / 2).clip(0, _N_BARS - 1).astype(int)
    weights = np.broadcast_to(part.weights, part.answered.shape)[part.answered]
    return np.apply_along_axis(np.bincount, -1, bar, weights, _N_BARS)


def _standardised(fit: Fit, sums: Vector, cells: np.ndarray) -> Check:
    responses = fit.responses
    sums = np.concatenate([sums.sum(axis=2, keepdims=True), sums], axis=2)
    values = sums[:, :2] / np.sqrt(sums[:, 2:3].clip(_LEAST_VARIANCE))
    enough = (sums[:, 2].mean(axis=0) >= _LEAST_VARIANCE) & np.r_[True, responses.varies][:, None]
    judged = judge(values[:, 0], values[:, 1], enough)
    item, zone = np.nonzero(enough)
    columns = {
        "item": pd.array([None, *responses.items], dtype="str")[item],
        "zone": pd.Index(ZONES)[zone],
        "answers": sums[:, 3].mean(axis=0)[enough].round().astype(int),
        "residual": values[:, 0].mean(axis=0)[enough],
    }
    table = pd.DataFrame(columns | {name: x[enough] for name, x in judged.columns().items()})
    table = worst_first(table)
    flagged = table[table["flagged"]].fillna({"item": "all items together"})
    where = (
        f"{row.item} ({'higher' if row.z > 0 else 'lower'} where {row.zone})"
        for row in flagged.itertuples()
    )
    verdict = {
        None: "There are too few varied answers for this check.",
        False: "No scores differ from what the model expects by more than chance allows, whether "
        "an item is hard or easy for the person.",
        True: f"Scores differ from what the model expects on {named(where)}.",
    }[judged.outcome]
    return Check(judged.outcome, verdict, table, _surprises(fit, cells), judged.limit, len(sums))


def _surprises(fit: Fit, cells: np.ndarray) -> pd.DataFrame:
    flat, found = cells.ravel(), []
    for part in chunks(len(flat), 1):
        size = abs(flat[part])
        top = np.argpartition(-size, min(_MOST_SURPRISES, len(size) - 1))[:_MOST_SURPRISES]
        found.append(part.start + top[size[top] > 0])
    largest = np.concatenate(found)
    largest = largest[np.argsort(-abs(flat[largest]))[:_MOST_SURPRISES]]
    responses, pairs = fit.responses, zip(*np.divmod(largest, cells.shape[1]), strict=True)
    labels = responses.categories or (("0", "1"),) * responses.n_items
    rows = [
        (responses.persons[j], responses.items[k], labels[k][responses.scores[j, k]], cells[j, k])
        for j, k in pairs
    ]
    return pd.DataFrame(rows, columns=["person", "item", "score", "residual"])


def _latent(fit: Fit, sums: Vector, bars: Vector, answers: np.ndarray, weight: Vector) -> Check:
    mean, square, predictor, predictor_square, product = np.moveaxis(sums / weight.clip(1e-9), 2, 0)
    sd = np.sqrt((square - mean**2).clip(1e-12))
    predictor_sd = np.sqrt((predictor_square - predictor**2).clip(1e-24))
    values = np.stack([mean, sd, (product - mean * predictor) / (sd * predictor_sd)], axis=2)
    tested = fit.responses.varies & (answers >= FEWEST_PERSONS)
    judged = judge(values[:, 0], values[:, 1], tested)
    columns: dict[str, object] = {"item": fit.responses.items, "answers": answers}
    for name, x, p in zip(_FEATURES, values[:, 0].mean(axis=0), judged.p_value, strict=True):
        columns |= {name: np.where(tested, x, np.nan), f"{name}_p": p}
    table = worst_first(pd.DataFrame(columns | judged.most_extreme()))
    flagged = table["item"][table["flagged"]]
    falling = pd.Index(fit.responses.items)[judged.flagged[2] & (judged.z[2] < 0)]
    verdict = {
        None: "No item has enough varied answers for this check.",
        False: f"Of {counted(int(tested.sum()), 'item')} tested, none has latent residuals that "
        "differ from plain noise by more than chance allows.",
        True: f"The latent residuals are not plain noise for {counted(len(flagged), 'item')}: "
        f"{named(flagged)}.",
    }[judged.outcome]
    if len(falling):
        verdict += (
            f" The answers follow ability less than the fitted slope says on {named(falling)}."
        )
    density = bars / (weight.sum() * _BAR)
    low, high = np.quantile(density[:, 1], [0.025, 0.975], axis=0)
    observed, expected = density.mean(axis=0)
    middles = (np.arange(_N_BARS) - _N_BARS / 2 + 0.5) * _BAR
    curve = {"residual": middles, "observed": observed, "expected": expected}
    detail = pd.DataFrame(curve | {"low": low, "high": high})
    return Check(judged.outcome, verdict, table, detail, judged.limit, len(sums))
