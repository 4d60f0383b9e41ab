"""Widgets that set pass marks and describe a short form, and what of them other pages use."""

from dataclasses import replace
from typing import Any

import streamlit as st

from irt_core.data.files.formats import SUFFIXES
from irt_core.decisions import blueprint as blueprints
from irt_core.decisions.blueprint import Areas, Blueprint
from irt_core.decisions.exam import Exam
from irt_core.decisions.settings import Settings, from_json, to_json
from irt_core.decisions.standard import (
    ABILITY,
    CHANCE,
    MOST_CUTS,
    RAW,
    RAW_SCORE,
    SCALED,
    SHARE,
    WLE,
    Standard,
)
from irt_core.scoring.warm import warm_refusal
from irt_core.views.shown import NamedFit, Shown
from pages.widgets.choices import kept, recall, remember
from pages.widgets.display import plain
from pages.widgets.uploads import file_uploader

_KINDS = {
    SHARE: "Share passing",
    RAW_SCORE: "Raw score",
    ABILITY: "Ability",
    SCALED: "Scaled score",
}
_RULES = {CHANCE: "Chance above the mark", WLE: "Warm's score", RAW: "Raw score"}
_RULES_HELP = (
    "By default a person passes who is more likely above the mark than below it, which is right "
    "most often. Warm's score is not pulled toward the average, which some programmes require. A "
    "raw score can be marked by hand."
)
_NO_AREAS, _BY_NAME, _TYPED, _FROM_FILE = "None", "The items' names", "Patterns", "A file"
_MOST_AREAS = 24  # that each get a field of their own


def edit_standard(shown: Shown, with_form: bool = False) -> Standard:
    fit, data, scale = shown.fit, shown.fit.responses.fingerprint, shown.scale
    kinds = [x for x in _KINDS if scale or x != SCALED]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        dimension = ""
        if fit.model.latent.multidimensional:
            names = fit.layout.loadings.names
            dimension = st.selectbox("Scale", names, width=180, **kept(f"mark-scale:{data}"))
        kind = st.selectbox(
            "Set the mark by", kinds, 0, _KINDS.__getitem__, width=170, **kept(f"mark-kind:{data}")
        )
        fields = st.container(horizontal=True, width="content")
        count = st.number_input("How many marks", 1, MOST_CUTS, width=130, **kept(f"marks:{data}"))
        exam = Exam.of(fit, dimension)
        rules = [x for x in _RULES if x != WLE or not warm_refusal(exam.fit)]
        rule = st.selectbox(
            "Decide by",
            rules,
            rules.index(RAW if kind == RAW_SCORE else CHANCE),
            _RULES.__getitem__,
            help=_RULES_HELP,
            width=220,
            **kept(f"mark-rule:{data}:{kind == RAW_SCORE}"),
        )
        own, items = [fit.responses.items[k] for k in exam.own], []
        if with_form:
            key = f"mark-items:{data}:{dimension}"
            items = st.multiselect(
                "Items that count", own, placeholder="All", width=260, **kept(key)
            )
    top = exam.top(exam.own[[own.index(x) for x in items]] if items else exam.used)
    with fields:
        values = [_mark(shown, kind, place, count, top) for place in range(count)]
    return Standard(kind, tuple(values), rule, tuple(items), dimension, scale)


def _mark(shown: Shown, kind: str, place: int, count: int, top: int) -> float:
    """The defaults rise with `place`, and lie where most persons do."""
    level, scale = (place + 1) / (count + 1), shown.scale
    ability = round(3 * level - 1.5, 1)
    fields: dict[str, tuple[Any, ...]] = {
        SHARE: ("Pass, %", 1, 99, 70 if count == 1 else round(100 * (1 - level)), 5),
        RAW_SCORE: (f"Points, of {top}", 1, top, max(round(top * (0.3 + 0.6 * level)), 1), 1),
        ABILITY: ("Ability", -50.0, 50.0, ability, 0.1, "%g"),
    }
    if scale:
        usual = float(scale.mean + scale.sd * ability)
        fields[SCALED] = "Score", None, None, usual, scale.sd / 10, "%g"
    label, *settings = fields[kind]
    within = {RAW_SCORE: top, SCALED: scale}.get(kind, "")
    key = f"mark:{shown.fit.responses.fingerprint}:{kind}:{within}:{place}:{count}"
    label = label if count == 1 else f"Mark {place + 1}: {label.lower()}"
    value = st.number_input(label, *settings, width=150, **kept(key))
    return value / 100 if kind == SHARE else float(value)


