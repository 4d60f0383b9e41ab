"""Data that cannot support an item response model, on which a sampler would struggle for minutes.

Nothing is refused. The answers raise a suspicion, and it counts only if a fit's slopes bear it out.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from irt_core.data.artefacts import computed_items
from irt_core.data.responses import Responses
from irt_core.data.values import listed
from irt_core.engines.engine import Request
from irt_core.models.layout import Layout
from irt_core.models.priors import Vector
from irt_core.posterior.fit import Estimate
from irt_core.posterior.sampling import Sampling

_TRIAL = Sampling(chains=2, draws=150, persist=False)
_MOST_PERSONS, _FEWEST_IN_COMMON, _FEWEST_ON_A_SIDE = 2_000, 20, 5
# An adaptive test gives items to persons who are alike, among whom they hardly correlate.
_LEAST_ANSWERED = 0.5
_CLEAR_Z, _COPY_CORRELATION, _PERFECT_SCALABILITY = 3.0, 0.95, 0.95
_USUAL_CORRELATION = 0.1  # of two items of a weak test; too small a sample cannot rule that out
# In logits per SD, as of a right/wrong item. Real items lie between about 0.4 and 3.
_FLAT, _STEEP, _STEP = 0.3, 4.0, 8.0
_MOST_NAMED = 5
_OWN_TO_A_SUBTOTAL = 0.3  # of its variance, at most, by rounding


@dataclass(frozen=True)
class Suspicion:
    cause: str  # for the user
    borne_out: Callable[[Vector], np.bool_]  # by the sizes of the items' slopes


def explained(
    run: Callable[[Request], Estimate], request: Request, may_stop: bool
) -> tuple[Estimate, Sampling | None]:
    """The engine's estimate, with the cause first among its problems if the data are at fault.

    With `may_stop`, suspect data get a short trial first. If that bears the suspicion out, it is
    the result, and its settings are returned with it.
    """
    layout, compiling = request.layout, 0.0
    suspected = cache(partial(suspicions, layout.responses, layout.model.item_prior.signed))
    if may_stop and suspected():
        short = replace(_TRIAL, score_persons=request.sampling.score_persons)
        trial = run(replace(request, sampling=short))
        if why := _cause(suspected(), layout, trial):
            verdict = replace(trial.diagnostics, converged=False, problems=(why, TRIAL_ONLY))
            return replace(trial, diagnostics=verdict), short
        compiling = trial.setup_seconds
    found, why = run(request), ""
    if not found.diagnostics.converged:
        with suppress(MemoryError):  # an explanation is not worth the sample
            why = _cause(suspected(), layout, found)
    if why:
        verdict = replace(found.diagnostics, problems=(why, *found.diagnostics.problems))
        found = replace(found, diagnostics=verdict)
    return replace(found, setup_seconds=found.setup_seconds + compiling), None


def suspicions(responses: Responses, signed: bool = True) -> list[Suspicion]:
    """From the pairs of items, each split into low and high scores. The likeliest cause first.

    `signed` says whether the model lets a slope be negative.
    """
    scores = responses.scores[:: 1 + responses.n_persons // _MOST_PERSONS]
    answered = (scores >= 0).astype(np.float32)
    takers = answered.sum(axis=0)
    above = np.array([(scores >= s).sum(axis=0) for s in range(1, responses.n_categories.max())])
    smaller_side = np.minimum(above, takers - above)
    high = (scores > smaller_side.argmax(axis=0)).astype(np.float32)
    varied = smaller_side.max(axis=0) >= _FEWEST_ON_A_SIDE
    common, sums = answered.T @ answered, high.T @ answered
    varies = (sums > 0) & (sums < common) & varied
    i, j = np.nonzero(np.triu((common >= _FEWEST_IN_COMMON) & varies & varies.T, 1))
    if not len(i):
        return []
    n = common[i, j].astype(float)
    p, q = sums[i, j] / n, sums[j, i] / n
    covariance = (high.T @ high)[i, j] / n - p * q
    r = covariance / np.sqrt(p * (1 - p) * q * (1 - q))
    z, found = r * np.sqrt(n - 1), []

    # Loevinger's H: the covariances, over the largest that the items' difficulties allow.
    q = np.where(covariance < 0, 1 - q, q)
    if abs(covariance).sum() > _PERFECT_SCALABILITY * (np.minimum(p, q) - p * q).sum():
        found.append(Suspicion(_GUTTMAN, lambda slopes: np.median(slopes[varied]) > _STEEP))
    # Among many items and few persons, some pairs agree by chance.
    if (copies := (abs(r) > _COPY_CORRELATION) & (z**2 > 10 + 4 * np.log(len(z)))).any():
        first, second = i[copies], j[copies]
        cause = _copies(responses, first, second)
        found.append(Suspicion(cause, lambda slopes: slopes[np.r_[first, second]].max() > _STEP))
    if computed := computed_items(responses, _OWN_TO_A_SUBTOTAL):
        totals = np.isin(responses.items, list(computed))
        found.append(Suspicion(_subtotals(computed), lambda slopes: slopes[totals].max() > _STEEP))
    # Reversed items hide from the first of these sums, and many weak ones from the second.
    together = max(z.sum(), (z**2 - 1).sum() / np.sqrt(2)) / np.sqrt(len(z))
    would_show = _USUAL_CORRELATION * np.sqrt(n.sum()) > _CLEAR_Z + 1
    if together < _CLEAR_Z and would_show and answered.mean() >= _LEAST_ANSWERED:
        # Reversed items are enough to flatten a model whose curves must all rise.
        flat = _FLAT if signed else _FLAT / 2
        found.append(Suspicion(_NOISE, lambda slopes: slopes[varied].mean() < flat))
    return found


def _cause(suspected: list[Suspicion], layout: Layout, estimate: Estimate) -> str:
    """The first that this estimate bears out, or ""."""
    response, sizes = layout.model.response, layout.responses.n_categories
    draws = abs(estimate.draws["a"])
    slopes = np.median(draws, axis=(0, 1)) if estimate.diagnostics.has_chains else draws[0, 0]
    slopes = slopes * response.slope_factor(sizes) / response.link_scale
    return next((x.cause for x in suspected if x.borne_out(slopes)), "")


def _copies(responses: Responses, first: np.ndarray, second: np.ndarray) -> str:
    items, originals = responses.items, dict(zip(second[::-1], first[::-1], strict=True))
    pairs = [f"{items[k]!r} repeats {items[originals[k]]!r}" for k in sorted(originals)]
    more = f"; and {len(pairs) - _MOST_NAMED:,} more" if len(pairs) > _MOST_NAMED else ""
    return (
        f"Some items are copies, or mirror images, of others: {'; '.join(pairs[:_MOST_NAMED])}"
        f"{more}. The model takes their agreement for perfect measurement, and the scores follow "
        f"them alone. Drop {listed(items[k] for k in sorted(originals))}, and fit again."
    )


def _subtotals(computed: dict[str, tuple[str, ...]]) -> str:
    named = [f"{item!r} from {listed(parts)}" for item, parts in computed.items()]
    return (
        f"Some columns seem to be computed from other items, as a subtotal is: {'; '.join(named)}. "
        "The model counts those answers twice, and takes their agreement for near-perfect "
        f"measurement. Drop {listed(computed)}, and fit again."
    )


TRIAL_ONLY = "Sampling was stopped after a short trial, since more would not mend that."
_NOISE = (
    "The items have nothing in common: a person's answer to one says no more about the others than "
    "chance would, so these answers show no ability to measure. Check the key, and that each row "
    "is one person's answers. If both are right, the items measure different things, or there are "
    "too few persons to tell."
)
_GUTTMAN = (
    "The answers are too orderly: almost nobody passes a harder item and fails an easier one (a "
    "Guttman pattern). That ranks persons and items, but cannot show how far apart they are. See "
    "whether the items are steps of one task, or were filled in by a rule; if so, use the total "
    "score, or join them into one rated item."
)
