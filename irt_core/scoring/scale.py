"""A reporting scale, such as mean 500 and SD 100."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from irt_core.analysis.items.slopes import ability_unit
from irt_core.digits import decimals
from irt_core.models.priors import check_range
from irt_core.posterior.calibration import Calibration
from irt_core.posterior.fit import Fit


@dataclass(frozen=True)
class Scale:
    """A reporting scale: the mean and SD of ability in the population that sets a fit's scale."""

    mean: float = 500.0
    sd: float = 100.0

    def __post_init__(self) -> None:
        check_range("The reporting scale's mean", self.mean, -1e6, 1e6)
        check_range("The reporting scale's SD", self.sd, 0.001, 1e6)

    def added_to(self, scores: pd.DataFrame, fit: Fit) -> pd.DataFrame:
        """Adds scaled, scaled_sd, scaled_low and scaled_high, also for each dimension."""
        added = {}
        for suffix in dict.fromkeys(["", *fit.layout.loadings.suffixes]):
            points = self.sd / ability_unit(fit, suffix)
            added[f"scaled{suffix}"] = self.mean + points * scores[f"mean{suffix}"]
            added[f"scaled_sd{suffix}"] = points * scores[f"sd{suffix}"]
            for end in ("low", "high"):
                added[f"scaled_{end}{suffix}"] = self.mean + points * scores[f"hdi_{end}{suffix}"]
        if "wle" in scores:
            added["scaled_wle"] = self.mean + points * scores["wle"]
            added["scaled_wle_se"] = points * scores["wle_se"]
        return scores.assign(**added)

    def of(self, abilities: Any, fit: Fit) -> Any:
        return self.mean + self.sd / ability_unit(fit) * abilities

    def ability_at(self, scaled: Any, fit: Fit) -> Any:
        return (scaled - self.mean) / self.sd * ability_unit(fit)

    def meaning(self, fit: Fit) -> str:
        """Where other persons set the scale, it says how those of the fit lie on it."""
        if fit.model.bank:
            sets = f"{self.mean:g} is ability 0 on the item bank's scale, and {self.sd:g} one unit."
        elif fit.model.latent.has_groups:
            design = fit.layout.design
            sets = self._among(
                f"{design.groups.name} {design.groups.levels[design.reference or 0]!r}"
            )
        else:
            return self._among("the persons that the test was calibrated on")
        if fit.model.latent.multidimensional:
            return sets
        everybody, _ = Calibration(fit).stratum()
        mean = self.mean + self.sd * everybody.group_mean.mean()
        sd, form = self.sd * everybody.sd.mean(), f"z,.{decimals(self.sd / 10, 0)}f"
        return f"{sets} Over the whole sample, the mean is {mean:{form}} and the SD {sd:{form}}."

    def _among(self, who: str) -> str:
        return f"{self.mean:g} is the mean and {self.sd:g} the SD of ability among {who}."