def edit_blueprint(shown: Shown) -> Blueprint:
    standard, data = edit_standard(shown), shown.fit.responses.fingerprint
    exam = Exam.of(shown.fit, standard.dimension)
    items, scope = [shown.fit.responses.items[k] for k in exam.own], f"{data}:{standard.dimension}"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        half = max(len(items) // 2, 1)
        length = st.number_input(
            "Items in the form", 1, len(items), half, width=170, **kept(f"form-length:{scope}")
        )
        aims = ["At the mark", "Over a range"]
        aim = st.selectbox("Measure best", aims, width=150, **kept(f"form-aim:{data}"))
        between = _range(shown, exam) if aim == aims[1] else ()
        include, exclude = (
            tuple(st.multiselect(x, items, placeholder="None", width=200, **kept(f"{x}:{scope}")))
            for x in ("Must be in", "Must be out")
        )
        named = blueprints.areas_by_name(tuple(items))
        features = {f"Feature: {x}": x for x in map(str, blueprints.known_features(shown.fit))}
        sources = [_NO_AREAS, *([_BY_NAME] if named else []), *features, _TYPED, _FROM_FILE]
        source = st.selectbox("Content areas", sources, width=200, **kept(f"form-areas:{scope}"))
    areas = named if source == _BY_NAME else {}
    if source in features:
        areas = blueprints.content_areas(shown.fit, features[source])
    elif source == _TYPED:
        hint = f"One area on a line, such as\nFirst half = {items[0]}..{items[half - 1]}"
        text = st.text_area(
            "Areas and their items", placeholder=hint, **kept(f"form-typed:{scope}")
        )
        areas = blueprints.parse_areas(text.splitlines())
    elif source == _FROM_FILE:
        areas = _areas_from_file(shown)
    blueprint = Blueprint(length, standard, between, include, exclude, areas)
    return replace(blueprint, minimum=_minimums(areas, f"{scope}:{source}"))


def _range(shown: Shown, exam: Exam) -> tuple[float, ...]:
    """On the reporting scale, if there is one."""
    scale, ends = shown.scale, []
    for label, ability in (("From", -1.0), ("To", 1.0)):
        usual, step = (scale.mean + scale.sd * ability, scale.sd / 10) if scale else (ability, 0.1)
        value = st.number_input(
            f"{label} {'score' if scale else 'ability'}",
            value=float(usual),
            step=step,
            format="%g",
            width=140,
            **kept(f"form-range:{shown.fit.responses.fingerprint}:{label}:{scale}"),
        )
        ends.append(scale.ability_at(value, exam.fit) if scale else value)
    return tuple(ends)


def _areas_from_file(shown: Shown) -> Areas:
    """The areas are kept, since Streamlit empties an uploader that was out of sight."""
    key = f"form-file:{shown.fit.responses.fingerprint}"
    label = "A table with a row for each item, and a column for its area"
    if file := file_uploader(label, list(SUFFIXES), max_upload_size=10, key=f"upload:{key}"):
        table = blueprints.area_table(shown.fit, file.getvalue(), file.name)
        remember(key, {str(x): blueprints.areas_in(table, str(x)) for x in table})
    if not (by_column := recall(key)):
        return {}
    column = st.selectbox(
        "Column of the areas", list(by_column), width=240, **kept(f"{key}:column")
    )
    return {area: tuple(items) for area, items in by_column[column].items()}


def _minimums(areas: Areas, scope: str) -> dict[str, int]:
    if len(areas) > _MOST_AREAS:
        label = f"At least, from each of the {len(areas)} areas"
        return dict.fromkeys(areas, st.number_input(label, 0, None, 1, width=260, **kept(scope)))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        return {
            x: st.number_input(
                f"{plain(x)}: at least", 0, None, 1, width=150, **kept(f"{scope}:{x}")
            )
            for x in areas
        }


def offer_to_keep(saved: NamedFit, settings: Settings) -> None:
    kind = type(settings).__name__
    label = (
        "Use these marks in the report, and for new people on the Score page"
        if isinstance(settings, Standard)
        else "Put this form in the report"
    )
    wanted = st.toggle(label, **kept(f"keep:{kind}:{saved.id}"))
    remember(f"decided:{kind}:{saved.id}", to_json(settings) if wanted else None)


def decided(saved: NamedFit, *kinds: type) -> tuple[Any, ...]:
    """The settings that were kept for this fit, as they were last shown."""
    stored = (recall(f"decided:{x.__name__}:{saved.id}") for x in kinds or (Standard, Blueprint))
    return tuple(map(from_json, filter(None, stored)))
