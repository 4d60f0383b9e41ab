"""How many persons a calibration needs for a wanted precision, read off a study."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from irt_core.analysis.sample_size import RESAMPLES, Needed, persons_needed, resampled_means
from irt_core.errors import InputError
from irt_core.models.priors import Vector
from irt_core.study.results import Selection

MEASURES = {"error": "Typical error", "margin": "Margin of error"}
_SQL = {"error": "absolute_bias", "margin": "hdi_width / 2"}
_FEWEST_DATA_SETS = 2


@dataclass(frozen=True, eq=False)
class Precision:
    """One measure against the number of persons, for two models, at one test length."""

    models: tuple[str, str]  # without pooling and with it
    sizes: tuple[int, ...]
    curves: Vector  # (all runs and then each resample, model, size)
    data_sets: int

    def table(self) -> pd.DataFrame:
        """model, n_persons, precision, low, high."""
        low, high = np.quantile(self.curves[1:], [0.025, 0.975], axis=0)
        index = pd.MultiIndex.from_product([self.models, self.sizes], names=["model", "n_persons"])
        columns = {"precision": self.curves[0], "low": low, "high": high}
        return pd.DataFrame({name: x.ravel() for name, x in columns.items()}, index).reset_index()

    def needed(self, target: float) -> tuple[Needed, Needed]:
        separate, pooled = self._persons(target).T
        return Needed.of(self.sizes, separate), Needed.of(self.sizes, pooled)

    def saving(self, target: float) -> str:
        separate, pooled = self._persons(target).T
        if np.isinf(pooled[0]) and np.isinf(separate[0]):
            return f"Neither way gets there with {self.sizes[-1]:,} people, the most in this study."
        if not pooled[0] and not separate[0]:
            return f"Both ways get there with {self.sizes[0]:,} people, the fewest in this study."
        with np.errstate(all="ignore"):
            saved = 1 - pooled / separate
        clipped = np.clip([separate[0], pooled[0]], self.sizes[0], self.sizes[-1])
        share = 1 - clipped[1] / clipped[0]
        amount = f"{abs(share):.0%} {'fewer' if share >= 0 else 'more'} people"
        if not all(needed.in_range for needed in self.needed(target)):
            return f"Pooling needs at least {amount}."
        # A resample that falls outside the sizes tried widens the range as far as it can.
        low = np.quantile(np.nan_to_num(saved[1:], nan=-np.inf), 0.025, method="inverted_cdf")
        high = np.quantile(np.nan_to_num(saved[1:], nan=1), 0.975, method="inverted_cdf")
        ends = f"{low:.0%} to {high:.0%}" if low > -1 and high < 1 else "beyond this study's sizes"
        return f"Pooling needs {amount} (95% range of the saving: {ends})."

    def _persons(self, target: float) -> Vector:
        if not target > 0:
            raise InputError("The wanted precision must be above 0.")
        return persons_needed(self.sizes, self.curves, target)


def model_pair(selection: Selection) -> tuple[str, str]:
    """The study's first model without pooling, and its first of the same kind with it."""
    for separate in (model for model in selection.models if not model.pooled):
        for pooled in selection.pooled().models:
            if pooled.response == separate.response:
                return separate.name, pooled.name
    raise InputError("This needs a study that fits one response model with and without pooling.")


def precision(selection: Selection, n_items: int, parameter: str, measure: str) -> Precision:
    """Lengths between the study's are interpolated in logs. Other factors are averaged over."""
    models, sizes = model_pair(selection), selection.levels("n_persons")
    lengths = selection.levels("n_items")
    if len(sizes) < 2:
        raise InputError("Planning needs a study with at least two numbers of persons.")
    if not lengths[0] <= n_items <= lengths[-1]:
        raise InputError(f"This study covers tests of {lengths[0]} to {lengths[-1]} items.")
    rows = selection.narrowed(model=models).query(
        f"""SELECT model, n_items, n_persons, condition, replication, parameter,
        {_SQL[measure]} AS value FROM scores"""
    )
    rows = rows[rows["parameter"] == parameter].sort_values(["condition", "replication"])
    rng, logs, used = np.random.default_rng(0), np.zeros((1 + RESAMPLES, 2, len(sizes))), 0
    for length, unit in zip(lengths, np.eye(len(lengths)), strict=True):
        if not (weight := np.interp(np.log(n_items), np.log(lengths), unit)):
            continue
        for place, size in enumerate(sizes):
            cell = rows[(rows["n_items"] == length) & (rows["n_persons"] == size)]
            # Both models met the same data sets, so they are resampled together.
            paired = cell.pivot(index=["condition", "replication"], columns="model", values="value")
            paired = paired.reindex(columns=list(models))
            if paired.count().min() < _FEWEST_DATA_SETS:
                raise InputError(
                    f"This study has fewer than {_FEWEST_DATA_SETS} usable fits of each model with "
                    f"{size:,} persons and {length} items. Add replications."
                )
            logs[..., place] += weight * np.log(resampled_means(paired.to_numpy(float), rng))
            used += len(paired)
    return Precision(models, sizes, np.exp(logs), used)
