"""Decisions by brute force: new persons sit a fit's test twice, under its posterior draws."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

import irt_core as irt
from irt_core.decisions.pass_marks import classify
from irt_core.models.response.base import draw_scores, linear_predictor
from irt_core.posterior.strata import strata

STORED = Path(__file__).parents[1] / "store" / "format_1" / "fits"


@cache
def stored(kind):
    return irt.load_fit(STORED / kind)


def brute_force(fit, standard, size=20_000, n_draws=80):
    """What `cut` claims, and what is counted. Each new person skips what one of the fit's did."""
    rng, responses, response = np.random.default_rng(1), fit.responses, fit.model.response
    n_draws = min(n_draws, fit.draws["a"][..., 0].size)
    copies, rows, abilities, sittings = max(size // (n_draws * responses.n_persons), 1), [], [], []
    for stratum in strata(fit.layout, fit.draws, fit.effects, n_draws):
        own, items = np.tile(stratum.rows, copies), stratum.items
        drawn = stratum.prior(own).sample(rng, (n_draws, len(own)))
        both = []
        for _ in range(2):
            logits = linear_predictor(items, drawn[:, None])
            for members in fit.layout.passages.members if fit.layout.passages else ():
                standing = rng.standard_normal(drawn[:, None].shape)
                logits[:, members] += items["specific"][:, members, None] * standing
            scores = draw_scores(response.probabilities_at(items, logits), rng.random(logits.shape))
            both.append(scores.swapaxes(1, 2).reshape(-1, responses.n_items))
        rows.append(np.tile(own, n_draws))
        abilities.append(drawn.ravel())
        sittings.append(both)
    rows, abilities = np.tile(np.concatenate(rows), 2), np.tile(np.concatenate(abilities), 2)
    scores = np.concatenate(sittings, axis=1).reshape(len(rows), -1)
    whole = bool(standard.items) or standard.rule == "raw"
    covariates = responses.covariates
    new = replace(
        responses,
        scores=np.where(responses.answered[rows] | whole, scores, -1).astype(np.int8),
        persons=tuple(map(str, range(len(rows)))),
        covariates=covariates.iloc[rows].reset_index(drop=True) if len(covariates) else covariates,
        truth=None,
        weights=None,
    )
    claimed = classify(fit, standard, new)
    levels = (claimed.persons.filter(like="result") == "pass").sum(axis=1).to_numpy()
    weights, first, second = responses.person_weights[rows], *np.split(levels, 2)
    true = np.searchsorted(claimed.cuts["ability"], abilities)
    return claimed, {
        "accuracy": np.average(levels == true, weights=weights),
        "consistency": np.average(first == second, weights=weights[: len(first)]),
        "pass_rate": np.average(levels > 0, weights=weights),
        "false_pass": np.average((levels > 0) & (true == 0), weights=weights),
    }
