"""A model written out in LaTeX."""

from irt_core.models.editing import marginal_priors
from irt_core.models.item_prior.features import PRIOR_SCALES
from irt_core.models.item_prior.kinds import (
    DEAD_SD,
    OUTLIER_SD,
    REVERSED_SHARE,
    PooledItems,
    WishartItems,
)
from irt_core.models.latent import Multilevel, Waves
from irt_core.models.model import Model
from irt_core.models.priors import Normal, Prior
from irt_core.models.structure import structure_priors

# As stan/parts/takers.stan has it.
EASINESS_TREND = Normal(0.5, 1)

_POOLING = (
    r"(\log a_k, b_k) &\sim \text{Normal}_2\big((\mu_a, \mu_b), \Sigma\big)",
    r"\Sigma &= \begin{pmatrix} \tau_a^2 & \rho \tau_a \tau_b \\"
    r" \rho \tau_a \tau_b & \tau_b^2 \end{pmatrix}",
)

_COVARIANCES = {
    "unstructured": r"\Psi_{st} &= \sigma_s \sigma_t R_{st}",
    "uniform": r"\Psi_{st} &= \sigma_s \sigma_t R \quad (s \ne t)",
    "hankel": r"\Psi_{st} &= \sigma_1^2 R \quad (s \ne t)",
}
_SYMBOLS = {
    "mu_loading": r"\mu_z",
    "mu_easiness": r"\mu_p",
    "tau_loading": r"\tau_z",
    "tau_easiness": r"\tau_p",
    "rho": r"\rho",
    "outlier_share": r"\pi",
    "population.mean": r"\mu_g",
    "population.sd": r"\sigma_g",
    "population.coefficient": r"\beta \cdot \text{SD}(x)",
    "population.tau": r"\tau",
    "population.correlation": "R",
    "testlets.sd": r"\sigma_t",
    "testlets.departure": r"|\delta_k|",
    "abilities.skewness": r"\gamma",
    "abilities.asymmetry": r"\eta",
    "abilities.tails": r"\nu - 4",
    "abilities.bend": "e_i",
    "dif.spread_b": r"\omega_{bk}",
    "dif.spread_a": r"\omega_{ak}",
}


def latex(model: Model) -> str:
    prior, marginals = model.item_prior, marginal_priors(model)
    common = model.response.common_slope
    lines, persons = [*model.response.latex], _structure(model)
    lines = model.testlets.latex(*lines) if model.testlets else lines
    lines = model.dimensions.latex(lines, persons) if model.dimensions else lines + persons
    if not prior.proper:
        # Of a response model's priors, maximum likelihood keeps those on asymptotes.
        lines = [x for x in lines if not (r"b_{k,s+1}" in x and r"\sim" in x)]
    elif isinstance(prior, PooledItems):
        lines += _loadings(model)
    elif not prior.pooled:
        intercept = "a_k (m_k - b_k)" if _among_takers(model) else "d_k = -a_k b_k"
        symbols = {"a": "a" if common else "a_k", "d": intercept}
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
    if _among_takers(model):
        lines.append(r"m_k &= \text{its takers' mean ability}")
    return r"\begin{aligned}" + r" \\ ".join(lines) + r"\end{aligned}"


