"""A model in words, for a methods paragraph."""

from irt_core.data.values import counted, listed
from irt_core.display import Display
from irt_core.models.editing import editable_priors
from irt_core.models.item_prior.features import PRIOR_SCALES
from irt_core.models.item_prior.kinds import (
    DEAD_SD,
    ITEM_POPULATION,
    OUTLIER_SD,
    REVERSED_SHARE,
    PooledItems,
    WishartItems,
)
from irt_core.models.model import Model
from irt_core.models.naming import structure_words

_NAMES = {name: f"the {x.noun}" for name, x in ITEM_POPULATION.items()} | {
    "outlier_share": "the share of outliers",
    "rho": "their correlation",
    "a": "each discrimination",
    "b": "each difficulty",
    "d": "each intercept",
    "gap": "each gap between thresholds, in logits",
    "correlation": "the correlations of the dimensions",
    "population.mean": "each free mean of ability",
    "population.sd": "each free SD of ability",
    "population.coefficient": "each coefficient, per SD of its predictor",
    "population.tau": "each SD of cluster effects",
    "population.correlation": "the correlations of waves or cluster effects",
    "testlets.sd": "each passage's SD",
    "testlets.departure": "the distance of an item's slope on its passage from a times that SD",
    "abilities.skewness": "each skewness of ability, cut off at ±0.99",
    "abilities.asymmetry": "each asymmetry of ability, cut off at ±0.99",
    "abilities.tails": "the degrees of freedom of ability, less 4",
    "abilities.bend": "each bend in the shape of ability",
    "dif.spread_a": "the SD of an item's log discrimination over groups",
    "dif.spread_b": "the SD of an item's difficulty over groups",
}
_WITH_COMMON_SLOPE = {"mu_a": "the common log discrimination", "mu_loading": "the common loading"}


def model_display(model: Model) -> Display:
    lines = [f"{model.title}: {model.formula}", *structure_words(model)]
    lines.append("Items are partially pooled." if model.pooled else "Items are not pooled.")
    lines += [f"{name} ~ {prior}" for name, prior in editable_priors(model).items()]
    return Display(f"Model {model.name}", lines)


def model_text(model: Model) -> str:
    prior, response = model.item_prior, model.response
    names = _NAMES | (_WITH_COMMON_SLOPE if response.common_slope else {})
    priors = [
        f"{part} for {'the square of ' if part.on_variance else ''}"
        f"{names.get(name, name.replace('_', ' '))}"
        for name, part in editable_priors(model).items()
    ]
    if isinstance(prior, WishartItems):
        scale = f"diag({prior.scale_a:g}, {prior.scale_b:g})"
        priors.append(f"inverse-Wishart({prior.df:g}, {scale}) for the items' covariance matrix")
    text = (
        f"The model {model.name!r} has the response model {model.title}: {model.formula}. "
        f"{_items_text(model)} {_persons_text(model)}"
    )
    return f"{text} The priors were {'; '.join(priors)}." if priors else text


def _items_text(model: Model) -> str:
    prior, common = model.item_prior, model.response.common_slope
    if not model.pooled:
        text = "Items were estimated separately, without pooling."
        if prior.among_takers and not model.is_plain:
            text += " An intercept's prior holds at the mean ability of the item's takers."
        return text
    if not isinstance(prior, PooledItems):
        what = "difficulties" if common else "log discriminations and difficulties"
        return f"Items were partially pooled: {what} share a normal distribution."
    text = (
        f"An item's loading is z = asinh(a / {model.response.link_variance**0.5:.2g}), and its "
        "easiness is its logit at the mean ability of its takers, divided by cosh z. Items were "
        "partially pooled: "
    )
    if common:
        text += "their easiness shares a normal distribution."
    else:
        text += (
            "the two share a bivariate normal distribution, but for outliers, whose loading is "
            f"Normal(0, {DEAD_SD:g}) or Normal(0, {OUTLIER_SD:g}) with equal chance. Any other "
            "item may be reversed, which negates its loading, with a chance that has the prior "
            f"Beta({REVERSED_SHARE[0]:g}, {REVERSED_SHARE[1]:g}). The loadings' sum is positive, "
            "which sets the direction of ability."
        )
    if model.pools_within_scales:
        text += (
            " Each dimension has its own direction, and its own mean loading and easiness. These "
            "are normal around the common means, with SDs whose priors are half-normal, with "
            "scales of {:g} and {:g}. Loading and easiness are uncorrelated.".format(*PRIOR_SCALES)
        )
    if model.features:
        loading, easiness = PRIOR_SCALES
        scales = f"{easiness:g}" if common else f"{easiness:g} (easiness) or {loading:g} (loading)"
        text += (
            f" The distribution's mean depends on item features, by {model.features.formula}. "
            "Coefficients, per SD of their predictor, had normal priors, and any SDs of clusters "
            f"half-normal ones, with a scale of {scales}."
        )
    return text


def _persons_text(model: Model) -> str:
    moments = "an estimated mean and SD" if model.bank else "mean 0 and SD 1"
    text = model.population.sentence or f"Ability is normal, with {moments}."
    if shape := model.abilities:
        text = text.replace("is normal", f"is {shape.noun}", 1)
        text += " Each group has its own shape." if model.latent.has_groups else ""
    if model.dimensions and model.population.sentence:
        text += " That holds on each dimension, with one correlation matrix for all persons."
    elif model.dimensions:
        text = "Abilities are multivariate normal, with means 0 and SDs 1."
    if model.testlets:
        text += f" {model.testlets.sentence()}"
    if dif := model.dif:
        anchors = f", except the anchors {listed(dif.anchors, 30)}" if dif.anchors else ""
        text += f" Items vary over {dif.column!r}{anchors}."
    if bank := model.bank:
        how = "held fixed" if bank.fixed else "used as priors"
        text += f" A bank of {counted(len(bank.items), 'item')}, {how}, sets the scale."
    return text
