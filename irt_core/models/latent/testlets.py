"""Passages: sets of items that share something beyond ability, such as a text or a situation.

An item's logit is a·(θ − b) + specific·u, where u is the person's standing on the item's passage:
standard normal, and independent of θ and of the other passages. In the testlet model an item's
specific slope is a times its passage's SD. In the bifactor model it is the item's own.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from irt_core.data.responses import Responses
from irt_core.data.values import listed
from irt_core.errors import InputError
from irt_core.models.latent.loadings import Dimension, positions
from irt_core.models.parameters import Draws, Parameter, Role
from irt_core.models.part import Part
from irt_core.models.patterns import Indices, distinct_rows
from irt_core.models.priors import HalfNormal, Prior, Vector
from irt_core.models.response.base import Items

MAX_ITEMS = 100  # in one passage
# Each is integrated at every step of the sampler, and this many take some minutes.
MAX_SUBPATTERNS = 200_000
SPECIFIC = Parameter("specific", Role.SLOPE, "slope on its passage")
TESTLET_SD = Parameter("testlet_sd", Role.ABILITY, "SD of the passage {}")


@dataclass(frozen=True)
class Testlet(Part):
    """A passage, and the items that share it. In an item's name, `*` is any text."""

    name: str
    items: tuple[str, ...]

    def __post_init__(self) -> None:
        super().__post_init__()
        try:
            Dimension(self.name, ())
        except InputError as error:
            raise InputError(str(error).replace("name a dimension.", "name a passage.")) from None


@dataclass(frozen=True, eq=False)
class Passages:
    """A model's testlets among one test's items."""

    names: tuple[str, ...]
    members: tuple[Indices, ...]
    lone: Indices  # the items that are in none

    @property
    def sds(self) -> list[Parameter]:
        return list(map(TESTLET_SD.of, self.names))

    def spelt_out(self, items: tuple[str, ...]) -> tuple[Testlet, ...]:
        pairs = zip(self.names, self.members, strict=True)
        return tuple(Testlet(name, tuple(items[k] for k in own)) for name, own in pairs)

    def equivalent_sds(self, items: Items, signs: Vector | None = None) -> Draws:
        """Of (..., item) slopes: the testlet SDs that would make the items depend as much.

        They rest on products of two items' slopes, since the answers show only those. With each
        item's usual sign, slopes that take either side by chance cancel, and do not add up.
        """

        def of_pairs(slopes: Vector) -> Vector:
            return (np.square(slopes.sum(axis=-1)) - np.square(slopes).sum(axis=-1)).clip(1e-12)

        a, specific = abs(items["a"]), items[SPECIFIC.name]
        specific = abs(specific) if signs is None else specific * signs
        return {
            sd.name: np.sqrt(of_pairs(specific[..., own]) / of_pairs(a[..., own]))
            for sd, own in zip(self.sds, self.members, strict=True)
        }


