"""Widgets that put items into passages."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from irt_core.data.responses import Responses
from irt_core.errors import InputError
from irt_core.models.editing import NoSuchPartError, with_structure
from irt_core.models.latent.testlets import Testlet, Testlets, named_testlets
from irt_core.models.model import Model
from pages.widgets.model_editor import action, bound

_KINDS = _NONE, _TESTLET, _BIFACTOR = "No passages", "Testlet model", "Bifactor model"


def edit_testlets(model: Model, responses: Responses) -> None:
    def members_of(model: Model) -> tuple[Testlet, ...]:
        """Those that it lists, or else that the items' names suggest."""
        if model.testlets and model.testlets.members:
            return model.testlets.members
        with suppress(InputError):
            named = named_testlets(responses.items)
            if named and len(named[0].items) < responses.n_items:
                return named
        return (_another(()),)

    def choose(model: Model, kind: str) -> Model:
        old = model.testlets or Testlets(members_of(model))
        return with_structure(
            model, testlets=None if kind == _NONE else replace(old, bifactor=kind == _BIFACTOR)
        )

    def edit(position: int, field: str | None, model: Model, value: Any) -> Model:
        """One field of one passage. With no field, it is removed."""
        members = list(members_of(model))
        if not model.testlets or position >= len(members):
            raise NoSuchPartError("The model has no such passage.")
        changes: dict[str, Any] = {field or "": value.strip() if isinstance(value, str) else value}
        members[position : position + 1] = [replace(members[position], **changes)] if field else []
        kept = replace(model.testlets, members=tuple(members)) if members else None
        return with_structure(model, testlets=kept)

    def add(model: Model, _: None) -> Model:
        members, old = members_of(model), model.testlets or Testlets()
        return with_structure(model, testlets=replace(old, members=(*members, _another(members))))

    kind = _NONE if not model.testlets else _BIFACTOR if model.testlets.bifactor else _TESTLET
    st.radio(
        "Do some items share a text, a picture or a situation?",
        _KINDS,
        horizontal=True,
        help="Such items go together more than ability explains, which makes a test look more "
        "reliable than it is. The testlet model gives each passage one SD. The bifactor model "
        "gives each item its own slope on its passage, and needs more persons.",
        **bound("testlets", kind, choose),
    )
    if not model.testlets:
        return
    st.caption(
        "A passage needs two items. An item is in one passage, or in none. Type whales\\_\\* to "
        "add all items that start so."
    )
    for i, member in enumerate(members_of(model)):
        left, middle, right = st.columns([2, 7, 1.5], vertical_alignment="bottom")
        options = bound(f"passage-{i}", member.name, partial(edit, i, "name"))
        left.text_input(f"Passage {i + 1}", max_chars=30, **options)
        middle.multiselect(
            f"Items in passage {i + 1}",
            list(dict.fromkeys([*responses.items, *member.items])),
            accept_new_options=True,
            placeholder="Choose items",
            **bound(f"passage-{i}-items", list(member.items), partial(edit, i, "items")),
        )
        # By its name, so that a second click does not remove the one that moves up.
        right.button("Remove", **action(f"remove-passage:{member.name}", partial(edit, i, None)))
    st.button("Add a passage", icon=":material/add:", **action("add-passage", add))


def _another(members: tuple[Testlet, ...]) -> Testlet:
    names = (f"Passage {n}" for n in range(len(members) + 1, 2 * len(members) + 2))
    return Testlet(next(x for x in names if x not in {member.name for member in members}), ())
