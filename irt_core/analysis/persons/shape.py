"""The estimated shape of abilities, beside the normal with the same mean and SD."""

import numpy as np
import pandas as pd

from irt_core.analysis.items.curves import abilities_of, band
from irt_core.analysis.items.population import population_table
from irt_core.errors import InputError
from irt_core.models.latent.density import Abilities
from irt_core.models.latent.shapes import SKEWNESS, for_groups
from irt_core.posterior.fit import Fit, thinned
from irt_core.posterior.intervals import median_and_hdi

PERCENTILES = np.array([1, 5, 10, 25, 50, 75, 90, 95, 99])
_DRAWS, _POINTS, _MOST_NAMED = 400, 161, 6
_AT_THE_LIMIT = 0.97  # of an asymmetry


def shape_curves(fit: Fit) -> pd.DataFrame:
    """group, ability, the density's median, low and high, and the normal's."""
    low, *_, high = abilities_of(fit)
    at = np.linspace(low, high, _POINTS)
    parts = (
        pd.DataFrame(
            {"group": group, "ability": at}
            | band(np.exp(own.log_density(at)))
            | {"normal": np.exp(_normal_like(own).log_density(at))}
        )
        for group, own in _by_group(fit).items()
    )
    return pd.concat(parts, ignore_index=True)


def shape_percentiles(fit: Fit) -> pd.DataFrame:
    """group, percentile, the median and HDI of the ability there, and that under a normal."""
    parts = (
        pd.DataFrame({"group": group, "percentile": PERCENTILES})
        .join(median_and_hdi(own.quantiles(PERCENTILES / 100)))
        .assign(normal=_normal_like(own).quantiles(PERCENTILES / 100))
        for group, own in _by_group(fit).items()
    )
    return pd.concat(parts, ignore_index=True)


def shape_measures(fit: Fit) -> pd.DataFrame:
    """The fit's rows for skewness and tails."""
    shape, rows = fit.model.abilities, population_table(fit)
    names = [x.name for x in shape.declare(fit.layout.design)] if shape else []
    return rows[rows["parameter"].isin(names)].reset_index(drop=True)


def shape_findings(fit: Fit) -> list[str]:
    """Each group's skewness, the clearest first. None for a normal fit."""
    if not (shape := fit.model.abilities):
        return []
    groups = {x.name: x.label for x in for_groups(SKEWNESS, fit.layout.design)}
    rows = fit.population.set_index("parameter").loc[list(groups)]
    rows = rows.iloc[np.argsort(-(rows["median"] / rows["sd"]).abs(), kind="stable")]
    found = [_skewness_text(groups[str(name)], row) for name, row in rows.iterrows()]
    if len(found) > _MOST_NAMED:
        found[_MOST_NAMED:] = [f"The population's table has {len(found) - _MOST_NAMED} more."]
    if shape.has_asymmetry:
        asymmetry = np.median(shape.by_group(fit.effects)[..., 0], axis=(0, 1))
        if abs(asymmetry).max() > _AT_THE_LIMIT:
            found.append(
                f"The {shape.name} is about as lopsided as it can be, so the persons may be more "
                "so. Try the flexible shape."
            )
    return found


def _skewness_text(group: str | None, row: pd.Series) -> str:
    where = "" if group is None else f" in {group!r}"
    median, low, high = row[["median", "hdi_low", "hdi_high"]]
    meaning = f"clearly skewed, with a long tail of {'high' if low > 0 else 'low'} abilities"
    return (
        f"Ability{where} has a skewness of {median:z.2f} (95% range {low:z.2f} to {high:z.2f}), "
        f"where the normal has 0: {'chance could explain that' if low <= 0 <= high else meaning}."
    )


def _by_group(fit: Fit) -> dict[str, Abilities]:
    """Each over (draw,)."""
    if not fit.model.abilities:
        raise InputError("This fit takes abilities to be normal.")
    effects, density = thinned(fit.effects, _DRAWS), fit.model.latent.density
    mean, sd = (effects[name].astype(float).T for name in ("group_mean", "residual_sd"))
    levels = enumerate(fit.layout.design.groups.levels)
    return {level: Abilities(mean[g], sd[g], density(effects, g)) for g, level in levels}


def _normal_like(own: Abilities) -> Abilities:
    return Abilities(np.asarray(np.median(own.mean)), np.asarray(np.median(own.sd)))
