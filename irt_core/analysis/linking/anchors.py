"""Which items of two fits are the same, and can carry a link."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from irt_core.data.reading.matching import named_items
from irt_core.data.values import counted, listed
from irt_core.errors import InputError
from irt_core.models.patterns import Indices
from irt_core.posterior.drift import FEWEST_ANCHORS
from irt_core.posterior.fit import Fit


@dataclass(frozen=True)
class CommonItems:
    own: Indices  # their positions in the first fit
    other: Indices
    notes: tuple[str, ...]

    @classmethod
    def of(cls, fit: Fit, to: Fit, chosen: Sequence[str] | None = None) -> "CommonItems":
        """By name, in any letter case. `chosen` limits them, by the first fit's names."""
        ours, theirs = fit.responses, to.responses
        pairs = same_names(ours.items, theirs.items)
        if chosen is not None:
            wanted = named_items(chosen, fit.responses.items)
            if lacking := [ours.items[k] for k in wanted if k not in pairs]:
                raise InputError(f"The second fit has no item named {listed(lacking)}.")
            pairs = {k: pairs[k] for k in wanted}
        own, other = np.array([*pairs.items()], np.intp).reshape(-1, 2).T
        names, notes = np.array(ours.items, dtype=object)[own], []
        unusable = {
            "their answers do not vary in one of the fits": ~(
                ours.varies[own] & theirs.varies[other]
            ),
            "their numbers of categories differ between the fits": (
                ours.n_categories[own] != theirs.n_categories[other]
            ),
            "their estimates ran away in one of the fits": (
                np.isin(ours.items, fit.diagnostics.runaway)[own]
                | np.isin(theirs.items, to.diagnostics.runaway)[other]
            ),
        }
        usable = np.ones(len(own), bool)
        for reason, applies in unusable.items():
            if (usable & applies).any():
                notes.append(
                    f"Not used as anchors, since {reason}: {listed(names[usable & applies])}."
                )
            usable &= ~applies
        if usable.sum() < FEWEST_ANCHORS:
            found = f": {listed(names[usable])}" if usable.any() else ""
            if chosen is None and not notes:
                notes.append(
                    f"Items are matched by name. The first fit has {listed(ours.items, 4)}; the "
                    f"second has {listed(theirs.items, 4)}."
                )
            raise InputError(
                f"A link needs at least {FEWEST_ANCHORS} common items, and this one has "
                f"{usable.sum()}{found}. {' '.join(notes)}".strip()
            )
        if respelled := [
            k for k, j in zip(own, other, strict=True) if ours.items[k] != theirs.items[j]
        ]:
            first = respelled[0]
            notes.append(
                f"{counted(len(respelled), 'name')} matched in another letter case, such as "
                f"{ours.items[first]!r} and {theirs.items[pairs[first]]!r}."
            )
        return cls(own[usable], other[usable], tuple(notes))


def same_names(ours: Sequence[str], theirs: Sequence[str]) -> dict[int, int]:
    """By position. Names that differ only in case within one fit must match exactly."""
    ours_folded, theirs_folded = ([x.casefold() for x in names] for names in (ours, theirs))
    counts = Counter(ours_folded) | Counter(theirs_folded)
    exact = {name: j for j, name in enumerate(theirs)}
    loose = {name: j for j, name in enumerate(theirs_folded) if counts[name] == 1}
    found = (exact.get(name, loose.get(name.casefold())) for name in ours)
    return {k: j for k, j in enumerate(found) if j is not None}
