"""What is known about items, and the formula by which it sets the means that they are pooled to."""

import itertools
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from irt_core.data.values import listed
from irt_core.errors import InputError
from irt_core.models.latent import formula as formulas
from irt_core.models.latent.columns import as_spelled
from irt_core.models.latent.design import Predictor
from irt_core.models.latent.loadings import Loadings
from irt_core.models.parameters import Parameter, Role
from irt_core.models.part import Part
from irt_core.models.priors import Vector

MAX_COLUMNS = 150  # predictors and clusters: the sampler factors a matrix of this size at each step
# For loadings, then easiness: the SD of the prior of a coefficient per SD of its predictor, and the
# scale of the half-normal prior of a term's SD. Each is about the usual spread of that value.
PRIOR_SCALES = (0.15, 1.0)


# A predictor is a product of these: a feature, and its category if it is not a number.
Factor = tuple[str, str | None]


@dataclass(frozen=True)
class PooledValue:
    """One of an item's two pooled values, with the parameters of its regression on features."""

    name: str
    position: int
    coefficient: Parameter
    effect: Parameter
    sd: Parameter
    explained: Parameter

    @classmethod
    def of(cls, name: str, position: int, prefix: str, unit: str) -> "PooledValue":
        nouns = {
            "coefficient": f"effect of {{}} on an item's {unit}",
            "effect": f"effect of {{}} on an item's {unit}",
            "sd": f"SD of the items' {unit}s between levels of {{}}",
            "variance_explained": f"share of differences in {name} that features explain",
        }
        kinds = (Parameter(f"{prefix}_{x}", Role.ITEM_POPULATION, nouns[x]) for x in nouns)
        return cls(name, position, *kinds)


EASINESS = PooledValue.of("easiness", 1, "item", "intercept")
LOADING = PooledValue.of("loading", 0, "item_loading", "loading")


def outcomes(common_slope: bool) -> tuple[PooledValue, ...]:
    return (EASINESS,) if common_slope else (EASINESS, LOADING)


@dataclass(frozen=True)
class Feature:
    name: str
    values: tuple[str, ...]  # for each item


@dataclass(frozen=True, eq=False)
class ItemDesign:
    """Columns for some items: the standardised predictors, then an indicator for each cluster."""

    matrix: Vector
    units: dict[str, float]  # each predictor's SD
    terms: dict[str, tuple[str, ...]]  # each term's clusters
    factors: dict[str, tuple[Factor, ...]]  # of each predictor
    n_scales: int = 0  # the last columns, which are a model's dimensions and no features

    @property
    def n_features(self) -> int:
        return self.matrix.shape[1] - self.n_scales

    def columns(self, outcome: PooledValue) -> dict[Parameter, float]:
        """Each column's parameter, with the column's unit."""
        labels = (f"{term}: {x}" for term, clusters in self.terms.items() for x in clusters)
        coefficients = {outcome.coefficient.of(name): unit for name, unit in self.units.items()}
        return coefficients | dict.fromkeys(map(outcome.effect.of, labels), 1.0)

    def parameters(self, outcome: PooledValue) -> list[Parameter]:
        found = [*self.columns(outcome), *map(outcome.sd.of, self.terms)]
        return [*found, outcome.explained] if self.n_features else found

    @property
    def kinds(self) -> list[int]:
        """For each column, 0 for a predictor or the number of its term, from 1."""
        sizes = [len(self.units), *map(len, self.terms.values())]
        return np.repeat(range(len(sizes)), sizes).tolist()


