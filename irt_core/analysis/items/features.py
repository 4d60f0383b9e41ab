"""What item features explain, and what they predict for an item that is not yet tried."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from irt_core.analysis.persons.scores import score_moments
from irt_core.data.values import listed
from irt_core.digits import significant
from irt_core.engines.stan.item_regression import predict_items
from irt_core.errors import InputError
from irt_core.models.item_prior.feature_file import untried
from irt_core.models.item_prior.features import ItemFeatures, outcomes
from irt_core.models.item_prior.scales import has_difficulty
from irt_core.models.latent.columns import as_spelled
from irt_core.models.latent.density import Abilities
from irt_core.models.latent.formula import parse
from irt_core.models.parameters import Parameter
from irt_core.models.priors import Vector
from irt_core.posterior.calibration import Calibration
from irt_core.posterior.fit import Draws, Fit, thinned
from irt_core.posterior.intervals import median_and_hdi

ESTIMATE = ["median", "hdi_low", "hdi_high"]
_DRAWS = 2_000
_ABILITIES = np.linspace(-4, 4, 41)
_MOST_UNTRIED = 200
_CLEAR_SHARE = 0.1


def coefficients(fit: Fit) -> pd.DataFrame:
    """on, predictor, median and HDI per unit; and as shown, `contrast` with its `step` in units.

    The step is 1 between categories and one SD of a number, so that rows can be compared.
    """
    design, kinds, rows = _features(fit).design(fit.responses.items), feature_values(fit), []
    for name, unit in design.units.items():
        (feature, level), *others = design.factors[name]
        if others:  # an interaction
            contrast, step = name, 1.0
        elif level is None:
            contrast, step = f"{name}, per SD ({significant(unit)})", unit
        else:
            contrast, step = f"{feature}: {level}, against {kinds[feature][0]}", 1.0
        for outcome in outcomes(fit.model.response.common_slope):
            on, estimate = outcome.name, _estimate(fit, outcome.coefficient.of(name))
            rows.append(
                {"on": on, "predictor": name, **estimate, "contrast": contrast, "step": step}
            )
    columns = ["on", "predictor", *ESTIMATE, "contrast", "step"]
    return pd.DataFrame(rows, columns=columns).sort_values("on", kind="stable", ignore_index=True)


def variation(fit: Fit) -> pd.DataFrame:
    """on, quantity, median and HDI: the share of variance explained, and each term's SD."""
    terms = _features(fit).design(fit.responses.items).terms
    used = outcomes(fit.model.response.common_slope)
    rows = [(x, "share of variance explained", x.explained) for x in used]
    rows += [(x, f"SD over {term}", x.sd.of(term)) for term in terms for x in used]
    return pd.DataFrame(
        {"on": outcome.name, "quantity": words, **_estimate(fit, parameter)}
        for outcome, words, parameter in rows
    )


def findings(fit: Fit) -> list[str]:
    """The share explained, then the clear effects on easiness, and the features with none."""
    words = {"easiness": "how easy items are", "loading": "how well items discriminate"}
    effects, found = coefficients(fit), []
    clear = effects["on"][(effects["hdi_low"] > 0) | (effects["hdi_high"] < 0)]
    for outcome in outcomes(fit.model.response.common_slope):
        on, share = outcome.name, _estimate(fit, outcome.explained)
        # Features that are pure noise get some share too, so only a clear one is claimed.
        if on in set(clear) or share["hdi_low"] > _CLEAR_SHARE:
            amount = "{median:.0%} (95% range {hdi_low:.0%} to {hdi_high:.0%})".format_map(share)
            found.append(f"The features explain {amount} of the differences in {words[on]}.")
        else:
            found.append(
                f"It is not clear that the features explain {words[on]}: their share of the "
                f"differences may be anything up to {share['hdi_high']:.0%}."
            )
    rows = effects.query("on == 'easiness'")
    signs = {
        "make an item clearly easier": rows["hdi_low"] > 0,
        "make an item clearly harder": rows["hdi_high"] < 0,
        "have no clear effect on easiness": (rows["hdi_low"] <= 0) & (rows["hdi_high"] >= 0),
    }
    found += [f"These {x}: {listed(rows['contrast'][on])}." for x, on in signs.items() if on.any()]
    return found


def feature_values(fit: Fit) -> dict[str, list[str] | tuple[float, float, float]]:
    """For each feature in use: its categories, or a number's lowest, mean and highest value."""
    features = _features(fit)
    table, design = _tried(fit), features.design(fit.responses.items)
    numeric = {
        name for factors in design.factors.values() for name, level in factors if level is None
    }
    values: dict[str, list[str] | tuple[float, float, float]] = {}
    for name in features.used:
        if name in numeric:
            x = table[name].astype(float)
            values[name] = float(x.min()), float(x.mean()), float(x.max())
        else:
            values[name] = list(table[name].groupby(table[name].str.casefold()).first())
    return values


def cluster_columns(fit: Fit) -> set[str]:
    """The features that only make clusters, of which an untried item may start a new one."""
    features = _features(fit)
    fixed = {x.column.casefold() for product in parse(features.formula).fixed for x in product}
    return {name for name in features.used if name.casefold() not in fixed}


