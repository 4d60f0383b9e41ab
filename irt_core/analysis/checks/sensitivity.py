"""Which estimates would move if the priors counted half or twice as much, without a refit."""

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri, stdtrit

from irt_core.analysis.checks.verdicts import FALSE_ALARMS, Check, named
from irt_core.analysis.names import noun
from irt_core.data.values import counted
from irt_core.digits import significant
from irt_core.errors import InputError
from irt_core.models.item_prior.scales import has_difficulty
from irt_core.models.parameters import SLOPE, Role
from irt_core.models.priors import Vector
from irt_core.posterior.cohorts import takers_mean
from irt_core.posterior.fit import Fit, thinned

POWERS = {"weaker": 0.5, "stronger": 2.0}
NOTABLE = 0.25  # posterior SDs
# Log weights that spread further than this leave too few draws in play.
_WIDEST_WEIGHTS = 1.0
_STRETCHES = 20  # of the chains, for Monte Carlo errors


def log_priors(fit: Fit) -> dict[str, Vector]:
    """The log density, up to a constant, of each prior that the user sets, as (draw,).

    The items' population is left out: it is learnt from the data, not chosen. So are the priors
    of DIF, of item features' coefficients and of a bank's items.
    """
    model, layout, size = fit.model, fit.layout, fit.draws["a"][..., 0].size
    response, item_prior = model.response, model.item_prior
    draws, effects = thinned(fit.draws, size), fit.effects and thinned(fit.effects, size)
    new = ~np.isin(range(fit.responses.n_items), layout.known[0])
    names = [*(model.item_population() if model.pooled else item_prior.marginals())]
    logit = draws["a"] * (_takers_mean(fit, size) - draws["b"])
    values = draws | {"a": draws["a"][:, new], "b": draws["b"][:, new], "d": logit[:, new]}
    if response.common_slope:
        values["a"] = draws["a"][:, 0]
        if model.pooled:
            names.append(item_prior.population[0])
            values[names[-1]] = model.item_scale.values(values["a"], values["a"])[0]
    terms = item_prior.log_priors(names, values)
    extras = np.delete(response.extras(draws), layout.known_extras[0], axis=1)
    extras = extras[:, :1] if response.shares_extras else extras
    terms |= {x.name: x.prior.log_joint(extras[..., slots]) for x, slots in response.kind_slots()}
    return terms | model.latent.log_priors(layout.design, fit.responses.items, draws, effects)


def prior_sensitivity(fit: Fit) -> Check:
    """How far the estimates move when all priors are made weaker or stronger by power-scaling.

    Returns:
        `table` has item, parameter, meaning and median, largest shift first. weaker and stronger
            are the new medians. weaker_shift, stronger_shift, shift (the larger) and error (its
            Monte Carlo error) are in posterior SDs. prior is the one with most influence. `detail`
            has priors, power, reweighted_to (the rest is extrapolated in log power) and pareto_k.
    """
    if not fit.model.item_prior.proper:
        raise InputError("A maximum likelihood fit has no item prior to be sensitive to.")
    terms = log_priors(fit)
    centred = np.array([x - x.mean() for x in terms.values()])
    changes, detail = _changes(centred.sum(axis=0))
    frames = []
    for name, values in fit.draws.items():
        flat, parameter = values.reshape(len(centred[0]), -1), fit.parameters[name]
        free = np.flatnonzero(np.ptp(flat, axis=0) > 0)
        if parameter.role is Role.DIFFICULTY:
            free = free[has_difficulty(fit.draws["a"])[free]]
        if not len(free):
            continue
        common = name == SLOPE.name and fit.model.response.common_slope
        free = free[:1] if common else free
        items = [fit.responses.items[k] if parameter.dims and not common else None for k in free]
        words = [f"{parameter.noun} of {item}" if item else parameter.noun for item in items]
        columns, z = _moves(flat[:, free], changes)
        prior = pd.Index(terms)[abs(centred @ z).argmax(axis=0)]
        labels = {"item": pd.array(items, dtype="str"), "parameter": name, "meaning": words}
        frames.append(pd.DataFrame({**labels, **columns, "prior": prior}))
    table = pd.concat(frames).sort_values("shift", ascending=False, ignore_index=True)
    noise = table["error"] * stdtrit(_STRETCHES - 1, 1 - FALSE_ALARMS / (2 * len(table)))
    table["flagged"] = table["shift"] > noise.clip(lower=NOTABLE)
    flagged = bool(table["flagged"].any())
    outcome = None if not flagged and table["shift"][0] > NOTABLE else flagged
    return Check(outcome, _verdict(table, outcome), table, detail, NOTABLE, len(centred[0]))