@dataclass(frozen=True)
class ItemFeatures(Part):
    """Item covariates, and the formula by which they predict the items' parameters.

    Make one with `of` or `read_item_features`, and pass it as `Model(features=...)`.
    """

    formula: str
    items: tuple[str, ...]
    columns: tuple[Feature, ...]

    @classmethod
    def of(cls, table: pd.DataFrame, formula: str) -> "ItemFeatures":
        """From a table indexed by item, or with a column `item`. Numbers have a decimal point."""
        if name := as_spelled("item", tuple(map(str, table.columns))):
            table = table.set_index(name)
        text = table.astype("str").fillna("")
        columns = (Feature(str(name), tuple(x.str.strip())) for name, x in text.items())
        return cls(formula, tuple(map(str, table.index)), tuple(columns))

    def __post_init__(self) -> None:
        super().__post_init__()
        if twice := list(pd.Index(self.items)[pd.Index(self.items).duplicated()]):
            raise InputError(f"The item features list {listed(twice)} more than once.")
        if any(len(column.values) != len(self.items) for column in self.columns):
            raise InputError("Every item feature needs one value for each item.")
        parsed = self._parsed
        if not (parsed.fixed or parsed.varying):
            raise InputError(
                "The item formula names no feature. An example: ~ mode + (1 | passage)"
            )
        if any(products != [()] for products in parsed.varying.values()):
            raise InputError("In an item formula only intercepts can vary, as in (1 | passage).")
        for column in self._named:
            self._spelled(column, self.table)

    @property
    def table(self) -> pd.DataFrame:
        columns = {column.name: column.values for column in self.columns}
        return pd.DataFrame(columns, index=pd.Index(self.items, name="item"), dtype="str")

    @property
    def used(self) -> list[str]:
        """The features that the formula names, as the table spells them."""
        return list(dict.fromkeys(self._spelled(column, self.table) for column in self._named))

    def design(self, items: tuple[str, ...]) -> ItemDesign:
        """Refuses what cannot be estimated from these items. Rows for other items are ignored."""
        fitted = self._rows(items)
        design = self._design(fitted, fitted)
        if design.matrix.shape[1] > MAX_COLUMNS:
            raise InputError(
                f"The item formula makes {design.matrix.shape[1]:,} predictors and clusters; the "
                f"limit is {MAX_COLUMNS}."
            )
        if design.units:
            formulas.check_separable(dict(zip(design.units, design.matrix.T, strict=False)))
        for name, clusters in design.terms.items():
            if not 1 < len(clusters) < len(items):
                raise InputError(
                    f"{name!r} must put the items into two or more clusters, with several items in "
                    "at least one. Each item has its own residual already."
                )
        return design

    def design_of_new(self, items: tuple[str, ...], table: pd.DataFrame) -> ItemDesign:
        """The columns that `items` have, for the rows of a table. A new cluster has no column."""
        new = table.astype("str").fillna("")
        columns = {name: new[self._spelled(name, new)].str.strip() for name in self.used}
        return self._design(self._rows(items), _complete(pd.DataFrame(columns)))

    @cached_property
    def _parsed(self) -> formulas.Formula:
        parsed = formulas.parse(self.formula)
        # lme4's way to ask for the residual, which is always there.
        varying = {x: terms for x, terms in parsed.varying.items() if x != ("item",)}
        return formulas.Formula(parsed.fixed, varying)

    @property
    def _named(self) -> list[str]:
        variables = itertools.chain(*self._parsed.fixed)
        return [*(x.column for x in variables), *itertools.chain(*self._parsed.varying)]

    @staticmethod
    def _spelled(column: str, table: pd.DataFrame) -> str:
        known = tuple(map(str, table.columns))
        if (name := as_spelled(column, known)) is None:
            raise InputError(
                f"There is no item feature named {column!r}. There are: {listed(known, 20)}."
            )
        return name

    def _rows(self, items: tuple[str, ...]) -> pd.DataFrame:
        rows = [as_spelled(item, self.items) for item in items]
        if lacking := [item for item, row in zip(items, rows, strict=True) if row is None]:
            raise InputError(
                f"The item features have no row for {listed(lacking)}. They have "
                f"{listed(self.items, 4)}."
            )
        return _complete(self.table.loc[rows, self.used])

    def _design(self, fitted: pd.DataFrame, rows: pd.DataFrame) -> ItemDesign:
        both, n_fitted = pd.concat([fitted, rows]), len(fitted)
        columns, units, terms, factors = [], {}, {}, {}
        for product in self._parsed.fixed:
            each = (
                _columns(both[self._spelled(x.column, both)], n_fitted, x.categorical).items()
                for x in product
            )
            for parts in itertools.islice(itertools.product(*each), MAX_COLUMNS + 1):
                name = ":".join(x if level is None else f"{x}={level}" for (x, level), _ in parts)
                factors[name] = tuple(factor for factor, _ in parts)
                values = np.prod([x for _, x in parts], axis=0)
                if np.ptp(values[:n_fitted]) == 0:
                    raise InputError(
                        f"{name!r} is the same for every item, so it explains nothing."
                    )
                units[name] = Predictor.of(values[:n_fitted]).unit
                columns.append((values - values[:n_fitted].mean()) / units[name])
        for named in self._parsed.varying:
            names = [self._spelled(column, both) for column in named]
            levels, index = _levels(both[names].agg(" / ".join, axis=1), n_fitted)
            terms[":".join(names)] = levels
            columns += [(index == i) * 1.0 for i in range(len(levels))]
        return ItemDesign(np.column_stack(columns)[n_fitted:], units, terms, factors)


def with_scales(design: ItemDesign | None, loadings: Loadings) -> ItemDesign:
    """With one more term, whose clusters are the dimensions. An item on two is half in each."""
    shares = loadings.loads / loadings.loads.sum(axis=1, keepdims=True)
    design = design or ItemDesign(shares[:, :0], {}, {}, {})
    terms = design.terms | {"the scale" if "scale" in design.terms else "scale": loadings.names}
    matrix = np.hstack([design.matrix, shares])
    return ItemDesign(matrix, design.units, terms, design.factors, len(loadings.names))


def _complete(table: pd.DataFrame) -> pd.DataFrame:
    for name, text in table.items():
        if blank := list(map(str, text.index[text == ""])):
            raise InputError(f"The item feature {name!r} is blank for {listed(blank)}.")
    return table


def _levels(text: pd.Series, n_fitted: int) -> tuple[tuple[str, ...], np.ndarray]:
    """The fitted items' values in alphabetical order, and each row's among them or -1."""
    keys = text.str.casefold().to_numpy(str)
    distinct, first = np.unique(keys[:n_fitted], return_index=True)
    return tuple(text.iloc[first]), pd.Index(distinct).get_indexer(keys)


def _columns(text: pd.Series, n_fitted: int, categorical: bool) -> dict[Factor, Vector]:
    """A number as it is; categories as a column for each but the first."""
    values = pd.to_numeric(text, errors="coerce").to_numpy(float)
    is_number = np.isfinite(values)
    if not categorical and is_number[:n_fitted].mean() > 0.5:
        if is_number.all():
            return {(str(text.name), None): values}
        row = int(is_number.argmin())
        raise InputError(
            f"The item feature {text.name!r} holds numbers, but {text.index[row]!r} has "
            f"{text.iloc[row]!r}. Correct it, or write C({text.name}) if these are categories."
        )
    levels, index = _levels(text, n_fitted)
    if len(levels) == 1:
        raise InputError(f"{text.name!r} is the same for every item, so it explains nothing.")
    if len(levels) == n_fitted:
        raise InputError(f"Every item has another {text.name!r}, so it explains nothing.")
    if index.min() < 0:
        raise InputError(
            f"No fitted item has {text.iloc[int(index.argmin())]!r} as its {text.name!r}. They "
            f"have {listed(levels)}."
        )
    return {(str(text.name), level): (index == i) * 1.0 for i, level in enumerate(levels) if i}
