"""Responses with known truth. docs/simulation.md defines the two generators."""

from dataclasses import asdict, dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from irt_core.data.limits import MAX_CATEGORIES, check_size
from irt_core.data.responses import MISSING, Responses, Truth
from irt_core.errors import InputError
from irt_core.models.latent.loadings import MAX_DIMENSIONS, MIN_ITEMS
from irt_core.models.latent.shapes import NORMAL_NAME
from irt_core.models.latent.testlets import Testlets
from irt_core.models.model import Model
from irt_core.models.presets import KINDS
from irt_core.models.response import ResponseModel
from irt_core.models.response.base import Items, draw_scores
from irt_core.simulation import dimensions, survey, testlets
from irt_core.simulation.bad_items import MOST_BAD, with_bad_items
from irt_core.simulation.shapes import USUAL_SKEWNESS, true_density, true_measures

Generator = Literal["paper", "model"]
Vector = NDArray[np.float64]

# Centre, lower limit and upper limit in König and Alexandrowicz's generator.
_PAPER_A = (1.0, 0.65, 4.0)
_PAPER_B = (0.0, -4.5, 4.5)
# Rescaling can push a discrimination to zero or below, which the paper's models cannot represent.
_LOWEST_A = 0.05
_CELLS_AT_ONCE = 200_000


