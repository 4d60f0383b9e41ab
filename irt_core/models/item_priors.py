"""What items are assumed to have in common: nothing, or a population to be estimated."""

from dataclasses import dataclass, field
from typing import ClassVar, Literal

import numpy as np

from irt_core.models.priors import (
    LKJ,
    HalfCauchy,
    InverseGamma,
    LogNormal,
    Normal,
    PositiveNormal,
    Prior,
    ScalePrior,
    Vector,
    check_range,
)

# mu_a and tau_a are the mean and SD of log a; rho is the correlation of log a with b.
POPULATION = ("mu_a", "mu_b", "tau_a", "tau_b", "rho")


@dataclass(frozen=True)
class SeparateItems:
    """No pooling: every item has the same fixed prior."""

    a: LogNormal = field(default_factory=LogNormal)
    b: Normal = field(default_factory=lambda: Normal(0, 2))
    kind: Literal["separate"] = field(default="separate", repr=False, kw_only=True)
    pooled: ClassVar = False

    def marginals(self) -> dict[str, Prior]:
        """The prior of each parameter at the top of the model."""
        return {"a": self.a, "b": self.b}

    def sample_population(self, size: int, rng: np.random.Generator) -> dict[str, Vector]:
        fixed = (self.a.meanlog, self.b.mean, self.a.sdlog, self.b.sd, 0.0)
        return {name: np.full(size, float(x)) for name, x in zip(POPULATION, fixed, strict=True)}


@dataclass(frozen=True)
class LKJItems:
    """Partial pooling, with one prior for each SD and one for the correlation."""

    mu_a: Normal = field(default_factory=Normal)
    mu_b: Normal = field(default_factory=lambda: Normal(0, 2))
    tau_a: ScalePrior = field(default_factory=HalfCauchy)
    tau_b: ScalePrior = field(default_factory=HalfCauchy)
    rho: LKJ = field(default_factory=LKJ)
    kind: Literal["lkj"] = field(default="lkj", repr=False, kw_only=True)
    pooled: ClassVar = True

    def marginals(self) -> dict[str, Prior]:
        return {name: getattr(self, name) for name in POPULATION}

    def sample_population(self, size: int, rng: np.random.Generator) -> dict[str, Vector]:
        return {name: prior.sample(size, rng) for name, prior in self.marginals().items()}


@dataclass(frozen=True)
class WishartItems:
    """Partial pooling, with Σ ~ inverse-Wishart(df, diag(scale_a, scale_b))."""

    mu_a: Normal = field(default_factory=Normal)
    mu_b: Normal = field(default_factory=lambda: Normal(0, 2))
    df: float = 3.0
    scale_a: float = 1.0
    scale_b: float = 1.0
    kind: Literal["inverse_wishart"] = field(default="inverse_wishart", repr=False, kw_only=True)
    pooled: ClassVar = True
    ranges: ClassVar = {"df": (2.0, 1000.0), "scale_a": (0.01, 1000.0), "scale_b": (0.01, 1000.0)}

    def __post_init__(self) -> None:
        for name, limits in self.ranges.items():
            check_range(f"The inverse-Wishart prior's {name}", getattr(self, name), *limits)

    def marginals(self) -> dict[str, Prior]:
        shape = (self.df - 1) / 2
        return {
            "mu_a": self.mu_a,
            "mu_b": self.mu_b,
            "tau_a": InverseGamma(shape, self.scale_a / 2),
            "tau_b": InverseGamma(shape, self.scale_b / 2),
            "rho": LKJ(shape),
        }

    def sample_population(self, size: int, rng: np.random.Generator) -> dict[str, Vector]:
        from scipy.stats import invwishart

        scale = np.diag([self.scale_a, self.scale_b])
        sigma = invwishart(self.df, scale).rvs(size, random_state=rng).reshape(size, 2, 2)
        tau_a, tau_b = np.sqrt(sigma[:, 0, 0]), np.sqrt(sigma[:, 1, 1])
        return {
            "mu_a": self.mu_a.sample(size, rng),
            "mu_b": self.mu_b.sample(size, rng),
            "tau_a": tau_a,
            "tau_b": tau_b,
            "rho": sigma[:, 0, 1] / (tau_a * tau_b),
        }


@dataclass(frozen=True)
class ConjugateItems:
    """No pooling, with priors on the slope and the intercept d = −a·b that suit a Gibbs sampler."""

    a: PositiveNormal = field(default_factory=PositiveNormal)
    d: Normal = field(default_factory=lambda: Normal(0, 2))
    kind: Literal["conjugate"] = field(default="conjugate", repr=False, kw_only=True)
    pooled: ClassVar = False

    def marginals(self) -> dict[str, Prior]:
        return {"a": self.a, "d": self.d}

    def nearest_separate(self) -> SeparateItems:
        """Roughly the same prior on log a and b, from which Stan's coordinates are made."""
        typical = self.a.mean + self.a.sd / 2
        a = LogNormal(float(np.clip(np.log(typical), -3, 3)), max(self.a.sd / typical, 0.01))
        b = np.clip([-self.d.mean / typical, 2 * self.d.sd / typical], [-10, 0.01], [10, 100])
        return SeparateItems(a, Normal(*b.tolist()))


ItemPrior = SeparateItems | LKJItems | WishartItems | ConjugateItems


def sample_items(
    prior: ItemPrior, size: int, n_items: int, rng: np.random.Generator
) -> dict[str, Vector]:
    """Draws from the prior: a and b as (draw, item), and a pooled prior's population as (draw,)."""
    if isinstance(prior, ConjugateItems):
        a = prior.a.sample((size, n_items), rng)
        return {"a": a, "b": -prior.d.sample((size, n_items), rng) / a}
    population = prior.sample_population(size, rng)
    mu_a, mu_b, tau_a, tau_b, rho = (population[name][:, None] for name in POPULATION)
    first, second = rng.standard_normal((2, size, n_items))
    # A half-Cauchy τ can ask for more than a float holds; beyond e^±20 all curves look alike.
    log_a = np.clip(mu_a + tau_a * first, -20, 20)
    b = mu_b + tau_b * (rho * first + np.sqrt(1 - rho**2) * second)
    return {"a": np.exp(log_a), "b": b} | (population if prior.pooled else {})
