"""A reporting scale, such as mean 500 and SD 100."""

from dataclasses import dataclass

import pandas as pd

from irt_core.fitting.result import Fit
from irt_core.models.population import Groups, Multilevel, Waves
from irt_core.models.priors import check_range


@dataclass(frozen=True)
class Scale:
    """Ability 0 is reported as `mean`, and one unit of ability as `sd` points."""

    mean: float = 500.0
    sd: float = 100.0

    def __post_init__(self) -> None:
        check_range("The reporting scale's mean", self.mean, -1e6, 1e6)
        check_range("The reporting scale's SD", self.sd, 0.001, 1e6)

    def added_to(self, scores: pd.DataFrame) -> pd.DataFrame:
        """Adds scaled, scaled_sd, scaled_low and scaled_high, also for each dimension."""
        added = {}
        for suffix in [name.removeprefix("mean") for name in scores if name.startswith("mean")]:
            added[f"scaled{suffix}"] = self.mean + self.sd * scores[f"mean{suffix}"]
            added[f"scaled_sd{suffix}"] = self.sd * scores[f"sd{suffix}"]
            for end in ("low", "high"):
                added[f"scaled_{end}{suffix}"] = self.mean + self.sd * scores[f"hdi_{end}{suffix}"]
        return scores.assign(**added)

    def meaning(self, fit: Fit) -> str:
        population, who = fit.model.population, "the persons that the test was calibrated on"
        if fit.model.bank:
            who = "the persons who set the item bank's scale"
        elif isinstance(population, Groups | Waves):
            design = fit.layout.design
            who = f"{design.groups.name} {design.groups.levels[design.reference or 0]!r}"
        elif isinstance(population, Multilevel):
            return (
                f"{self.mean:g} is the mean ability of {who}, and {self.sd:g} the SD among persons "
                "who are alike in the model's covariates and clusters."
            )
        return f"{self.mean:g} is the mean and {self.sd:g} the SD of ability among {who}."