@dataclass(frozen=True)
class Testlets(Part):
    """Passages whose items go together more than ability explains, as a model's `testlets`.

    Attributes:
        members: Any number of `Testlet`, or each one's name with its items. An item is in one
            passage, or in none. With no members, they are read from item names: `whales_1` and
            `whales_2` share the passage `whales`.
        bifactor: Gives each item its own slope on its passage, in place of a times the SD.
        sd: The prior of each passage's SD, in units of the general ability.
        departure: In a bifactor model, the prior of how far an item's slope on its passage lies
            from a times that SD, on either side.

    Examples:
        >>> Testlets({"whales": "w*", "rivers": ["q7", "q8"]}).words
        'testlets (2)'
    """

    members: tuple[Testlet, ...] = ()
    bifactor: bool = False
    sd: HalfNormal = field(default_factory=lambda: HalfNormal(1))
    departure: HalfNormal = field(default_factory=lambda: HalfNormal(0.5))

    def __post_init__(self) -> None:
        if isinstance(given := vars(self)["members"], Mapping):
            vars(self)["members"] = [Testlet(*pair) for pair in given.items()]
        super().__post_init__()
        names = [member.name for member in self.members]
        if repeated := {name for name in names if names.count(name) > 1}:
            raise InputError(f"Two passages are named {min(repeated)!r}.")

    @property
    def words(self) -> str:
        """For a model's name."""
        kind = "bifactor" if self.bifactor else "testlets"
        return f"{kind} ({len(self.members)})" if self.members else kind

    @property
    def priors(self) -> dict[str, Prior]:
        own: dict[str, Prior] = {"testlets.departure": self.departure} if self.bifactor else {}
        return {"testlets.sd": self.sd} | own

    def passages(self, items: tuple[str, ...]) -> Passages:
        return _assigned(self.members, items)

    def for_items(self, items: tuple[str, ...]) -> "Testlets | None":
        """Without the items that were dropped. None, if these are another test's items."""
        if not self.members:
            return self if any("_" in item for item in items) else None
        kept = []
        for old in self.members:
            left = replace(old, items=tuple(x for x in old.items if positions(x, items)))
            if left == old or len(_members(left, items)) > 1:
                kept.append(left)
        return replace(self, members=tuple(kept)) if kept else None

    def check(self, responses: Responses, common_slope: bool) -> None:
        passages, answered = self.passages(responses.items), responses.answered
        # Two parts show only the product of their slopes, as two items would.
        if len(passages.names) + len(passages.lone) < (2 if common_slope else 3):
            raise InputError(
                "To tell the general ability from the passages, there must be three of them, "
                "where each item that is in no passage counts as one. With a common slope, as in "
                "the 1PL, two will do. For two sets of items, use two dimensions."
            )
        in_all = answered.sum(axis=1)
        for name, own in zip(passages.names, passages.members, strict=True):
            inside = answered[:, own].sum(axis=1)
            if not (inside > 1).any():
                raise InputError(
                    f"Nobody answered two items of the passage {name!r}, so nothing shows what "
                    "they share. Leave them in no passage."
                )
            if not ((inside > 0) & (inside < in_all)).any():
                raise InputError(
                    f"Nobody who answered the passage {name!r} answered anything else, so it "
                    "cannot be told from the general ability. Leave its items in no passage."
                )
        if responses.n_persons * len(passages.names) > MAX_SUBPATTERNS:
            size = sum(len(distinct_rows(responses.scores[:, x])[0]) for x in passages.members)
            if size > MAX_SUBPATTERNS:
                raise InputError(
                    f"These passages were answered in {size:,} different ways, and a model takes "
                    f"up to {MAX_SUBPATTERNS:,}. Fit a random sample of the persons."
                )

    def declare(self, items: tuple[str, ...]) -> list[Parameter]:
        passages = self.passages(items)
        if not self.bifactor:
            return [SPECIFIC, *(sd.declared(1, self.sd) for sd in passages.sds)]
        # Of two items, the answers show only the product of their slopes.
        free = sum(len(own) if len(own) > 2 else 1 for own in passages.members)
        return [SPECIFIC.declared(free), *passages.sds]

    def log_priors(self, items: tuple[str, ...], draws: Draws) -> dict[str, Vector]:
        """At (draw, ...) values, as stan/parts/passages.stan has them."""
        passages = self.passages(items)
        if not self.bifactor:
            sds = np.column_stack([draws[sd.name] for sd in passages.sds])
            return {"the passages' SDs": self.sd.log_joint(sds)}
        ratio, total = (self.sd.scale / self.departure.scale) ** 2, np.zeros(len(draws["a"]))
        for own in passages.members:
            a, specific = draws["a"][:, own], draws[SPECIFIC.name][:, own]
            spread = 1 + ratio * np.vecdot(a, a)
            squares = np.vecdot(specific, specific) - ratio * np.vecdot(a, specific) ** 2 / spread
            total -= (np.log(spread) + squares / self.departure.scale**2) / 2
        return {"the slopes on passages": total}

    def formula(self, curve: str) -> str:
        """From the response model's, without passages."""
        curve = curve.replace("(ability -", "(ability + passage -")
        if self.bifactor:
            return f"{curve}; passage = specific * u / a, with u standard normal"
        return f"{curve}; passage is normal, with mean 0 and SD testlet_sd"

    def latex(self, curve: str, *others: str) -> list[str]:
        if self.bifactor:
            term, own = (
                r"v_k u_{jt} / a_k",
                [r"u_{jt} &\sim \text{Normal}(0, 1)", r"v_k &= a_k \sigma_t + \delta_k"],
            )
        else:
            term, own = r"\gamma_{jt}", [r"\gamma_{jt} &\sim \text{Normal}(0, \sigma_t)"]
        where = r"t &= \text{the item's passage, if any}"
        return [curve.replace(r"\theta_j", rf"\theta_j + {term}"), where, *own, *others]

    def sentence(self) -> str:
        """For a methods paragraph."""
        parts = "; ".join(f"{x.name} ({listed(x.items, MAX_ITEMS)})" for x in self.members)
        kind, how = (
            ("bifactor", "with a slope of its own, drawn around its general slope times an SD")
            if self.bifactor
            else ("testlet", "in proportion to its general slope")
        )
        return (
            f"It is a {kind} model: each passage has a normal factor, independent of ability and "
            f"of the others, on which each of its items loads {how}. The factors were integrated "
            "out one at a time. Curves average over them, and scores are of the general ability. "
            f"The passages are {parts or 'given by the part of item names before the last _'}."
        )


