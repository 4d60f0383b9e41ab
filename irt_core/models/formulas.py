"""A model written out in LaTeX."""

from irt_core.models.editing import marginal_priors
from irt_core.models.item_priors import WishartItems
from irt_core.models.model import Model
from irt_core.models.priors import InverseGamma, Prior
from irt_core.models.response import Multidimensional

_POOLING = (
    r"(\log a_k, b_k) &\sim \text{Normal}_2\big((\mu_a, \mu_b), \Sigma\big)",
    r"\Sigma &= \begin{pmatrix} \tau_a^2 & \rho \tau_a \tau_b \\"
    r" \rho \tau_a \tau_b & \tau_b^2 \end{pmatrix}",
)


def latex(model: Model) -> str:
    prior, marginals = model.item_prior, marginal_priors(model)
    common = model.response.common_slope
    lines = [*model.response.latex]
    if not isinstance(model.response, Multidimensional):
        lines.append(r"\theta_j &\sim \text{Normal}(0, 1)")
    if not prior.pooled:
        symbols = {"a": "a" if common else "a_k", "d": "d_k = -a_k b_k"}
        lines += [_follows(symbols.get(name, f"{name}_k"), p) for name, p in marginals.items()]
    elif common:
        lines.append(_follows(r"\log a", marginals.pop("mu_a")))
        lines.append(r"b_k &\sim \text{Normal}(\mu_b, \tau_b)")
        lines += [_follows(f"\\{name}", part) for name, part in marginals.items()]
    elif isinstance(prior, WishartItems):
        scale = rf"\text{{diag}}({prior.scale_a:g}, {prior.scale_b:g})"
        lines += [*_POOLING, _follows(r"\mu_a", prior.mu_a), _follows(r"\mu_b", prior.mu_b)]
        lines.append(rf"\Sigma &\sim \text{{inverse-Wishart}}\big({prior.df:g}, {scale}\big)")
    else:
        lines += _POOLING
        lines += [_follows(f"\\{name}", part) for name, part in marginals.items()]
    return r"\begin{aligned}" + r" \\ ".join(lines) + r"\end{aligned}"


def _follows(symbol: str, prior: Prior) -> str:
    power = "^2" if isinstance(prior, InverseGamma) else ""
    return rf"{symbol}{power} &\sim \text{{{prior}}}"
