"""Scored responses: what every reader and simulator makes, and every model takes."""

import hashlib
import json
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from irt_core.data.coding import MISSING as MISSING
from irt_core.data.coding import ItemCoding
from irt_core.data.limits import MAX_CATEGORIES, check_size
from irt_core.data.values import counted, listed
from irt_core.display import Display, Displayed
from irt_core.errors import InputError

RIGHT_WRONG = ("wrong", "right")


@dataclass(frozen=True, eq=False)
class Truth:
    """The values that simulated responses were made from."""

    items: dict[str, NDArray[np.float64]]  # parameter -> a value per item, NaN if it lacks one
    abilities: NDArray[np.float64]
    settings: dict[str, int | float | str]  # the simulator's arguments
    # With several dimensions, `abilities` is overall ability, and these are by dimension.
    dimensions: dict[str, NDArray[np.float64]] = field(default_factory=dict)
    population: dict[str, float] = field(default_factory=dict)  # the persons', named as in a fit


@dataclass(frozen=True, eq=False, repr=False)
class Responses(Displayed):
    """Scored answers, in the file's order.

    Attributes:
        scores: Persons × items: 0, 1, 2... or −1 for missing.
        items: The items' names.
        persons: The persons' IDs.
        covariates: The other columns, as text.
        notes: How the data were read, and their credit.
        truth: The true parameters of simulated data.
        weights: Survey weights, scaled to a mean of 1; None if every person counts once.
    """

    scores: NDArray[np.int8]
    items: tuple[str, ...]
    persons: tuple[str, ...]
    name: str = "responses"
    # Columns that are neither items nor IDs, as text; one row per person.
    covariates: pd.DataFrame = field(default_factory=pd.DataFrame)
    # For keyed items: item, option, is_key, count, mean_score.
    options: pd.DataFrame = field(default_factory=pd.DataFrame)
    # What the user should know about how the data were read, and their credit.
    notes: tuple[str, ...] = ()
    truth: Truth | None = None
    # For each item, the file's labels of its scores 0, 1, 2... Empty if all are right or wrong.
    categories: tuple[tuple[str, ...], ...] = ()
    # By item, how the file's values became scores. Read it through `coding_of`.
    coding: dict[str, ItemCoding] = field(default_factory=dict)
    # By keyed item, each person's option: its place among the item's `options`, or MISSING.
    choices: dict[str, NDArray[np.integer]] = field(default_factory=dict)
    # What is known about the items, as text; indexed by item, in their order.
    item_features: pd.DataFrame = field(default_factory=pd.DataFrame)
    # Covariates whose numbers hold no missing codes and no marks between thousands.
    as_written: tuple[str, ...] = ()
    weights: NDArray[np.float64] | None = None
    weight_column: str = ""  # the covariate that they came from

    def __post_init__(self) -> None:
        if self.scores.shape != (self.n_persons, self.n_items):
            raise InputError(
                f"The scores have shape {self.scores.shape}, but there are "
                f"{self.n_persons} persons and {self.n_items} items."
            )
        check_size(self.n_persons, self.n_items)
        for noun, names in (("items", self.items), ("persons", self.persons)):
            if len(set(names)) < len(names):
                raise InputError(f"Two {noun} are named {Counter(names).most_common(1)[0][0]!r}.")
        sizes = self.n_categories
        if len(sizes) != self.n_items or not ((sizes >= 2) & (sizes <= MAX_CATEGORIES)).all():
            raise InputError(f"Every item needs from 2 to {MAX_CATEGORIES} categories.")
        known = np.isin(self.scores, range(MISSING, sizes.max(initial=2)))
        if not (known & (self.scores < sizes)).all():
            scores = "0, 1 and so on up to the item's last category," if self.categories else "0, 1"
            raise InputError(f"Scores must be {scores} or {MISSING} for missing.")
        object.__setattr__(self, "scores", np.ascontiguousarray(self.scores, dtype=np.int8))
        if self.weights is not None:
            object.__setattr__(self, "weights", _relative(self.weights, self.n_persons))

    def to_frame(self) -> pd.DataFrame:
        """The scores, with persons as the index and `pd.NA` for missing."""
        frame = pd.DataFrame(self.scores, pd.Index(self.persons, name="person"), list(self.items))
        return frame.astype("Int8").mask(~self.answered)

    def of_items(self, places: NDArray[np.intp]) -> "Responses":
        """These items alone, for an analysis: without covariates, options, notes or truth."""
        items = tuple(self.items[k] for k in places)
        return Responses(
            self.scores[:, places],
            items,
            self.persons,
            categories=tuple(self.categories[k] for k in places if self.categories),
            coding={item: self.coding[item] for item in items if item in self.coding},
            weights=self.weights,
        )

    def _display(self) -> Display:
        size = f"{counted(self.n_persons, 'person')} × {counted(self.n_items, 'item')}"
        kind = f"Up to {self.n_categories.max()} categories" if self.rated else "Right or wrong"
        lines = [f"{kind}; {1 - self.answered.mean():.0%} missing.", *self.notes[:3]]
        if len(self.covariates.columns):
            lines.append(f"Covariates: {listed(self.covariates.columns)}.")
        first = pd.DataFrame(self.scores[:5], list(self.persons[:5]), list(self.items))
        return Display(f"{self.name}: {size}", lines, first.astype(object).mask(first < 0, ""))

    @property
    def n_persons(self) -> int:
        return len(self.persons)

    @property
    def n_items(self) -> int:
        return len(self.items)

    @property
    def weighted(self) -> bool:
        return self.weights is not None

    @property
    def person_weights(self) -> NDArray[np.float64]:
        """What each person counts for in a figure that describes the population."""
        return np.ones(self.n_persons) if self.weights is None else self.weights

    @cached_property
    def effective_weights(self) -> NDArray[np.float64]:
        """Those who answered sum to their effective size, so a sum is as precise as a count."""
        if self.weights is None:
            return self.person_weights
        return as_counts(self.weights * self.answered.any(axis=1))

    @cached_property
    def n_categories(self) -> NDArray[np.intp]:
        return np.array([len(labels) for labels in self.categories] or [2] * self.n_items, np.intp)

    @property
    def rated(self) -> bool:
        """Whether any item has more than two categories."""
        return bool(self.n_categories.max(initial=2) > 2)

    @cached_property
    def labels(self) -> dict[str, tuple[str, ...]]:
        """Each item's categories, from score 0 up."""
        labels = self.categories or (RIGHT_WRONG,) * self.n_items
        return dict(zip(self.items, labels, strict=True))

    def coding_of(self, item: str) -> ItemCoding:
        """Scores that came from no file, such as simulated ones, stand for themselves."""
        own = {str(score): score for score in range(len(self.labels[item]))}
        return self.coding.get(item) or ItemCoding(own)

    def chosen(self, item: str) -> NDArray[np.integer] | None:
        return self.choices.get(item)

    def is_multiple_choice(self, item: str) -> bool:
        """Keyed, with more than two options: its remedy is another key, never a reversal."""
        coding = self.coding_of(item)
        return bool(coding.key) and sum(score != MISSING for score in coding.scores.values()) > 2

    @cached_property
    def category_counts(self) -> NDArray[np.intp]:
        """(item, score): how many persons got it."""
        scores = range(self.n_categories.max(initial=2))
        return np.column_stack([np.count_nonzero(self.scores == s, axis=0) for s in scores])

    @cached_property
    def answered(self) -> NDArray[np.bool_]:
        return self.scores != MISSING

    @cached_property
    def varies(self) -> NDArray[np.bool_]:
        """For each item, whether anybody scored differently from anybody else."""
        return (self.answered & (self.scores < self.scores.max(axis=0))).any(axis=0)

    @cached_property
    def fingerprint(self) -> str:
        """Equal exactly when the scores, labels and weights are: such fits can be compared."""
        digest = hashlib.sha256(json.dumps([self.items, self.persons, self.categories]).encode())
        digest.update(self.scores.tobytes())
        if self.weights is not None:
            digest.update(self.weights.tobytes())
        return digest.hexdigest()[:16]


def effective_size(weights: NDArray[np.float64]) -> float:
    """Kish's: the equally weighted persons whose mean would be as precise."""
    return float(weights.sum() ** 2 / (weights @ weights)) if weights.any() else 0.0


def as_counts(weights: NDArray[np.float64]) -> NDArray[np.float64]:
    """Scaled to sum to their effective size."""
    return weights * (weights.sum() / (weights @ weights)) if weights.any() else weights


def _relative(weights: NDArray[np.float64], n_persons: int) -> NDArray[np.float64] | None:
    """Rounded, so that weights in any unit give the same bits. Equal ones are no weights."""
    weights = np.asarray(weights, float)
    if weights.shape != (n_persons,) or not (np.isfinite(weights) & (weights >= 0)).all():
        raise InputError("Weights must be one number for each person, 0 or more.")
    if not weights.any():
        raise InputError("Every weight is 0.")
    if abs(weights.mean() - 1) > 1e-6:
        weights = weights / weights.mean()
    weights = weights.astype(np.float32).astype(float)
    return weights if np.ptp(weights) else None