def parse_testlet(text: str) -> Testlet:
    """From NAME=ITEM,ITEM..."""
    name, _, items = text.partition("=")
    if not (wanted := tuple(filter(None, map(str.strip, items.split(","))))):
        raise InputError(f"Write a testlet as NAME=ITEM,ITEM or NAME=whales_*, not {text!r}.")
    return Testlet(name.strip(), wanted)


def named_testlets(items: Iterable[str]) -> tuple[Testlet, ...]:
    """whales_1 and whales_2 share one. An item whose start no other shares is in none."""
    members: dict[str, list[str]] = {}
    for item in items:
        members.setdefault(item.rpartition("_")[0], []).append(item)
    return tuple(Testlet(name, tuple(own)) for name, own in members.items() if name and own[1:])


def _members(testlet: Testlet, items: tuple[str, ...]) -> Indices:
    return np.array(sorted({k for x in testlet.items for k in positions(x, items)}), np.intp)


@lru_cache(16)
def _assigned(members: tuple[Testlet, ...], items: tuple[str, ...]) -> Passages:
    if not (members := members or named_testlets(items)):
        raise InputError(
            "Assign items to passages. Their names would do if they were like whales_1 and "
            "whales_2, but no two are."
        )
    taken: NDArray[np.intp] = np.full(len(items), -1)
    found = []
    for number, member in enumerate(members):
        if lacking := [x for x in member.items if not positions(x, items)]:
            raise InputError(
                f"The passage {member.name!r} lists {lacking[0]!r}, and no item has that name."
            )
        own = _members(member, items)
        if not 2 <= len(own) <= MAX_ITEMS:
            raise InputError(
                f"A passage has 2 to {MAX_ITEMS} items, and {member.name!r} has {len(own)}."
            )
        if len(twice := own[taken[own] >= 0]):
            raise InputError(
                f"{items[twice[0]]!r} is in two passages, {members[taken[twice[0]]].name!r} and "
                f"{member.name!r}. An item can be in one only."
            )
        taken[own] = number
        found.append(own)
    return Passages(tuple(x.name for x in members), tuple(found), np.flatnonzero(taken < 0))