@dataclass(frozen=True)
class Simulation:
    """tau_a is the SD of a in the paper's generator, and of log a in the model's."""

    n_persons: int = 200
    n_items: int = 30
    tau_a: float = 0.25
    tau_b: float = 1.0
    rho: float = 0.0
    missing: float = 0.0
    generator: Generator = "paper"
    seed: int = 1
    response: str = "2pl"  # a name in KINDS
    n_categories: int = 4  # of a rated model's items
    # Of a multidimensional model: the correlation is that of every pair of dimensions, and
    # cross_loading is the share of items that are on two.
    n_dimensions: int = 2
    correlation: float = 0.5
    cross_loading: float = 0.0
    bad_items: float = 0.0  # the share that is dead or reversed
    # Passages. An item's slope on its own is a times testlet_sd, plus a normal departure.
    n_testlets: int = 0
    testlet_sd: float = 0.8
    departure: float = 0.0  # its SD; above 0, the model is a bifactor one
    lone_items: int = 0  # in no passage
    abilities: str = NORMAL_NAME  # their shape, one of TRUE_SHAPES
    skewness: float = USUAL_SKEWNESS  # unless they are normal
    oversampling: float = 1.0  # how much likelier the ablest are to be sampled than the least able

    def __post_init__(self) -> None:
        for holds, rule in (
            (self.n_persons >= 2, "The number of persons must be at least 2."),
            (self.n_items >= 3, "The number of items must be at least 3."),
            (0 <= self.tau_a <= 2, "tau_a must be between 0 and 2."),
            (0 <= self.tau_b <= 5, "tau_b must be between 0 and 5."),
            (-1 < self.rho < 1, "rho must be above -1 and below 1."),
            (0 <= self.missing < 1, "The share missing must be at least 0 and below 1."),
            (self.generator in ("paper", "model"), "The generator must be 'paper' or 'model'."),
            (self.response in KINDS, f"The response model must be in {', '.join(KINDS)}."),
            (
                2 <= self.n_categories <= MAX_CATEGORIES,
                f"Items have 2 to {MAX_CATEGORIES} categories.",
            ),
            (
                2 <= self.n_dimensions <= MAX_DIMENSIONS,
                f"There can be 2 to {MAX_DIMENSIONS} dimensions.",
            ),
            (
                -1 / max(self.n_dimensions - 1, 1) < self.correlation < 1,
                "The dimensions' correlation must be below 1, and above -1 / (dimensions - 1).",
            ),
            (0 <= self.cross_loading <= 0.5, "At most half of the items can be cross-loading."),
            (0 <= self.bad_items <= MOST_BAD, "The share of bad items must be between 0 and 0.5."),
            (self.n_testlets >= 0, "The number of testlets must be 0 or more."),
            (0 <= self.testlet_sd <= 3, "testlet_sd must be between 0 and 3."),
            (0 <= self.departure <= 3, "departure must be between 0 and 3."),
            (
                1 / survey.MOST_OVERSAMPLING <= self.oversampling <= survey.MOST_OVERSAMPLING,
                f"Oversampling must be between {1 / survey.MOST_OVERSAMPLING} and "
                f"{survey.MOST_OVERSAMPLING}.",
            ),
            (self.seed >= 0, "The seed must be 0 or more."),
        ):
            if not holds:
                raise InputError(rule)
        check_size(self.n_persons, self.n_items)
        true_density(self.abilities, self.skewness)
        if self.n_testlets:
            if self.bad_items or self.kind.latent.multidimensional:
                raise InputError("Testlets are simulated with one dimension and no bad items.")
            Testlets().passages(self.item_names())
        if self.kind.latent.multidimensional:
            if self.abilities != NORMAL_NAME:
                raise InputError("Abilities that are not normal are simulated with one dimension.")
            if self.bad_items:
                raise InputError("Bad items are simulated with one dimension only.")
            if self.n_items < MIN_ITEMS * self.n_dimensions:
                raise InputError(f"There must be at least {MIN_ITEMS} items for each dimension.")
            self.kind.latent.loadings(self.item_names())

    @property
    def kind(self) -> Model:
        return KINDS[self.response]

    def item_names(self) -> tuple[str, ...]:
        if self.kind.latent.multidimensional:
            return dimensions.item_names(self.n_items, self.n_dimensions, self.cross_loading)
        if self.n_testlets:
            return testlets.item_names(self.n_items, self.n_testlets, self.lone_items)
        return tuple(f"item{k + 1}" for k in range(self.n_items))

    def categories(self) -> tuple[tuple[str, ...], ...]:
        labels = tuple(map(str, range(self.n_categories)))
        return (labels,) * self.n_items if self.kind.response.rated else ()

    def run(self) -> Responses:
        if self.oversampling != 1:
            return survey.informative_sample(self)
        rng = np.random.default_rng(self.seed)
        response = self.kind.response
        items = self.items(rng)
        if self.kind.latent.multidimensional:
            loadings = self.kind.latent.loadings(self.item_names())
            items = dimensions.directed(items, loadings, rng)
            one = np.ones((self.n_persons, 1))
            overall, each, pairs = dimensions.persons(loadings, self.correlation, 0 * one, one, rng)
            scores = dimensions.respond(response, items, np.column_stack([*each.values()]), rng)
            truth = Truth(items, overall, asdict(self), each, pairs)
        else:
            abilities = true_density(self.abilities, self.skewness).sample(rng, (self.n_persons,))
            sds: dict[str, float] = {}
            if self.n_testlets:
                names, spreads = self.item_names(), (self.testlet_sd, self.departure)
                items, scores, sds = testlets.respond(
                    response, items, names, abilities, *spreads, rng
                )
            else:
                scores = respond(response, items, abilities, rng)
            if self.bad_items:
                # From a stream of its own, so that all else is as it is without bad items.
                items, scores = with_bad_items(
                    response, items, abilities, scores, self.bad_items, rng.spawn(1)[0]
                )
            population = sds | true_measures(self.abilities, self.skewness)
            truth = Truth(items, abilities, asdict(self), population=population)
        scores[rng.random(scores.shape, dtype=np.float32) < self.missing] = MISSING
        kind = f"{self.response}, " if self.response != Simulation.response else ""
        kind += f"{self.n_testlets} testlets, " if self.n_testlets else ""
        kind += f"{self.abilities} abilities, " if self.abilities != NORMAL_NAME else ""
        bad = f", {self.bad_items:.0%} bad items" if self.bad_items else ""
        return Responses(
            scores,
            items=self.item_names(),
            persons=tuple(str(j + 1) for j in range(self.n_persons)),
            name=f"Simulated {kind}{self.n_persons} × {self.n_items}{bad}, seed {self.seed}",
            truth=truth,
            categories=self.categories(),
        )

    def items(self, rng: np.random.Generator) -> dict[str, Vector]:
        response = self.kind.response
        a, b = self._paper_items(rng) if self.generator == "paper" else self._model_items(rng)
        extras = np.zeros(response.extra_slots(np.full(self.n_items, self.n_categories)).shape)
        extras = response.by_kind(lambda extra, x: extra.typical.sample(x.shape, rng), extras)
        if response.shares_extras:
            extras[:] = extras[0]
        return response.parameters(
            np.full_like(a, a.mean()) if response.common_slope else a, b, extras
        )

    def _model_items(self, rng: np.random.Generator) -> tuple[Vector, Vector]:
        first, second = rng.standard_normal((2, self.n_items))
        return np.exp(self.tau_a * first), self.tau_b * self._correlated(first, second)

    def _paper_items(self, rng: np.random.Generator) -> tuple[Vector, Vector]:
        first, mean_a = _truncated_normal(*_PAPER_A, self.tau_a, self.n_items, rng)
        second, mean_b = _truncated_normal(*_PAPER_B, self.tau_b, self.n_items, rng)
        a = np.maximum(mean_a + self.tau_a * first, _LOWEST_A)
        return a, mean_b + self.tau_b * _standardised(self._correlated(first, second))

    def _correlated(self, first: Vector, second: Vector) -> Vector:
        return self.rho * first + np.sqrt(1 - self.rho**2) * second


