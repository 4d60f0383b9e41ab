"""How many things the items measure, and which go together. It needs no fit."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from irt_core.analysis.items import factors, parallel
from irt_core.analysis.items.polychoric import FEWEST_IN_COMMON, polychoric
from irt_core.data.questions import flag
from irt_core.data.reading.read import Source, read_responses
from irt_core.data.responses import MISSING, Responses, as_counts
from irt_core.data.values import counted, listed
from irt_core.display import Display, Displayed
from irt_core.errors import InputError
from irt_core.models.editing import adapted, with_dimensions
from irt_core.models.latent.loadings import MAX_DIMENSIONS, MIN_ITEMS, Dimension
from irt_core.models.model import Model
from irt_core.models.model_file import find_model
from irt_core.models.patterns import Indices, Scores
from irt_core.models.priors import Vector

# Beyond these, a random sample is analysed. Columns are items × categories.
MOST_PERSONS, MOST_ITEMS, _MOST_COLUMNS, _MOST_CATEGORIES = 4_000, 120, 480, 8
_MOST_SCALES = 12
_FEWEST_ON_A_SIDE = 3
# Scales that correlate more than this are one, and an item that loads less belongs to none.
_SAME_SCALE, WEAK_LOADING = 0.85, 0.25
# Scales that all correlate this much still share a direction, and one score sums up most of them.
_CLOSE_SCALES = 0.6
_NEAR = 3.0  # standard errors of a correlation, about
_KNOWN: "WeakKeyDictionary[Responses, Dimensionality]" = WeakKeyDictionary()


@dataclass(frozen=True, eq=False, repr=False)
class Dimensionality(Displayed):
    """What the items' correlations say about the number of dimensions.

    Attributes:
        count: The dimensions that parallel analysis finds; 0 if it finds none, or cannot tell.
        scales: The proposed grouping, with every item in one scale. Empty if there is to be one.
        items: item, scale, loading (negative if it runs against its scale), scale by scale.
        correlations: Polychoric, in that order. NaN for pairs that too few persons answered.
        eigenvalues: dimension, eigenvalue, and the limits that chance gives if the items are
            `unrelated`, and if they are `one_dimensional`.
        are_separate: Whether some scales correlate so little that one score would mix them up.
        verdict: The finding in words.
        basis: What was analysed.
    """

    count: int
    scales: tuple[Dimension, ...]
    items: pd.DataFrame
    correlations: pd.DataFrame
    eigenvalues: pd.DataFrame
    are_separate: bool
    verdict: str
    basis: str
    _start: Model

    def model(self, like: Model | None = None) -> Model:
        """The default model for these items, with a dimension for each of the `scales`.

        Args:
            like: A model to start from instead, if it suits them and lets a slope be negative.
        """
        if like and like.item_prior.signed and like.response.rated == self._start.response.rated:
            with suppress(InputError):
                return with_dimensions(like, self.scales) if self.scales else like
        return with_dimensions(self._start, self.scales) if self.scales else self._start

    @property
    def flags(self) -> str:
        """The `scales` as options of `irt-workbench fit`; empty if they cannot be written so."""
        if len(self.scales) > MAX_DIMENSIONS or self.items["item"].str.contains(",").any():
            return ""
        return " ".join(flag("dimension", f"{x.name}={','.join(x.items)}") for x in self.scales)

    def _display(self) -> Display:
        lines = [f"{scale.name}: {listed(scale.items, 12)}" for scale in self.scales]
        return Display(self.verdict, [*lines, self.basis], self.eigenvalues.head(self.count + 3))


def dimensionality(responses: Source, **options: Any) -> Dimensionality:
    """Polychoric correlations, a parallel analysis and a proposed grouping, before any fit.

    Args:
        responses: Anything that `read_responses` takes, with its `options`. Survey weights apply.

    Examples:
        >>> [scale.name for scale in dimensionality(load_example("bfi")).scales]
        ['A', 'C', 'E', 'N', 'O']
    """
    responses = read_responses(responses, **options)
    if responses not in _KNOWN:
        _KNOWN[responses] = _analysed(responses)
    return _KNOWN[responses]


def separate_scales(responses: Responses) -> tuple[Dimension, ...]:
    """Those that `are_separate`, if any. It is quick where plain correlations show no second."""
    if responses not in _KNOWN:
        scores, weights, _ = _sample(responses, np.random.default_rng(0))
        if scores.shape[1] < 2 * MIN_ITEMS:
            return ()
        unit = _standardised(scores, weights) * np.sqrt(weights)[:, None]
        unit /= np.linalg.norm(unit, axis=0)
        # Unrelated items reach this eigenvalue by chance (the Marchenko–Pastur edge).
        edge = (1 + np.sqrt(scores.shape[1] / weights.sum())) ** 2
        if np.linalg.eigvalsh(unit.T @ unit)[-2] < 1 + 0.75 * (edge - 1):
            return ()
    found = dimensionality(responses)
    return found.scales if found.are_separate else ()


def advice(responses: Responses) -> list[str]:
    """For a command that takes the items as one test: that they are not, if so."""
    if not separate_scales(responses):
        return []
    found = dimensionality(responses)
    way = "`irt-workbench dimensions` lists them."
    if 0 < len(found.flags) < 600:
        way = f"To fit them, give fit {found.flags}"
    return [f"{found.verdict} {way}"]


def _analysed(responses: Responses) -> Dimensionality:
    rng, start = np.random.default_rng(0), adapted(find_model("pooled"), responses)
    scores, weights, used = _sample(responses, rng)
    matrix = polychoric(scores, weights) if len(used) else np.zeros((0, 0))
    if ((~np.isnan(matrix)).sum(axis=1) > 1).sum() < MIN_ITEMS:
        verdict = (
            f"These data cannot show how many dimensions there are: that takes {MIN_ITEMS} items "
            f"with varied answers from {FEWEST_IN_COMMON} of the same persons."
        )
        none = pd.DataFrame(columns=["item", "scale", "loading"], dtype="str")
        return Dimensionality(
            0, (), none, pd.DataFrame(), pd.DataFrame(), False, verdict, "", start
        )
    count, eigenvalues = _parallel_analysis(matrix, scores, weights, rng)
    takers = np.median(weights @ (scores != MISSING))
    scale, loading, between = _grouping(matrix, count, _NEAR / np.sqrt(takers))
    items = pd.DataFrame({"scale": scale, "loading": loading}, used)
    items = items.reindex(range(responses.n_items))
    items["scale"] = pd.factorize(_with_the_rest(responses, items))[0]
    items.insert(0, "item", responses.items)
    members = [tuple(own) for _, own in items.groupby("scale")["item"]]
    scales = tuple(map(Dimension, _names(members), members)) if len(members) > 1 else ()
    items = items.assign(size=-items["loading"].abs(), falls=items["loading"] < 0)
    items = items.sort_values(["scale", "falls", "size"]).drop(columns=["size", "falls"])
    items["scale"] = [scales[at].name if scales else "" for at in items["scale"]]
    names, order = pd.Index(responses.items)[used], items.dropna()["item"].to_list()
    return Dimensionality(
        count,
        scales,
        items.reset_index(drop=True),
        pd.DataFrame(matrix, names, names).loc[order, order],
        eigenvalues,
        bool((abs(between) < _CLOSE_SCALES).any()),
        _verdict(count, scales, items, between),
        _basis(responses, scores, matrix),
        start,
    )


def _sample(responses: Responses, rng: np.random.Generator) -> tuple[Scores, Vector, Indices]:
    """The scores to analyse, their persons' weights, and which items they are."""
    rows = np.flatnonzero(responses.answered.any(axis=1) & (responses.person_weights > 0))
    rows = np.sort(rng.permutation(rows)[:MOST_PERSONS])
    scores, sizes = responses.scores[rows], responses.n_categories
    if sizes.max() > _MOST_CATEGORIES:  # joining neighbours leaves the same correlation to estimate
        joined = scores * np.minimum(_MOST_CATEGORIES / sizes, 1)
        scores = np.where(scores == MISSING, MISSING, joined).astype(np.int8)
    size = min(sizes.max(), _MOST_CATEGORIES)
    counts = np.array([(scores == score).sum(axis=0) for score in range(size)])
    takers = counts.sum(axis=0)
    varied = (takers - counts.max(axis=0) >= _FEWEST_ON_A_SIDE) & (takers >= FEWEST_IN_COMMON)
    used = np.sort(
        rng.permutation(np.flatnonzero(varied))[: min(MOST_ITEMS, _MOST_COLUMNS // size)]
    )
    return scores[:, used], as_counts(responses.person_weights[rows]), used


def _parallel_analysis(
    matrix: Vector, scores: Scores, weights: Vector, rng: np.random.Generator
) -> tuple[int, pd.DataFrame]:
    unrelated = parallel.unrelated(scores, weights, rng)
    values, one = factors.eigenvalues(matrix), np.full(len(matrix), np.nan)
    if (values[:2] > unrelated[:2]).all():
        one = parallel.one_dimensional(scores, weights, factors.loadings(matrix, 1)[:, 0], rng)
        # The simulated curves are a little smoother than the real ones, and so add a little less.
        one += 0.5 * (one - unrelated).clip(0)
        one[0] = np.nan
    limits, count = np.fmax(unrelated, one), 0
    while count < min(len(matrix) - 1, _MOST_SCALES) and values[count] > limits[count]:
        count += 1
        values = factors.eigenvalues(matrix, count)  # which unknown pairs now follow
    columns = {"eigenvalue": values, "unrelated": unrelated, "one_dimensional": one}
    return count, pd.DataFrame({"dimension": np.arange(len(values)) + 1} | columns)


def _grouping(matrix: Vector, count: int, near: float) -> tuple[Indices, Vector, Vector]:
    """Into as many scales as are distinct and have enough items; with their correlations."""
    for size in range(count, 1, -1):
        scale, loading = factors.grouping(matrix, size, near)
        if np.bincount(scale, abs(loading) >= WEAK_LOADING, size).min() >= MIN_ITEMS:
            between = factors.scale_correlations(matrix, scale, loading)
            if (abs(between) < _SAME_SCALE).all():
                return scale, loading, between
    return *factors.grouping(matrix, 1, near), np.zeros(0)


def _with_the_rest(responses: Responses, items: pd.DataFrame) -> Vector:
    """An item that was not analysed joins the scale whose total it follows most closely."""
    scale = items["scale"].to_numpy()
    if not np.isnan(scale).any() or np.nanmax(scale) == 0:
        return np.nan_to_num(scale)
    rows = slice(None, None, 1 + responses.n_persons // MOST_PERSONS)
    weights = responses.person_weights[rows]
    unit = _standardised(responses.scores[rows], weights)
    members = scale[:, None] == np.arange(np.nanmax(scale) + 1)
    totals = unit @ (members * items["loading"].fillna(0).to_numpy()[:, None])
    agreement = (unit.T * weights) @ totals / np.sqrt(weights @ totals**2).clip(1e-9)
    return np.where(np.isnan(scale), abs(agreement).argmax(axis=1), scale)


def _standardised(scores: Scores, weights: Vector) -> Vector:
    """0 where unanswered."""
    answered = scores != MISSING
    takers = (weights @ answered).clip(1e-9)
    centred = (scores - weights @ scores.clip(0) / takers) * answered
    return centred / np.sqrt(weights @ centred**2 / takers).clip(1e-9)


def _names(members: list[tuple[str, ...]]) -> list[str]:
    """The word that a scale's items start with, if no other item does; or else its number."""
    starts = [{re.split(r"[\W\d_]", item)[0][:30] for item in own} for own in members]
    return [
        min(own)
        if len(own) == 1 and min(own) and sum(min(own) in other for other in starts) == 1
        else f"Scale {at + 1}"
        for at, own in enumerate(starts)
    ]


def _verdict(
    count: int, scales: tuple[Dimension, ...], items: pd.DataFrame, between: Vector
) -> str:
    if not count:
        return "No dimension stands out from chance: the items share little, or persons are few."
    if count == 1:
        return "The items measure one dimension: no second one stands out from chance."
    if not scales:
        return (
            f"One dimension is proposed. Parallel analysis finds {count}, but no grouping gives "
            f"distinct scales of {MIN_ITEMS} items each."
        )
    span = " to ".join(dict.fromkeys(f"{x:z.2f}" for x in (between.min(), between.max())))
    verdict = f"The items form {len(scales)} scales, which correlate {span}."
    if (abs(between) < _CLOSE_SCALES).any():
        verdict += " One score would mix them up."
    else:
        verdict += " One score would still sum up most of what they measure."
    if count > len(scales):
        verdict += f" Parallel analysis finds {count} dimensions, but the rest make no scale."
    if len(scales) > MAX_DIMENSIONS:
        verdict += f" A model takes up to {MAX_DIMENSIONS}, so fit some of them at a time."
    if len(weak := items["item"][items["loading"].abs() < WEAK_LOADING]):
        verdict += f" These belong clearly to none: {listed(weak)}."
    return verdict


def _basis(responses: Responses, scores: Scores, matrix: Vector) -> str:
    persons, items = counted(len(scores), "person"), counted(len(matrix), "item")
    if len(scores) == MOST_PERSONS < responses.n_persons:
        persons = f"a random {persons}"
    basis = f"From {persons}{', weighted,' if responses.weighted else ''} and {items}."
    if left := responses.n_items - len(matrix):
        basis += f" The other {left:,} hardly vary, or were left out at random to save time."
    if unknown := int(np.isnan(matrix).sum() // 2):
        basis += f" Too few persons answered both items of {counted(unknown, 'pair')}."
    return basis
