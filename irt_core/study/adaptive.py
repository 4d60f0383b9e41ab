"""What a study's calibrations would do to adaptive tests built on them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from irt_core.analysis.adaptive import adaptive_test, examinees
from irt_core.errors import InputError
from irt_core.fitting.result import HDI_PROBABILITY
from irt_core.models.response import RESPONSES
from irt_core.study.planning import model_pair
from irt_core.study.results import Selection

TRUE_ITEMS = "true parameters"
PERSONS, MOST_BANKS, LONGEST = 300, 20, 30
_Z = ndtri((1 + HDI_PROBABILITY) / 2)


@dataclass(frozen=True, eq=False)
class Consequences:
    models: tuple[str, str]  # without pooling and with it
    banks: int
    # model (also TRUE_ITEMS), length, and over all persons and banks: promised and real standard
    # error, coverage, and the mean estimated and true discrimination of the items given so far.
    # real_se and excess_se are the Monte Carlo errors of real and of real / promised.
    table: pd.DataFrame

    def at(self, length: int) -> pd.DataFrame:
        return self.table[self.table["length"] == length].set_index("model")

    def sentences(self, length: int) -> list[tuple[str, str]]:
        """A headline and its details, for each of the two models."""
        rows = self.at(length).loc[list(self.models)]
        return [
            (
                f"{way}: promises {row.promised:.2f}, delivers {row.real:.2f}",
                f"The real error is {abs(row.real / row.promised - 1):.0%} "
                f"{'larger' if row.real > row.promised else 'smaller'} than promised "
                f"(± {2 * row.excess_se:.0%}), and its 95% ranges hold {row.coverage:.0%} of "
                f"people. The items that it picks seem to have a discrimination of "
                f"{row.believed_a:.2f}, and have {row.true_a:.2f}.",
            )
            for way, row in zip(("Without pooling", "With pooling"), rows.itertuples(), strict=True)
        ]


def consequences(selection: Selection) -> Consequences:
    """Each of the selection's data sets is an item bank, calibrated in both ways."""
    models, plain = model_pair(selection), RESPONSES["2pl"]
    selection = selection.narrowed(model=models)
    if selection.models[0].response != plain or "response" in selection.plan.factors:
        raise InputError("Adaptive tests are simulated for studies of the 2PL only.")
    rows = selection.query(
        f"""WITH banks AS (
            SELECT condition, replication FROM used GROUP BY ALL HAVING count(*) = 2
            ORDER BY replication, condition LIMIT {MOST_BANKS})
        SELECT condition, replication, model, parameter, truth, truth + error AS estimate
        FROM errors JOIN used USING (fit) SEMI JOIN banks USING (condition, replication)
        ORDER BY condition, replication, item"""
    )
    banks = rows.groupby(["condition", "replication"])
    if len(banks) < 2:
        raise InputError("This needs at least two data sets on which both models converged.")
    rng, length = np.random.default_rng(0), min(*selection.levels("n_items"), LONGEST)
    each = pd.concat([_one_bank(bank, length, rng) for _, bank in banks], ignore_index=True)
    by_length = each.groupby(["model", "length"], sort=False)
    table = by_length.mean()
    # A ratio of two means varies as the mean of its parts' relative deviations does.
    relative = each[["real", "promised"]] / by_length[["real", "promised"]].transform("mean")
    each = each.assign(real=relative["real"], excess=relative["real"] - relative["promised"])
    errors = each.groupby(["model", "length"], sort=False)[["real", "excess"]].sem() / 2
    table[["promised", "real"]] **= 0.5
    table["real_se"] = errors["real"] * table["real"]
    table["excess_se"] = errors["excess"] * table["real"] / table["promised"]
    return Consequences(models, len(banks), table.reset_index())


def _one_bank(rows: pd.DataFrame, length: int, rng: np.random.Generator) -> pd.DataFrame:
    """With variances in place of standard errors, so that banks can be averaged."""

    def items(own: pd.DataFrame, column: str) -> dict[str, np.ndarray]:
        return {name: own[column][own["parameter"] == name].to_numpy(float) for name in "ab"}

    by_model = dict(list(rows.groupby("model")))
    true = items(next(iter(by_model.values())), "truth")
    beliefs = {str(name): items(own, "estimate") for name, own in by_model.items()}
    luck, lengths = rng.random((PERSONS, len(true["a"]))), np.arange(1, length + 1)
    parts = []
    for model, believed in (beliefs | {TRUE_ITEMS: true}).items():
        sat = adaptive_test(believed, true, examinees(PERSONS), luck, length)
        columns = {
            "promised": np.mean(sat.promised**2, axis=1),
            "real": np.mean(sat.error**2, axis=1),
            "coverage": np.mean(abs(sat.error) < _Z * sat.promised, axis=1),
            "believed_a": believed["a"][sat.chosen].mean(axis=1).cumsum() / lengths,
            "true_a": true["a"][sat.chosen].mean(axis=1).cumsum() / lengths,
        }
        parts.append(pd.DataFrame({"model": model, "length": lengths} | columns))
    return pd.concat(parts, ignore_index=True)
