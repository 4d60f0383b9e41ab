"""The plans that a new study can start from, and what is offered for editing one."""

from contextlib import suppress
from dataclasses import replace
from functools import cache

from irt_core.errors import InputError
from irt_core.models.model import Model
from irt_core.models.presets import PRESETS
from irt_core.study.plan import Plan
from irt_core.study.plan_file import plan_from_toml, read_plan, short_models
from irt_core.study.plan_models import ModelEntry, engine_refusal, model_and_engine
from irt_core.study.simulators import CHOICES, ONE_GROUP, SIMULATORS

# Each is an included plan.
TITLES = {
    "small": "A small example",
    "planning": "Sample sizes",
    "groups": "Several groups",
    "schools": "Pupils in schools",
    "waves": "The same persons over time",
    "paper-full": "The paper's whole study",
    "tau-priors": "Priors for τ",
    "normality": "What assuming normality costs",
}
_NAMES = ("mml", *PRESETS, "pooled-testlets", "pooled-bifactor", "gibbs", "2pl-probit-conjugate")
_NAMES += ("skew-normal", "skew-t", "flexible")
_USUAL_LEVELS = CHOICES | {"bad_items": (0.0, 0.05, 0.1, 0.2)}

draft = cache(read_plan)


def uploaded(content: bytes) -> Plan:
    plan = plan_from_toml(content)
    if plan.simulator.refusal:
        raise InputError(plan.simulator.refusal)
    return plan


def offered_models(start: Plan, own: Model) -> dict[str, ModelEntry]:
    """By name: those that can fit this simulator's persons, the plan's, and the user's own."""
    structure, offered = start.simulator.structure(start.factors), dict[str, ModelEntry]()
    for name in _NAMES:
        with suppress(InputError):
            if not engine_refusal(*model_and_engine(name, structure)):
                offered[name] = name
    offered |= dict(zip(start.names, short_models(start), strict=True))
    if own not in (*PRESETS.values(), *start.models):
        name = f"{own.name} (Model page)" if own.name in offered else own.name
        offered[name] = replace(own, name=name, **(structure if own.is_plain else {}))
    return offered


def offered_levels(start: Plan, factor: str) -> tuple[list[str], list[str]]:
    """All that are suggested, and those that the plan has, as they would be typed."""
    levels = start.factors.get(factor, (SIMULATORS[start.simulator.name].defaults[factor],))
    usual = {**draft("paper").factors} if start.simulator == ONE_GROUP else {}
    suggested = sorted({*levels, *(usual | _USUAL_LEVELS).get(factor, ())})
    return _typed(suggested), _typed(list(levels))


def _typed(levels: list) -> list[str]:
    return [str(level).removesuffix(".0") for level in levels]
