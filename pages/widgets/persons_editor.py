"""Widgets that give columns a role, and that choose DIF and an item bank."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import streamlit as st

from irt_core.data import waves
from irt_core.data.files.formats import SUFFIXES
from irt_core.data.questions import OpenQuestion
from irt_core.data.responses import Responses
from irt_core.errors import InputError
from irt_core.models import editing, structure
from irt_core.models.bank_file import bank_from_bytes
from irt_core.models.editing import with_part, with_population, with_structure
from irt_core.models.latent import Groups, Multilevel, Waves, wave_order
from irt_core.models.latent.columns import factor
from irt_core.models.latent.populations import COVARIANCES
from irt_core.models.model import Model
from irt_core.models.structure import FormulaParts, covariate_named
from irt_core.store import data_sets
from pages.widgets.display import plain
from pages.widgets.model_editor import Edit, action, bound, formula_input, uploaded
from pages.widgets.state import current_data, store, use_data
from pages.widgets.uploads import file_uploader

_NONE, _LARGEST = "(none)", "(the largest)"


def edit_persons(model: Model, responses: Responses) -> None:
    population, stacking = model.population, f"stacking:{responses.fingerprint}"

    def choose(model: Model, title: str) -> Model:
        st.session_state[stacking] = title == Waves.title and waves.has_wave_columns(responses)
        if st.session_state[stacking]:
            return model
        clustered = not model.latent.multidimensional
        return with_population(model, structure.first_population(title, responses, clustered))

    title = Waves.title if st.session_state.get(stacking) else population.title
    kinds = list(structure.POPULATIONS)
    st.radio("The persons are", kinds, horizontal=True, **bound("persons", title, choose))
    if st.session_state.get(stacking):
        _offer_stacking(responses, stacking)
    elif editor := _EDITORS.get(population.title):
        editor(population, responses)
    left, right = st.columns(2, gap="large")
    with left:
        _dif(model, responses)
    with right:
        _bank(model, responses)


def _groups(population: Groups, responses: Responses) -> None:
    def regroup(model: Model, column: str) -> Model:
        afresh: Any = with_part(model, "population.reference", None).population
        return with_population(model, replace(afresh, column=column))

    def refer(model: Model, level: str) -> Model:
        return with_part(model, "population.reference", None if level == _LARGEST else level)

    levels, reference = [_LARGEST], population.reference or _LARGEST
    with suppress(InputError):  # the page gives the reason
        levels += factor(responses, population.column).levels
    with st.container(horizontal=True):
        _column("Group", population.column, structure.group_columns(responses), responses, regroup)
        st.selectbox(
            "Reference, at mean 0 and SD 1",
            list(dict.fromkeys([*levels, reference])),
            **bound("reference", reference, refer),
        )


def _multilevel(population: Multilevel, responses: Responses) -> None:
    parts, columns = FormulaParts.of(population.formula), list(responses.covariates)

    def write(model: Model, formula: str) -> Model:
        changed = with_part(model, "population.formula", formula)
        structure.require_columns(changed.population.columns, responses)
        return changed

    def picker(part: str, label: str, text: str, **options: Any) -> None:
        def build(model: Model, chosen: Any) -> Model:
            now = FormulaParts.of(getattr(model.population, "formula", population.formula))
            return write(model, str(replace(now, **{part: tuple(chosen)})))

        chosen = list(dict.fromkeys(covariate_named(responses, x) for x in getattr(parts, part)))
        st.multiselect(
            label, columns, help=text, placeholder="None", **options, **bound(part, chosen, build)
        )

    with st.container(horizontal=True):
        picker("predictors", "Predictors", "Of persons, such as age, or of their clusters.")
        picker("clusters", "Clusters", "The largest first, such as school and then class.")
        text = "Predictors whose effect may differ from one of the first clusters to the next."
        picker("slopes", "Varying slopes", text, disabled=not parts.clusters)
    text = (
        "Type here for interactions (a:b), numbers as categories (C(grade)) or crossed clusters. "
        "The boxes above write it afresh."
    )
    formula_input("Formula", "formula", population.formula, write, text)


def _waves(population: Waves, responses: Responses) -> None:
    def setter(part: str) -> Edit:
        def edit(model: Model, value: str) -> Model:
            afresh = with_part(model, "population.order", ()) if part == "wave" else model
            return with_part(afresh, f"population.{part}", value)

        return edit

    with st.container(horizontal=True):
        for part in ("person", "wave"):
            columns, chosen = list(responses.covariates), getattr(population, part)
            _column(part.capitalize(), chosen, columns, responses, setter(part))
        st.selectbox(
            "Covariance",
            COVARIANCES,
            format_func=str.capitalize,
            help="Any correlations between waves; one correlation (uniform); or one covariance.",
            **bound("covariance", population.covariance, setter("covariance")),
        )
    with suppress(InputError):  # the page gives the reason
        _wave_order(population, responses)


def _wave_order(population: Waves, responses: Responses) -> None:
    try:
        order, settled = population.waves(responses).levels, True
    except OpenQuestion:
        order, settled = wave_order.candidates(factor(responses, population.wave))[0], False

    def putter(place: int) -> Edit:
        def put(model: Model, wave: str) -> Model:
            others = [name for name in order if name != wave]
            return with_part(model, "population.order", (*others[:place], wave, *others[place:]))

        return put

    with st.container(horizontal=True):
        for place, wave in enumerate(order):
            options = bound(f"wave-order:{place}", wave if settled else None, putter(place))
            label = "Then" if place else "First wave"
            st.selectbox(label, sorted(order), 0 if settled else None, width=150, **options)


_EDITORS: dict[str, Callable[[Any, Responses], None]] = {
    Groups.title: _groups,
    Multilevel.title: _multilevel,
    Waves.title: _waves,
}


def _offer_stacking(responses: Responses, stacking: str) -> None:
    def stack(model: Model, _: object) -> Model:
        if data := current_data():
            use_data(data_sets.stack_waves(store(), data))
        st.session_state[stacking] = False
        return with_population(model, Waves(waves.PERSON, waves.WAVE))

    st.info(
        "These data have columns for each wave. The model needs a row for each person in each "
        "wave, which stacking saves as a new data set.",
        icon=":material/table_rows:",
    )
    st.button("Stack the waves", type="primary", **action("stack", stack))


def _dif(model: Model, responses: Responses) -> None:
    def choose(model: Model, column: str) -> Model:
        return editing.with_dif(model, None if column == _NONE else column)

    columns = [_NONE, *structure.group_columns(responses)]
    text = (
        "Differential item functioning: whether an item is harder for one group at equal ability."
    )
    chosen = model.dif.column if model.dif else _NONE
    _column("Test the items for DIF over", chosen, columns, responses, choose, help=text)
    if model.dif:
        st.multiselect(
            "Anchors",
            responses.items,
            placeholder="None: most items are assumed to have no DIF",
            help="Items that you know to work alike in all groups.",
            **bound(
                "anchors",
                list(model.dif.anchors),
                lambda model, items: with_part(model, "dif.anchors", tuple(items)),
            ),
        )


def _bank(model: Model, responses: Responses) -> None:
    def load(model: Model, file: Any) -> Model:
        bank = bank_from_bytes(file.getvalue(), file.name, model.response, responses.items)
        bank.check(responses, model.response)
        return with_structure(model, bank=bank)

    if not (bank := model.bank):
        file_uploader(
            "An item bank, to calibrate onto its scale",
            list(SUFFIXES),
            max_upload_size=10,
            help="A table with item, a and b; mirt's coefficients; or the items.csv "
            "of a saved fit.",
            **uploaded("bank-file", load),
        )
        return
    st.markdown(plain("\n".join(bank.notes(responses))))
    st.radio(
        "The bank's parameters are",
        (True, False),
        format_func=lambda fixed: "held fixed" if fixed else "used as priors",
        horizontal=True,
        **bound("bank-fixed", bank.fixed, lambda model, x: with_part(model, "bank.fixed", x)),
    )
    if not bank.fixed:
        error = bound("bank-se", bank.default_se, lambda m, x: with_part(m, "bank.default_se", x))
        st.number_input("Standard error, where it gives none", 0.001, 5.0, step=0.05, **error)
    st.toggle(
        "Hold anchors that have drifted too",
        help="Otherwise a fit finds the bank's items that these answers no longer bear out, and "
        "estimates them afresh.",
        **bound("bank-keep", bank.keep_drifted, lambda m, x: with_part(m, "bank.keep_drifted", x)),
    )
    remove = action("remove-bank", lambda model, _: with_structure(model, bank=None))
    st.button("Remove the bank", **remove)


def _column(
    label: str,
    chosen: str,
    columns: list[str],
    responses: Responses,
    edit: Edit,
    **options: Any,
) -> None:
    chosen = covariate_named(responses, chosen) or chosen
    offered = list(dict.fromkeys([*columns, chosen]))
    st.selectbox(plain(label), offered, **options, **bound(f"column:{label}", chosen, edit))
