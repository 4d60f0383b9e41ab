"""A model laid over one data set: who is in which group, and which items are known."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from irt_core.data.responses import Responses
from irt_core.data.values import listed
from irt_core.errors import InputError
from irt_core.models.dif import DIFDesign
from irt_core.models.item_prior.features import ItemDesign, outcomes, with_scales
from irt_core.models.item_prior.kinds import ITEM_POPULATION
from irt_core.models.latent.columns import Factor
from irt_core.models.latent.design import Design, check_linked, items_seen
from irt_core.models.latent.loadings import Loadings
from irt_core.models.latent.testlets import Passages
from irt_core.models.model import Model
from irt_core.models.parameters import Parameter
from irt_core.models.patterns import Indices, Patterns, collapse, distinct_rows
from irt_core.models.priors import Vector
from irt_core.models.weights import check_weights, likelihood_weights

# An item's takers are like everybody, in their covariates and clusters, from this share on.
_NEARLY_ALL = 0.75


@dataclass(frozen=True)
class Layout:
    responses: Responses
    model: Model
    design: Design
    dif: DIFDesign | None
    drifted: tuple[str, ...] = ()  # items of the bank that are estimated as new ones

    @classmethod
    def of(cls, responses: Responses, model: Model, drifted: tuple[str, ...] = ()) -> "Layout":
        """Refuses, with the reason, what cannot be estimated from these data."""
        model.check(responses)
        design = model.population.design(responses)
        if model.bank:
            model.bank.check(responses, model.response)
            design = replace(design, reference=None)
        dif = model.dif.design(responses) if model.dif else None
        layout = cls(responses, model, design, dif, drifted)
        check_weights(responses, design, layout.dif)
        if len(design.groups.levels) > 1:
            layout._check_groups(design.groups)
        if model.dif and layout.dif:
            layout._check_groups(layout.dif.groups, model.dif.anchors)
            layout._check_impact(layout.dif.groups)
        return layout

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        """All that a fit has draws of, by name."""
        model, responses = self.model, self.responses
        fixed = list(self.known[0]) if model.bank and model.bank.fixed else []
        free = ~np.isin(range(responses.n_items), fixed)
        found = model.response.declare(responses.n_categories, free)
        if model.bank and model.response.common_slope:
            found[0] = found[0].declared(0)
        found += [ITEM_POPULATION[x].declared(0, p) for x, p in model.item_population().items()]
        if self.item_design:
            for outcome in outcomes(model.response.common_slope):
                found += self.item_design.parameters(outcome)
        found += model.latent.declare(self.design, responses.items)
        return {parameter.name: parameter for parameter in found}

    @property
    def n_free(self) -> int:
        """The values that a person's likelihood depends on: clusters' effects, not their spread."""
        count = sum(parameter.n_free for parameter in self.parameters.values())
        count += sum(len(term.varying) * len(term.clusters.levels) for term in self.design.terms)
        shifts = 1 if self.model.response.common_slope else 2
        return count + (shifts * self.dif.n_contrasts if self.dif else 0)

    @property
    def loadings(self) -> Loadings:
        return self.model.latent.loadings(self.responses.items)

    @property
    def passages(self) -> Passages | None:
        return self.model.testlets.passages(self.responses.items) if self.model.testlets else None

    @cached_property
    def versions(self) -> Indices:
        """Which version of the items each person met: their DIF group, or 0."""
        return self.dif.groups.index if self.dif else np.zeros_like(self.design.groups.index)

    @cached_property
    def cells(self) -> Indices:
        """(version, item): the pair's position among those that exist, or -1."""
        seen = self.dif.seen if self.dif else np.ones((1, self.responses.n_items), bool)
        return np.where(seen, seen.cumsum().reshape(seen.shape) - 1, -1)

    @cached_property
    def patterns(self) -> Patterns:
        return self.patterns_with(self.weights)

    def patterns_with(self, weights: Vector | None) -> Patterns:
        columns: list[np.ndarray] = [self.design.groups.index, self.versions]
        columns += [part for index, values, _ in self.design.blocks for part in (index, values)]
        kind = distinct_rows(np.column_stack(columns))[1]
        return collapse(self.responses.scores, kind, weights)

    @cached_property
    def weights(self) -> Vector | None:
        """What multiplies each person's log likelihood; None without survey weights."""
        groups = self.versions * len(self.design.groups.levels) + self.design.groups.index
        return likelihood_weights(self.responses, groups)

    def total(self, values: np.ndarray) -> np.ndarray:
        """The sum of (person, ...) over persons, each counted as in the likelihood."""
        return values.sum(axis=0) if self.weights is None else self.weights @ values

    @cached_property
    def known(self) -> tuple[Indices, Vector, Vector]:
        """The bank's items among the responses', with their values and standard errors."""
        width = 2 + self.model.response.extra_slots(self.responses.n_categories).shape[1]
        if not (bank := self.model.bank):
            return np.zeros(0, np.intp), np.zeros((0, width)), np.zeros((0, width))
        row = {item: i for i, item in enumerate(bank.items) if item not in self.drifted}
        ours = np.flatnonzero([item in row for item in self.responses.items])
        theirs = [row[self.responses.items[k]] for k in ours]
        values, se = (
            np.pad(x[theirs], ((0, 0), (0, width)), constant_values=np.nan)[:, :width]
            for x in bank.values(self.model.response)
        )
        return ours, values, se

    @cached_property
    def known_extras(self) -> tuple[Indices, Vector, Vector]:
        """The same for the extras alone. Where items share them, the bank sets everybody's."""
        items, values, se = self.known
        if not (self.model.response.shares_extras and len(items)):
            return items, values[:, 2:], se[:, 2:]
        everybody = np.arange(self.responses.n_items)
        values, se = (np.tile(x[:, 2:].mean(axis=0), (len(everybody), 1)) for x in (values, se))
        return everybody, values, se

    @cached_property
    def item_design(self) -> ItemDesign | None:
        design = self.model.features.design(self.responses.items) if self.model.features else None
        return with_scales(design, self.loadings) if self.model.pools_within_scales else design

    @cached_property
    def takers(self) -> tuple[Vector, sparse.csr_array]:
        """Times the groups' means and the coefficients, these give each item's takers' mean.

        Both are zero for a bank's item, and under a prior that is not among takers.
        """
        design, answered = self.design, self.responses.answered
        counted = np.full(answered.shape[1], self.model.item_prior.among_takers)
        counted[self.known[0]] = False
        by_group = np.array(
            [
                answered[design.groups.index == g].sum(axis=0)
                for g in range(len(design.groups.levels))
            ]
        ).T
        n_takers = by_group.sum(axis=1)
        # An item that nobody took is taken to be meant for everybody.
        by_group[n_takers == 0] = np.bincount(design.groups.index)
        shares = by_group / by_group.sum(axis=1, keepdims=True) * counted[:, None]
        # Over waves, the coefficients are the persons' own deviations from their wave's mean.
        counted &= (n_takers < _NEARLY_ALL * answered.any(axis=1).sum()) & (not design.persons)
        if not (design.blocks and counted.any()):
            return shares, sparse.csr_array((len(counted), design.n_coefficients))
        sums = sparse.csr_array((answered & counted).T) @ design.matrix
        return shares, sparse.csr_array(sparse.diags_array(1 / np.maximum(n_takers, 1)) @ sums)

    @property
    def forms_differ(self) -> bool:
        """Whether pooled items were taken by different kinds of person."""
        shares, by_design = self.takers
        new = shares[shares.any(axis=1)]
        differ = by_design.nnz or (len(new) and np.ptp(new, axis=0).max() > 1 - _NEARLY_ALL)
        return self.model.pooled and bool(differ)

    @cached_property
    def bank_values(self) -> Vector:
        """(item, 2): the whole bank on the scale that is pooled."""
        if not self.model.bank:
            return np.zeros((0, 2))
        return on_item_scale(self.model, self.model.bank.values(self.model.response)[0])[:, :2]

    def _check_groups(self, groups: Factor, anchors: tuple[str, ...] = ()) -> None:
        links = items_seen(self.responses, groups)
        if empty := [
            name for name, seen in zip(groups.levels, links, strict=True) if not seen.any()
        ]:
            raise InputError(f"Nobody in {listed(empty)} of {groups.name!r} answered anything.")
        bank = links[:, self.known[0]].any(axis=1)
        check_linked(groups, np.column_stack([links, bank]), "common items")
        if self.model.dimensions:
            self.model.dimensions.check_groups(self.responses, groups, anchors)

    def _check_impact(self, groups: Factor) -> None:
        """If the groups could not differ in ability, any real difference would pass for DIF."""
        design = self.design
        for other in (design.groups, *(term.clusters for term in design.terms)):
            pairs = np.column_stack([other.index, groups.index])
            if len(distinct_rows(pairs)[0]) == len(other.levels):
                return
        columns = np.column_stack(
            [np.ones(len(groups.index)), *(x.values for x in design.predictors.values())]
        )
        sums = (
            sparse.csr_array((np.ones(len(columns)), (groups.index, range(len(columns))))) @ columns
        )
        explained = np.einsum("gi,ig->g", sums, np.linalg.solve(columns.T @ columns, sums.T))
        if not np.allclose(explained, np.bincount(groups.index)):
            raise InputError(
                f"To test DIF over {groups.name!r}, its groups must be allowed to differ in "
                "ability. Use it for the groups, or add it to the formula."
            )


def on_item_scale(model: Model, values: Vector) -> Vector:
    """From (item, value) rows that start with log a and b."""
    a = np.exp(values[:, 0])
    return np.column_stack([*model.item_scale.values(a, -a * values[:, 1]), values[:, 2:]])
