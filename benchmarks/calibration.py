"""Simulation-based calibration: if a fit is right, a truth from its prior has a uniform rank."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import stats

from benchmarks.records import recorded
from irt_core import paths
from irt_core.data.responses import Responses
from irt_core.engines.fitting import fit
from irt_core.models.item_prior.kinds import LKJItems, WishartItems
from irt_core.models.model import Model
from irt_core.models.priors import HalfNormal, Normal, Vector
from irt_core.posterior.fit import Draws, thinned
from irt_core.posterior.predictive import blocks
from irt_core.posterior.sampling import STUDY
from irt_core.simulation.design import respond

# Tame enough to give realistic items, which the paper's half-Cauchy and inverse-Wishart are not.
_MEANS = Normal(0, 0.3), Normal(0, 0.5)
MODELS = {
    "pooled": Model(),
    "oh2pl": Model(LKJItems(*_MEANS, HalfNormal(0.3), HalfNormal(1))),
    "sh2pl": Model(WishartItems(*_MEANS, df=10, scale_a=0.6, scale_b=7)),
}
DRAWS, BINS = 99, 10
_PERSONS, _ITEMS = 50, 10
_SEEDS = {
    "pooled": (*range(500), *range(1500, 3000)),
    "oh2pl": range(500, 1000),
    "sh2pl": range(1000, 1500),
}
_PLOT = paths.ROOT / "docs" / "images" / "calibration.png"


def ranks(name: str, seed: int, fitted: Model | None = None) -> dict[str, int]:
    """Each true value's rank among DRAWS draws. `fitted` can be a wrong model, to see it caught."""
    model, rng = MODELS[name], np.random.default_rng(seed)
    truth, abilities = (
        model.item_prior.sample_items(1, _ITEMS, rng, model.item_scale),
        rng.normal(size=_PERSONS),
    )
    scores = respond(model.response, {x: truth[x][0] for x in "ab"}, abilities, rng)
    responses = Responses(scores, *(tuple(map(str, range(n))) for n in (_ITEMS, _PERSONS)))
    result = fit(
        responses, fitted or model, seed=seed, sampling=replace(STUDY, persist=False), cores=1
    )
    (block,) = blocks(result, DRAWS)

    def quantities(draws: Draws, theta: Vector) -> Draws:
        table = model.response.log_probabilities(draws, theta[:, None])
        chosen = np.take_along_axis(table, scores.T[None, :, None].astype(int), axis=2)
        return {x: draws[x] for x in model.item_population()} | {
            "a of one item": draws["a"][:, 0],
            "b of one item": draws["b"][:, 0],
            "one ability": theta[:, 0],
            "SD of abilities": theta.std(axis=1),
            "lowest a": draws["a"].min(axis=1),
            "log likelihood": chosen.sum(axis=(1, 2, 3)),
        }

    true = quantities(truth, abilities[None])
    drawn = quantities(thinned(result.draws, DRAWS), block.abilities(rng))
    return {x: int((drawn[x] < true[x]).sum()) for x in true}


def histograms(table: pd.DataFrame, bins: int = BINS) -> pd.DataFrame:
    return table.apply(lambda x: np.bincount(x * bins // (DRAWS + 1), minlength=bins))


def uniformity(table: pd.DataFrame, bins: int = BINS) -> pd.Series:
    """Each quantity's chi-squared p-value."""
    return histograms(table, bins).apply(lambda counts: stats.chisquare(counts).pvalue)


def calibration() -> pd.DataFrame:
    tables = {x: pd.DataFrame(recorded(ranks, x, seed) for seed in _SEEDS[x]) for x in MODELS}
    _plot(tables)
    p_values = pd.DataFrame({name: uniformity(table) for name, table in tables.items()})
    return p_values.reset_index(names="p of")


def _plot(tables: dict[str, pd.DataFrame]) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(15, 5), layout="constrained")
    panels = figure.subplots(len(tables), tables["pooled"].shape[1], sharex=True, sharey="row")
    for row, (name, table) in zip(panels, tables.items(), strict=True):
        band = stats.binom(len(table), 1 / BINS).interval(0.99)
        row[0].set_ylabel(name)
        for spare in row[table.shape[1] :]:
            spare.set_axis_off()
        for panel, (quantity, counts) in zip(row, histograms(table).items(), strict=False):
            panel.axhspan(*band, color="0.88")
            panel.bar(range(BINS), counts, width=0.85, color="#1B7FC4")
            panel.set_title(quantity, fontsize=9)
            panel.set_xticks([])
    figure.supxlabel("Rank of the true value among the draws; grey holds 99% of fair bars", size=10)
    figure.savefig(_PLOT, dpi=90)