def _loadings(model: Model) -> list[str]:
    priors, common = marginal_priors(model), model.response.common_slope
    item, width = "" if common else "_k", f"{model.response.link_variance**0.5:.2g}"
    logit = rf"a{item} (m_k - b_k)" if _among_takers(model) else f"-a{item} b_k"
    if model.response.link_scale != 1:
        logit = rf"{1 / model.response.link_scale:.2g} \cdot ({logit})"
    lines = [
        rf"\text{{loading }} z{item} &= \text{{asinh}}(a{item} / {width})",
        rf"\text{{easiness }} p_k &= {logit} / \cosh z{item}",
    ]
    shift = r" + w_k \gamma" if model.features else ""
    shift += r" + v_{\text{scale}(k)}" if model.pools_within_scales else ""
    rho = _SYMBOLS["rho"] if "rho" in priors else "0"
    if common:
        mean = rf"\mu_p{shift}_p" if model.features else r"\mu_p"
        lines += [
            rf"p_k &\sim \text{{Normal}}({mean}, \tau_p)",
            _follows("z", priors.pop("mu_loading")),
        ]
    else:
        lines += [
            rf"(z_k, p_k) &\sim \text{{Normal}}_2(\mu{shift}, \tau, {rho})",
            r"&\quad z_k \text{ negated, with chance } \kappa",
            rf"\text{{or }} z_k &\sim \text{{Normal}}(0, {DEAD_SD:g} \text{{ or }} {OUTLIER_SD:g})",
            r"&\quad \text{with chance } \pi / 2 \text{ each}",
            r"\textstyle\sum_k z_k &> 0",
            r"\kappa &\sim \text{{Beta({:g}, {:g})}}".format(*REVERSED_SHARE),
        ]
    if _among_takers(model):
        lines.append(r"\mu_p &\text{ gains } \lambda (m_k - \bar m) \text{ if forms differ}")
        lines.append(_follows(r"\lambda", EASINESS_TREND))
    if model.pools_within_scales:
        half_normals = r"\omega &\sim \text{{half-Normal({:g}; {:g})}}".format(*PRIOR_SCALES)
        lines += [r"v &\sim \text{Normal}(0, \omega) \text{ for each of } z, p", half_normals]
    if model.features:
        lines.append(r"w_k &= \text{its features, standardised}")
        scales = list(zip("zp", PRIOR_SCALES, strict=True))[common:]
        lines += [_follows(rf"\gamma_{x}", Normal(0, scale)) for x, scale in scales]
    return lines + [_follows(_SYMBOLS[name], prior) for name, prior in priors.items()]


def _among_takers(model: Model) -> bool:
    return model.item_prior.among_takers and not model.is_plain


def _structure(model: Model) -> list[str]:
    """Symbols only: users' column names stay out of LaTeX."""
    population, priors = model.population, structure_priors(model)
    mean, sd = (r"\mu_g", r"\sigma_g") if "population.mean" in priors else ("0", "1")
    lines = [rf"\theta_j &\sim \text{{Normal}}({mean}, {sd})"]
    if model.abilities:
        lines = [rf"\theta_j &\sim {model.abilities.latex.format(f'{mean}, {sd}')}"]
    if isinstance(population, Waves):
        lines = [r"(\theta_{j1}, \theta_{j2}, \ldots) &\sim \text{Normal}(\mu, \Psi)"]
        lines.append(_COVARIANCES[population.covariance])
    if isinstance(population, Multilevel):
        symbols = {"mean": mean, "coefficient": r"x_j \beta", "tau": r"z_j u_{c(j)}"}
        terms = [symbol for name, symbol in symbols.items() if f"population.{name}" in priors]
        lines = [rf"\theta_j &\sim \text{{Normal}}({' + '.join(terms)}, {sd})"]
        spread = r"\tau R \tau" if "population.correlation" in priors else r"\tau"
        if "population.tau" in priors:
            lines.append(rf"u_c &\sim \text{{Normal}}(0, {spread})")
    if model.bank:
        known = "=" if model.bank.fixed else r"\approx"
        lines.append(rf"(a_k, b_k) &{known} \text{{the bank's, where it has them}}")
    elif population.has_groups:
        lines.append(r"(\mu_g, \sigma_g) &= (0, 1) \text{ for the reference}")
    if "dif.spread_b" in priors:
        lines.append(r"b_{kg} &\sim \text{Normal}(b_k, \omega_{bk})")
    if "dif.spread_a" in priors:
        lines.append(r"\log a_{kg} &\sim \text{Normal}(\log a_k, \omega_{ak})")
    if not model.item_prior.proper:
        return lines
    return lines + [_follows(_SYMBOLS[name], prior) for name, prior in priors.items()]


def _follows(symbol: str, prior: Prior) -> str:
    power = "^2" if prior.on_variance else ""
    return rf"{symbol}{power} &\sim \text{{{prior}}}"
