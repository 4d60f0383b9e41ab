"""König and Alexandrowicz's five specifications."""

from irt_core.models.item_priors import LKJItems, SeparateItems, WishartItems
from irt_core.models.model import Model
from irt_core.models.priors import LogNormal

_ROWS = (
    (Model(LKJItems(), "oh2pl"), "Partial pooling, half-Cauchy and LKJ priors (recommended)"),
    (Model(WishartItems(), "sh2pl"), "Partial pooling, inverse-Wishart prior"),
    (Model(SeparateItems(LogNormal(0, 1)), "nh2pl1"), "No pooling, discriminations around 1"),
    (Model(SeparateItems(LogNormal(0.5, 1)), "nh2pl2"), "No pooling, discriminations around 1.6"),
    (Model(SeparateItems(LogNormal(1, 1)), "nh2pl3"), "No pooling, discriminations around 2.7"),
)

PRESETS = {model.name: model for model, _ in _ROWS}
DESCRIPTIONS = {model.name: description for model, description in _ROWS}
