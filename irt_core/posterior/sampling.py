"""How long to sample, and what counts as converged."""

import math
from dataclasses import dataclass

from irt_core.errors import InputError


@dataclass(frozen=True)
class Sampling:
    """How long to sample, and what counts as converged.

    Attributes:
        draws: For each chain, in the first run.
        min_ess: The least bulk effective sample size (ESS), and with `tail_ess` also tail ESS.
        persist: Sample on, or start again with smaller steps, until the rules are met.
        score_persons: False leaves `fit.persons` empty.
        grid_density: Multiplies the number of quadrature points.
        target_ess: Stop on precision. Stan then starts with at most `draws`, and with `persist`
            samples on until the bulk ESS reaches this, or each chain has twice `draws`.
    """

    chains: int = 4
    draws: int = 1000
    max_r_hat: float = 1.01
    min_ess: float = 400
    tail_ess: bool = True
    max_divergent_share: float = 0.0
    persist: bool = True
    score_persons: bool = True
    grid_density: float = 1.0
    target_ess: float | None = None

    def __post_init__(self) -> None:
        if not 2 <= self.chains <= 16:
            raise InputError("The number of chains must be between 2 and 16.")
        if not 20 <= self.draws <= 20_000:
            raise InputError("The number of draws per chain must be between 20 and 20,000.")
        if self.target_ess is not None and not 0 < self.target_ess < math.inf:
            raise InputError("The target ESS must be a number above 0.")


DEFAULT = Sampling(target_ess=1000)
# What version 0.1.0 took, and its scripts leave unsaid.
SEVERAL_DIMENSIONS = Sampling(draws=500)
# Studies average over many fits, so each needs less. The R-hat rule is König and Alexandrowicz's.
STUDY = Sampling(
    chains=2,
    draws=300,
    max_r_hat=1.05,
    min_ess=100,
    tail_ess=False,
    max_divergent_share=0.01,
    score_persons=False,
)


def usual(several_dimensions: bool, fixed_length: bool = False) -> Sampling:
    """What a fit that names none takes. Version 0.1.0 always ran chains of a fixed length."""
    if not fixed_length:
        return DEFAULT
    return SEVERAL_DIMENSIONS if several_dimensions else Sampling()