def _takers_mean(fit: Fit, size: int) -> Vector | float:
    """(draw, item): the ability at which a prior among takers reckons an item's intercept."""
    if fit.model.is_plain:
        return 0.0
    if fit.model.latent.multidimensional:
        return takers_mean(fit.layout, thinned(fit.draws, size), thinned(fit.effects, size))
    (by_group, by_design), effects = fit.layout.takers, thinned(fit.effects, size)
    mean = effects["group_mean"] @ by_group.T
    return mean + effects["coefficients"] @ by_design.T if by_design.nnz else mean


def _changes(log_prior: Vector) -> tuple[Vector, pd.DataFrame]:
    """(power, draw): what each power adds to the draws' equal weights."""
    from arviz_stats.base import array_stats

    changes, rows, spread = [], [], log_prior.std()
    for name, power in POWERS.items():
        step, weights, pareto_k = power - 1, np.full(len(log_prior), 1 / len(log_prior)), np.nan
        if spread > 1e-9:
            step = float(np.clip(step, -_WIDEST_WEIGHTS / spread, _WIDEST_WEIGHTS / spread))
            # psislw takes a log likelihood, which is minus the log weight.
            log_weights, pareto_k = array_stats.psislw(-step * log_prior)
            weights = np.exp(log_weights)
        changes.append((weights - 1 / len(weights)) * np.log(power) / np.log1p(step))
        rows.append((name, power, 1 + step, float(pareto_k)))
    columns = ["priors", "power", "reweighted_to", "pareto_k"]
    return np.array(changes), pd.DataFrame(rows, columns=columns)


def _moves(values: Vector, changes: Vector) -> tuple[dict[str, Vector], Vector]:
    """The table's numbers for (draw, estimate) values, and the values' normal scores.

    A slope's mean can rest on one wild draw, so moves are measured on the normal scores.
    """
    n, order = len(values), values.argsort(axis=0)
    z = np.empty_like(values)
    np.put_along_axis(z, order, ndtri((np.arange(n)[:, None] + 0.5) / n), axis=0)
    stretches = np.array_split(np.arange(n), _STRETCHES)
    parts = np.array([changes[:, rows] @ z[rows] for rows in stretches])
    shifts, errors = parts.sum(axis=0), parts.std(axis=0, ddof=1) * np.sqrt(_STRETCHES)
    each = np.arange(values.shape[1])
    medians = values[order[np.rint(ndtr(shifts) * (n - 1)).astype(int), each], each]
    larger = abs(shifts).argmax(axis=0), each
    columns = {"median": np.median(values, axis=0)} | dict(zip(POWERS, medians, strict=True))
    columns |= {f"{name}_shift": x for name, x in zip(POWERS, shifts, strict=True)}
    return columns | {"shift": abs(shifts[larger]), "error": errors[larger]}, z


def _verdict(table: pd.DataFrame, outcome: bool | None) -> str:
    if outcome is None:
        return (
            "No estimate clearly moves with the priors, but the draws are too few to rule it out. "
            "To be sure, fit again with other priors and compare the estimates."
        )
    if not outcome:
        return (
            "The estimates hold if the priors count half or twice as much: none moves by more "
            f"than {table['shift'][0]:.2f} of its posterior SD."
        )
    flagged = table[table["flagged"]]
    worst = flagged.iloc[0]
    now, weaker, stronger = (significant(worst[column]) for column in ("median", *POWERS))
    return (
        f"The priors matter for {len(flagged):,} of {counted(len(table), 'estimate')}: "
        f"{named(flagged['meaning'])}. The first is {now} now; it would be about {weaker} if the "
        f"priors counted half as much, and {stronger} if they counted double, mostly through the "
        f"prior for {noun(worst['prior'])}."
    )
