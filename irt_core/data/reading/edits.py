"""The part of a reading that follows the scoring: keys, dropped and reversed items, omissions.

It is always applied to the responses as first scored, so no edit builds on an earlier one.
"""

from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from irt_core.data.questions import OpenQuestion, Question
from irt_core.data.reading.covariates import with_covariates_read
from irt_core.data.reading.distractors import recounted, rekeyed
from irt_core.data.reading.matching import matching
from irt_core.data.reading.reading import Reading
from irt_core.data.reading.scoring import REVERSED_NOTE, reverse_items
from irt_core.data.reading.weights import with_weights
from irt_core.data.responses import MISSING, Responses
from irt_core.data.values import counted, listed
from irt_core.errors import InputError


def edited(responses: Responses, reading: Reading) -> Responses:
    """`reading.reverse` names all the items that end up reversed, also any that already are."""
    first = responses
    dropped, reverse = (_named(given, first.items) for given in (reading.drop, reading.reverse))
    keys = {item: key for key, given in reading.rekey for item in _named([given], first.items)}
    responses = with_weights(with_covariates_read(responses, reading), reading)
    if keys := {item: key for item, key in keys.items() if key != first.coding_of(item).key}:
        changes = (f"{item!r} from {first.coding_of(item).key} to {keys[item]}" for item in keys)
        responses = _noted(rekeyed(responses, keys), f"Key changed: {'; '.join(changes)}.")
    if dropped:
        responses = _without(responses, dropped)
    responses = _reversed(responses, reverse)
    if responses is not first:
        responses = recounted(responses)
    return _omissions_wrong(responses) if reading.omitted == "wrong" else responses


def reversed_items(responses: Responses) -> tuple[str, ...]:
    return tuple(item for item in responses.items if responses.coding_of(item).reversed)


def has_omissions_filled(responses: Responses) -> bool:
    return any(coding.omitted != MISSING for coding in responses.coding.values())


def why_not_reverse(
    responses: Responses, item: str, *, omissions_known: bool = False
) -> str | None:
    """Omissions that have been scored can be told from answers only by reading them again."""
    coding = responses.coding_of(item)
    if coding.omitted != MISSING and not omissions_known:
        return (
            f"{item!r} cannot be reversed: these data were saved with omissions scored lowest and "
            "without their file, so the omissions would get the top score. Upload the file again."
        )
    if responses.is_multiple_choice(item) and not coding.reversed:
        return (
            f"{item!r} is a multiple-choice item, so reversing it would score every wrong option "
            "as right. Change its key instead."
        )
    return None


def _named(given: Iterable[str | None], items: Collection[str]) -> list[str]:
    names = {name for pattern in given for name in matching(str(pattern), items)}
    return [item for item in items if item in names]


def _noted(responses: Responses, note: str) -> Responses:
    return replace(responses, notes=(*responses.notes, note))


def _without(responses: Responses, dropped: list[str]) -> Responses:
    keep = ~np.isin(responses.items, dropped)
    items = tuple(item for item in responses.items if item not in dropped)
    if len(items) < 2:
        raise InputError(f"Dropping {listed(dropped)} would leave fewer than 2 items.")
    categories = tuple(responses.labels[item] for item in items)
    options, features = responses.options, responses.item_features
    if not options.empty:
        options = options[options["item"].isin(items)].reset_index(drop=True)
    return replace(
        responses,
        scores=responses.scores[:, keep],
        items=items,
        categories=categories if max(map(len, categories)) > 2 else (),
        coding={item: own for item, own in responses.coding.items() if item not in dropped},
        options=pd.DataFrame() if options.empty else options,
        choices={item: own for item, own in responses.choices.items() if item not in dropped},
        item_features=features if features.empty else features[keep],
        notes=(*responses.notes, f"Dropped: {listed(dropped, 30)}."),
        truth=None,
    )


def _reversed(responses: Responses, wanted: list[str]) -> Responses:
    turn = [x for x in responses.items if (x in wanted) != responses.coding_of(x).reversed]
    for item in turn:
        if reason := why_not_reverse(responses, item):
            hint = "Give --rekey ITEM=ANSWER." if item in responses.choices else ""
            raise OpenQuestion(Question(reason, hint=hint))
    if not turn:
        return responses
    turned = reverse_items(responses, turn)
    notes = [note for note in responses.notes if not note.startswith(REVERSED_NOTE)]
    if items := reversed_items(turned):
        notes.append(f"{REVERSED_NOTE}{listed(items, 30)}.")
    return replace(turned, notes=tuple(notes))


def _omissions_wrong(responses: Responses) -> Responses:
    lowest = "the lowest category" if responses.rated else "wrong"
    note = f"Scored as {lowest}: {counted(int((~responses.answered).sum()), 'omitted response')}"
    if silent := int((~responses.answered.any(axis=1)).sum()):
        note += f", including all those of {counted(silent, 'person')} who answered nothing"
    scores = np.maximum(responses.scores, 0)
    coding = {item: replace(responses.coding_of(item), omitted=0) for item in responses.items}
    return _noted(replace(responses, scores=scores, coding=coding, truth=None), f"{note}.")
