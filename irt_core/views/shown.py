"""What a view is given: the fits on show, and the way to its options."""

import pickle
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import attrgetter
from typing import Any, Literal, Self, TypeVar

import pandas as pd

from irt_core.analysis.items import intercepts
from irt_core.charts.style import Style, styles
from irt_core.errors import InputError
from irt_core.models.model import Model
from irt_core.posterior.fit import Fit
from irt_core.scoring.scale import Scale
from irt_core.store.entries import SavedFit
from irt_core.store.names import numbered
from irt_core.views.options import OneOf, Option, Several, Switch, one_of

T = TypeVar("T")
Cache = Callable[[Hashable, Callable[[], Any]], Any]

# The modules whose analyses go over every answer under many draws, and the exceptions among them.
_SLOW = (
    "irt_core.analysis.checks.",
    "irt_core.analysis.persons.plausible",
    "irt_core.decisions.",
    "irt_core.scoring.raw",
)
_QUICK = "irt_core.analysis.checks.convergence"

_INTERCEPTS = Switch(
    "intercepts",
    "Show intercepts",
    False,
    "The intercept d = −a·b in place of the difficulty b, as in a·θ + d.",
)


@dataclass(frozen=True)
class UnsavedFit:
    id: str
    name: str
    model: Model
    fit: Fit


NamedFit = SavedFit | UnsavedFit


def _is_slow(analysis: Callable[..., Any]) -> bool:
    return analysis.__module__.startswith(_SLOW) and not analysis.__module__.startswith(_QUICK)


def _own_cache() -> Cache:
    known: dict[Hashable, Any] = {}
    return lambda key, compute: known[key] if key in known else known.setdefault(key, compute())


@dataclass(frozen=True)
class Shown:
    """One or more fits of the same data. The first leads, where a view has room for one only."""

    fits: Sequence[NamedFit]
    medium: Literal["page", "report", "notebook"] = "notebook"
    ask: Callable[[Option], Any] = attrgetter("default")
    available: Sequence[NamedFit] = ()  # all fits of these data, which a view may add
    scale: Scale | None = None
    narrow: bool = False  # a phone's screen
    as_intercepts: bool = False
    cache: Cache = field(default_factory=_own_cache)
    # Takes a slow analysis off the server: queued(key, analysis, saved fit, *arguments).
    queued: Callable[..., Any] | None = None

    @classmethod
    def of(cls, fits: Sequence[Fit], **settings: Any) -> Self:
        if len({fit.responses.fingerprint for fit in fits}) > 1:
            raise InputError("These fits are of different data, so they cannot be compared.")
        named: list[UnsavedFit] = []
        for fit in fits:
            name = numbered(fit.model.name, [x.name for x in named])
            named.append(UnsavedFit(name, name, fit.model, fit))
        return cls(named, **settings)

    @property
    def fit(self) -> Fit:
        return self._in_form(self.fits[0])

    @property
    def style(self) -> Style:
        return self.styles[0]

    @cached_property
    def styles(self) -> list[Style]:
        found = styles({x.name: x.fit for x in self.fits}).values()
        more = f"; {intercepts.FORMULA}" if self.as_intercepts else ""
        return [replace(style, formula=style.formula + more) for style in found]

    @property
    def in_report(self) -> bool:
        """A report is shorter than the pages, and names no person."""
        return self.medium == "report"

    @property
    def others(self) -> list[NamedFit]:
        return [x for x in self.available if x.id not in {own.id for own in self.fits}]

    def first(self, analysis: Callable[..., T], *arguments: Any) -> T:
        """analysis(fit, *arguments) of the leading fit, worked out once."""
        return self._computed(self.fits[0], analysis, arguments)

    def each(self, analysis: Callable[..., T], *arguments: Any) -> dict[Style, T]:
        pairs = zip(self.styles, self.fits, strict=True)
        return {style: self._computed(x, analysis, arguments) for style, x in pairs}

    def against(self, other: NamedFit, analysis: Callable[..., T], *arguments: Any) -> T:
        """A slow analysis(fit, other fit, *arguments) of the leading fit, worked out once."""
        both = self.fits[0], other
        which = ((x.id, x.name, x.fit.responses.name) for x in both)
        key = *which, analysis.__module__, analysis.__qualname__, pickle.dumps(arguments)
        if self.queued:
            return self.queued(key, analysis, *both, *arguments)
        return self.cache(key, lambda: analysis(*(x.fit for x in both), *arguments))

    def with_fits(self, fits: Iterable[NamedFit]) -> Self:
        return replace(self, fits=list(fits))

    def in_chosen_form(self) -> Self:
        """With difficulties or with intercepts. For estimates, not curves."""
        return replace(self, as_intercepts=bool(self.ask(_INTERCEPTS)))

    def ask_each(self, option: OneOf) -> list[Any]:
        """The one that was chosen. A report, where nobody can choose, takes them all."""
        return list(option.choices) if self.in_report else [self.ask(option)]

    def pages_of(self, items: Sequence[str], size: int, label: str = "Items") -> list[list[str]]:
        """Items, as many at a time as a chart has room for. In a notebook, those named or all."""
        if self.medium == "notebook":
            return [self.ask(Several("items", label, list(items), {x: x for x in items}))]
        total = len(items)
        pages = {n: f"{n + 1} to {min(n + size, total)} of {total}" for n in range(0, total, size)}
        starts = self.ask_each(one_of("page", label, pages)) if len(pages) > 1 else [0]
        return [list(items[start : start + size]) for start in starts]

    def stacked(self, frames: Mapping[Style, pd.DataFrame]) -> pd.DataFrame:
        """One table for all fits, with each one's name and formula. A report is of one fit."""
        if self.in_report:
            return frames[self.style]
        named = {style.name: rows.assign(formula=style.formula) for style, rows in frames.items()}
        return pd.concat(named, names=["fit"]).reset_index("fit").reset_index(drop=True)

    def own(self, rows: pd.DataFrame) -> pd.DataFrame:
        """`stacked`, for the leading fit alone."""
        return self.stacked({self.style: rows})

    def _in_form(self, named: NamedFit) -> Fit:
        if not self.as_intercepts:
            return named.fit
        return replace(self, as_intercepts=False)._computed(named, intercepts.as_intercepts, ())

    def _computed(self, named: NamedFit, analysis: Callable[..., T], arguments: tuple) -> T:
        fit = self._in_form(named)
        # Results can hold the names, so a rename must miss the cache.
        which = named.id, named.name, fit.responses.name, self.as_intercepts
        key = *which, analysis.__module__, analysis.__qualname__, pickle.dumps(arguments)
        if self.queued and _is_slow(analysis) and not self.as_intercepts:
            return self.queued(key, analysis, named, *arguments)
        return self.cache(key, lambda: analysis(fit, *arguments))