def predicted_items(fit: Fit, table: pd.DataFrame) -> pd.DataFrame:
    """Predicts the parameters of untried items from their features, a row of `table` for each.

    The result has a median and an HDI for a, b, d, and mean_score among persons like the fit's: for
    a right/wrong item, the share right. Intervals are for a single new item, not for the average of
    such items.
    """
    table = table.set_index("item") if "item" in table else table
    if not len(table):
        raise InputError("The table has no item to predict.")
    draws, abilities = _rising(fit, table), _typical_abilities(fit)
    draws["mean_score"] = np.column_stack([x.mean(axis=1) for x in _curves(fit, draws, abilities)])
    frames = {name: median_and_hdi(values) for name, values in draws.items()}
    frames["b"].loc[~has_difficulty(draws["a"])] = np.nan
    rows = pd.concat(x.assign(item=table.index, parameter=name) for name, x in frames.items())
    return rows.sort_index(kind="stable")[["item", "parameter", *ESTIMATE]].reset_index(drop=True)


def predicted_curve(fit: Fit, table: pd.DataFrame) -> pd.DataFrame:
    """ability, and the median, low and high of the expected score, for the table's first row."""
    curves = next(_curves(fit, _rising(fit, table[:1]), _ABILITIES))
    low, median, high = np.quantile(curves, [0.025, 0.5, 0.975], axis=0)
    return pd.DataFrame({"ability": _ABILITIES, "median": median, "low": low, "high": high})


def untried_items(fit: Fit) -> pd.DataFrame:
    """`predicted_items` for the features' rows that the data lack; `note` says why one has none."""
    features, able, notes = _features(fit), [], []
    table = untried(features, fit.responses)
    for n, item in enumerate(table.index):
        try:
            if n >= _MOST_UNTRIED:
                raise InputError(f"Only the first {_MOST_UNTRIED} are predicted here.")
            features.design_of_new(fit.responses.items, table.loc[[item]])
            able.append(item)
        except InputError as error:
            notes.append({"item": item, "note": str(error)})
    rows = [predicted_items(fit, table.loc[able])] if able else []
    return pd.concat([*rows, pd.DataFrame(notes)], ignore_index=True)


def expected_and_found(fit: Fit) -> pd.DataFrame:
    """item, the intercept that its features lead one to expect, and its own median and HDI."""
    expected = np.median(predict_items(fit, _tried(fit), _DRAWS)["d"], axis=0)
    draws = thinned(fit.draws, _DRAWS)
    found = median_and_hdi(-draws["a"] * draws["b"])
    return pd.DataFrame({"item": fit.responses.items, "expected": expected}).join(found)


def top_score(fit: Fit) -> int:
    """An untried item is taken to have as many categories as most fitted ones."""
    return int(np.bincount(fit.responses.n_categories).argmax()) - 1


def _features(fit: Fit) -> ItemFeatures:
    if not fit.model.features:
        raise InputError("This fit has no item features.")
    return fit.model.features


def _tried(fit: Fit) -> pd.DataFrame:
    table = _features(fit).table
    return table.loc[[as_spelled(item, _features(fit).items) for item in fit.responses.items]]


def _estimate(fit: Fit, parameter: Parameter) -> dict[str, float]:
    return fit.population.set_index("parameter")[ESTIMATE].loc[parameter.name].to_dict()


def _rising(fit: Fit, table: pd.DataFrame) -> Draws:
    """Draws of untried items, given that they are scored the right way round."""
    draws, rng = predict_items(fit, table, _DRAWS), np.random.default_rng(1)
    for k, rises in enumerate(draws["a"].T > 0):
        if rises.mean() > 0.5:  # otherwise the features themselves say that it falls
            others = rng.choice(np.flatnonzero(rises), np.count_nonzero(~rises))
            for values in draws.values():
                values[~rises, k] = values[others, k]
    return draws


def _typical_abilities(fit: Fit) -> Vector:
    """Equally likely values, with the mean and SD of the fit's persons."""
    mean, sd, shares = 0.0, 1.0, (np.arange(60) + 0.5) / 60
    if fit.model.abilities:
        everybody, _ = Calibration(fit).stratum()
        return everybody.prior(everybody.rows).quantiles(shares).mean(axis=(0, 1))
    if not fit.model.is_plain and len(fit.persons):
        mean, between, within = score_moments(fit)
        sd = (between + within) ** 0.5
    return Abilities(np.array(mean), np.array(sd)).quantiles(shares)


def _curves(fit: Fit, items: Draws, abilities: Vector) -> Iterator[Vector]:
    """Each item's expected score as (draw, point). Gaps or guessing are a random fitted item's."""
    response, size = fit.model.response, len(items["a"])
    alike = np.flatnonzero(fit.responses.n_categories == top_score(fit) + 1)
    donors = np.random.default_rng(1).choice(alike, size)
    count = response.n_extras(fit.responses.n_categories)[alike[0]]
    extras = response.extras(thinned(fit.draws, _DRAWS))[np.arange(size), donors, None, :count]
    for a, b in zip(items["a"].T, items["b"].T, strict=True):
        parameters = response.parameters(a[:, None], b[:, None], extras)
        yield response.expected_score(parameters, abilities)[:, 0]
