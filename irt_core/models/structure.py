"""A model's *structure*: its population of persons, its DIF and its item bank."""

import hashlib
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from irt_core.data.reading import names
from irt_core.data.reading.read import Source, read_responses
from irt_core.data.reading.reading import Reading
from irt_core.data.responses import Responses
from irt_core.data.values import listed
from irt_core.errors import InputError
from irt_core.models.latent import Groups, Multilevel, Population, SingleGroup, Waves
from irt_core.models.latent.columns import as_spelled
from irt_core.models.latent.design import MAX_GROUPS
from irt_core.models.latent.formula import parse, quoted
from irt_core.models.model import Model
from irt_core.models.priors import Prior

POPULATIONS = {kind.title: kind for kind in (SingleGroup, Groups, Multilevel, Waves)}
NO_STRUCTURE: dict[str, Any] = {"population": SingleGroup(), "dif": None, "bank": None}
_WAVE = frozenset({"wave", "time", "occasion", "session", "year", "grade"})


def structure(model: Model) -> dict[str, Any]:
    return {part: getattr(model, part) for part in NO_STRUCTURE}


def structure_priors(model: Model) -> dict[str, Prior]:
    """Those in use, each under "owner.field"."""
    population = model.population
    used = ["mean", "sd", *population.priors_used] if model.bank else population.priors_used
    priors = {f"population.{name}": getattr(population, name) for name in used}
    if model.abilities:
        priors |= {f"abilities.{name}": prior for name, prior in model.abilities.priors.items()}
    if model.dif:
        spread_a, priors["dif.spread_b"] = model.dif.spreads()
        priors |= {} if model.response.common_slope else {"dif.spread_a": spread_a}
    return priors | (model.testlets.priors if model.testlets else {})


def columns_used(model: Model) -> list[str]:
    columns = model.population.columns + ([model.dif.column] if model.dif else [])
    return list({column.casefold(): column for column in columns}.values())


def read_for(model: Model, source: Source, **options: Any) -> Responses:
    """The columns that the model names are covariates, unless they were given another role."""
    if isinstance(source, Responses):
        return read_responses(source, **options)
    if isinstance(over_time := model.population, Waves):
        options.setdefault("id", (over_time.person, over_time.wave))
    roles = ("id", "item", "count", "covariate")
    given = Reading().with_options(**{role: options.get(role) for role in roles})
    taken = {name.casefold() for role in roles for name in getattr(given, role)}
    options["covariate"] = (
        *given.covariate,
        *(x for x in columns_used(model) if x.casefold() not in taken),
    )
    return read_responses(source, **options)


def covariate_named(responses: Responses, column: str) -> str | None:
    """The data's own spelling."""
    return as_spelled(column, tuple(map(str, responses.covariates)))


def covariates_used(model: Model, responses: Responses) -> pd.DataFrame:
    found = (covariate_named(responses, column) for column in columns_used(model))
    return responses.covariates[list(filter(None, found))]


def covariates_fingerprint(model: Model, responses: Responses) -> str:
    """Of the columns that the model reads, which the responses' own fingerprint leaves out."""
    if not columns_used(model):
        return ""
    text = covariates_used(model, responses).to_csv(index=False, header=False, lineterminator="\n")
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def require_columns(columns: list[str], responses: Responses) -> None:
    if lacking := [column for column in columns if not covariate_named(responses, column)]:
        raise InputError(
            f"The data have no covariate named {listed(lacking)}. They have "
            f"{listed(list(responses.covariates), 20) or 'none'}."
        )


def applicable(model: Model, responses: Responses) -> dict[str, Any]:
    """The structure, without the parts that are about other data's columns or items."""
    parts, items = structure(model), set(responses.items)
    if not all(covariate_named(responses, x) for x in model.population.columns):
        parts |= {"population": SingleGroup(), "dif": None}
    elif isinstance(over_time := model.population, Waves) and over_time.order:
        waves = responses.covariates[covariate_named(responses, over_time.wave)].dropna()
        named = {"", *map(str.casefold, over_time.order)}
        if not named.issuperset(str(wave).strip().casefold() for wave in waves.unique()):
            parts["population"] = replace(over_time, order=())
    if dif := parts["dif"]:
        anchors = tuple(anchor for anchor in dif.anchors if anchor in items)
        applies = covariate_named(responses, dif.column) and (anchors or not dif.anchors)
        parts["dif"] = replace(dif, anchors=anchors) if applies else None
    if model.bank and items.isdisjoint(model.bank.items):
        parts["bank"] = None
    return parts


def first_population(title: str, responses: Responses, clustered: bool = True) -> Population:
    """One of that kind, on the columns that look most suitable."""
    kind, sizes = POPULATIONS[title], responses.covariates.nunique()
    if kind is SingleGroup:
        return SingleGroup()
    columns = [str(name) for name in sizes[sizes > 1].sort_values(kind="stable").index]
    if len(columns) < 1 + (kind is Waves):
        needs = "a column for the person and one for the wave" if kind is Waves else "a covariate"
        raise InputError(f"This needs {needs}. The Data page can give a column that role.")
    if kind is Groups:
        return Groups(columns[0])
    if kind is Waves:
        wave = next((name for name in columns[:-1] if names.is_named(name, _WAVE)), columns[0])
        persons = (x for x in columns if x != wave and names.is_named(x, names.PERSON))
        return Waves(next(persons, columns[-1]), wave)
    clusters = [x for x in columns if sizes[x] > 2 and names.is_named(x, {"school", "cluster"})]
    if clusters and clustered:
        return Multilevel(str(FormulaParts(clusters=tuple(clusters[:1]))))
    return Multilevel(str(FormulaParts((columns[0],))))


def group_columns(responses: Responses) -> list[str]:
    sizes = responses.covariates.nunique()
    return [str(name) for name in sizes[sizes.between(2, 4 * MAX_GROUPS)].index]


@dataclass(frozen=True)
class FormulaParts:
    """The formulas that can be built by picking columns."""

    predictors: tuple[str, ...] = ()
    clusters: tuple[str, ...] = ()  # each nested in those before it
    slopes: tuple[str, ...] = ()  # vary over the first clusters

    @classmethod
    def of(cls, text: str) -> "FormulaParts":
        """As much of the formula as these parts can hold."""
        formula = parse(text)
        terms = sorted(formula.varying, key=len)
        predictors, slopes = (
            tuple(product[0].column for product in products if len(product) == 1)
            for products in (formula.fixed, formula.varying[terms[0]] if terms else ())
        )
        return cls(predictors, tuple(dict.fromkeys(x for term in terms for x in term)), slopes)

    def __str__(self) -> str:
        slopes = self.slopes if self.clusters else ()
        terms = [quoted(column) for column in dict.fromkeys(self.predictors + slopes)]
        for depth in range(len(self.clusters)):
            varying = " + ".join(["1", *map(quoted, () if depth else slopes)])
            terms.append(f"({varying} | {':'.join(map(quoted, self.clusters[: depth + 1]))})")
        return "~ " + " + ".join(terms)
