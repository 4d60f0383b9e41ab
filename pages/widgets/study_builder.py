"""A plan, from widgets or from a file."""

from dataclasses import replace
from typing import Any, get_args

import streamlit as st

from irt_core.charts.study_lines import factor_title
from irt_core.models.model import Model
from irt_core.models.presets import PRESETS
from irt_core.models.response import RESPONSES
from irt_core.simulation import Generator
from irt_core.study.plan import DEFAULTS, MAIN_FACTORS, Plan
from irt_core.study.plan_file import plan_from_toml, read_plan
from pages.widgets.state import current_model

_SMALL = Plan(
    {"n_persons": (50, 200), "n_items": (20,), "tau_a": (0.1, 0.6)},
    (PRESETS["oh2pl"], PRESETS["nh2pl1"]),
    replications=10,
)
_STARTS = {
    "small": "A small example",
    "paper-full": "The paper's whole study",
    "tau-priors": "Priors for τ",
    "file": "A plan file",
}


def build_plan() -> Plan | None:
    """None while a file is awaited. A plan that cannot be run is an InputError."""
    choice = st.selectbox(
        "Start from",
        list(_STARTS),
        format_func=_STARTS.__getitem__,
        key="plan-start",
        persist_state="session",
        width=330,
    )
    if choice != "file":
        return _edited(_SMALL if choice == "small" else read_plan(choice), choice)
    upload = st.file_uploader("Plan file", type="toml", max_upload_size=1)
    return _edited(plan_from_toml(upload.getvalue()), upload.file_id) if upload else None


def _edited(start: Plan, key: str) -> Plan:
    offered = _offered_models(start)
    names = st.multiselect(
        "Models",
        list(offered),
        start.names,
        key=f"plan:{key}:models",
        persist_state="session",
        help="To try other priors, set them on the Model page: that model is then offered here.",
    )
    paper = dict(read_plan("paper").factors) | {
        "generator": get_args(Generator),
        "response": tuple(RESPONSES),
    }
    factors: dict[str, Any] = {}
    main = st.columns(2)
    more = st.expander("More factors", len(start.factors) > len(MAIN_FACTORS)).columns(2)
    for place, (factor, default) in enumerate(DEFAULTS.items()):
        levels = start.factors.get(factor, (default,))
        column = (
            main[place % 2] if factor in MAIN_FACTORS else more[(place - len(MAIN_FACTORS)) % 2]
        )
        factors[factor] = column.multiselect(
            factor_title(factor),
            [_exact(level) for level in sorted({*levels, *paper.get(factor, ())})],
            [_exact(level) for level in levels],
            accept_new_options=True,
            placeholder="Choose or type levels",
            key=f"plan:{key}:{factor}",
            persist_state="session",
        )
    with main[len(MAIN_FACTORS) % 2], st.container(horizontal=True):
        replications, seed = (
            st.number_input(
                name.capitalize(),
                least,
                value=getattr(start, name),
                key=f"plan:{key}:{name}",
                persist_state="session",
            )
            for name, least in (("replications", 1), ("seed", 0))
        )
    models = tuple(offered[name] for name in names)
    return replace(start, factors=factors, models=models, replications=replications, seed=seed)


def _exact(level: object) -> str:
    return str(level).removesuffix(".0")


def _offered_models(start: Plan) -> dict[str, Model]:
    offered = PRESETS | dict(zip(start.names, start.models, strict=True))
    if (own := current_model()) not in offered.values():
        name = f"{own.name} (Model page)" if own.name in offered else own.name
        offered[name] = replace(own, name=name)
    return offered