def simulate(
    n_persons: int,
    n_items: int,
    *,
    tau_a: float = Simulation.tau_a,
    tau_b: float = Simulation.tau_b,
    rho: float = Simulation.rho,
    missing: float = Simulation.missing,
    generator: Generator = Simulation.generator,
    seed: int = Simulation.seed,
    response: str = Simulation.response,
    n_categories: int = Simulation.n_categories,
    n_dimensions: int = Simulation.n_dimensions,
    correlation: float = Simulation.correlation,
    cross_loading: float = Simulation.cross_loading,
    bad_items: float = Simulation.bad_items,
    n_testlets: int = Simulation.n_testlets,
    testlet_sd: float = Simulation.testlet_sd,
    departure: float = Simulation.departure,
    lone_items: int = Simulation.lone_items,
    oversampling: float = Simulation.oversampling,
    abilities: str = Simulation.abilities,
    skewness: float = Simulation.skewness,
) -> Responses:
    """Simulated responses, with their true parameters in `truth`.

    Args:
        tau_a: The SD of a in the "paper" generator, and of log a in "model".
        tau_b: The SD of the difficulties.
        rho: The correlation of the two.
        missing: The share of cells that are missing at random.
        response: A response model's name, such as "3pl", "graded" or "m2pl".
        n_categories: Of a polytomous item.
        correlation: Between every two dimensions of a multidimensional model.
        cross_loading: The share of its items that are on two dimensions.
        bad_items: The share of items that are dead (slope 0) or reversed.
        n_testlets: Passages of equal length, whose items are named `P1_1`, `P1_2` and so on.
        testlet_sd: The SD of each passage.
        departure: The SD of an item's slope on its passage around a times that, as in a bifactor
            model.
        lone_items: How many items are in no passage.
        abilities: Their shape: "normal", "skew-normal", "skew-t" (with 6 degrees of freedom) or
            "bimodal". Each has mean 0 and SD 1.
        skewness: Of abilities that are not normal.
        oversampling: How many times likelier the ablest persons are to be sampled than the least
            able. Unless it is 1, the responses have survey weights that undo this.
    """
    return Simulation(**locals()).run()


def respond(
    response: ResponseModel, items: Items, abilities: Vector, rng: np.random.Generator
) -> NDArray[np.int8]:
    """Persons × items."""
    n_items = len(items["a"])
    parts = np.array_split(abilities, 1 + len(abilities) * n_items // _CELLS_AT_ONCE)
    return np.vstack(
        [
            draw_scores(response.probabilities(items, part), rng.random((len(part), n_items)).T).T
            for part in parts
        ]
    )


def _truncated_normal(
    centre: float, low: float, high: float, scale: float, size: int, rng: np.random.Generator
) -> tuple[Vector, float]:
    """A standardised sample, and the mean of the distribution that it came from."""
    limits = (np.array([low, high]) - centre) / max(scale, 1e-6)
    below, above = ndtr(limits)
    density = np.exp(-(limits**2) / 2) / np.sqrt(2 * np.pi)
    mean = centre + scale * (density[0] - density[1]) / (above - below)
    return _standardised(ndtri(rng.uniform(below, above, size))), float(mean)


def _standardised(values: Vector) -> Vector:
    return (values - values.mean()) / values.std(ddof=1)
