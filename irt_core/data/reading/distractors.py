"""The options of keyed items: who chose which, and how their choosers did."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from irt_core.data.coding import ItemCoding
from irt_core.data.files.grid import Column, Records
from irt_core.data.reading import names
from irt_core.data.reading.key import right_answers
from irt_core.data.responses import MISSING, Responses
from irt_core.data.values import canonical, in_order, listed
from irt_core.errors import InputError

_MOST_OPTIONS = 30


def with_choices(responses: Responses, items: Records, answers: Mapping[str, Column]) -> Responses:
    """Adds `choices` and `options` for the keyed items, and for those whose `answers` the file
    has beside its scores."""
    coding = dict(responses.coding)
    for at, name in enumerate(responses.items):
        if name in answers and len(responses.labels[name]) == 2:
            coding[name] = _keyed_as_scored(coding[name], answers[name], responses.scores[:, at])
    keyed = {x: answers.get(x, items.columns[x]) for x in responses.items if coding[x].key}
    return with_options(replace(responses, coding=coding), keyed)


def with_options(responses: Responses, answers: Mapping[str, Column]) -> Responses:
    """From the answers to keyed items."""
    rows, choices = [], {}
    for name, column in answers.items():
        own = responses.coding_of(name)
        chosen = {v: column.spelling(v) for v in column.counts if own.scores.get(v, MISSING) >= 0}
        rights = {} if own.points else right_answers(own.key, column)
        spelled = {value: text for value, text in rights.items() if value in own.scores} | chosen
        indices = {value: index for index, value in enumerate(in_order(spelled))}
        rows += [(name, spelled[v] or "(blank)", own.scores[v] == 1) for v in indices]
        by_text = [indices[value] if value in chosen else MISSING for value in column.values]
        choices[name] = np.array(by_text, np.min_scalar_type(-len(indices) - 1))[column.codes]
        choices[name][~responses.answered[:, responses.items.index(name)]] = MISSING
    if not rows:
        return responses
    options = pd.DataFrame(rows, columns=["item", "option", "is_key"])
    return recounted(replace(responses, options=options, choices=choices))


def _keyed_as_scored(coding: ItemCoding, answers: Column, scores: np.ndarray) -> ItemCoding:
    """With the key that the scores show. Not for free text, which may name its writer, nor where
    one answer gets different scores, as on a question with random numbers."""
    given = (scores != MISSING) & ~answers.holds([""])
    values = np.array(answers.values, object)[answers.codes[given]]
    by_answer = pd.Series(scores[given], dtype=int).groupby(values).agg(["size", "sum"])
    n, right = by_answer["size"], by_answer["sum"]
    exceptions = np.minimum(right, n - right).sum()  # which a teacher marked by hand
    if not 0 < len(n) <= min(_MOST_OPTIONS, max(6, n.sum() / 2)) or exceptions > n.sum() / 10:
        return coding
    if names.is_personal("", answers.texts):
        return coding
    scored = {str(value): int(2 * right[value] > n[value]) for value in n.index}
    key = " or ".join(answers.spelling(value) for value in scored if scored[value]) or "unknown"
    return replace(coding, scores=scored, points=coding.scores, key=key)


def recounted(responses: Responses) -> Responses:
    """mean_score is the choosers' share of the points on the other items that they answered.

    With survey weights it is weighted, and `weight` is the choosers' effective number.
    """
    if not responses.choices:
        return responses
    scores, tops = responses.scores, (responses.n_categories - 1).astype(np.int8)
    points, possible = scores.clip(0).sum(axis=1), (responses.answered * tops).sum(axis=1)
    counts, sums, means = [], [], []
    for item, size in responses.options.groupby("item", sort=False).size().items():
        chosen = responses.choices[str(item)]
        chose = chosen != MISSING
        others = possible[chose] - 1
        rest = (points - scores[:, responses.items.index(item)])[chose] / np.maximum(others, 1)
        weights = responses.effective_weights[chose]
        parts = None, weights, weights * rest, weights * (others > 0)
        count, weight, total, n = (np.bincount(chosen[chose], x, size) for x in parts)
        counts.append(count)
        sums.append(weight)
        means.append(total / np.where(n > 0, n, np.nan))
    columns = {"count": np.concatenate(counts), "mean_score": np.concatenate(means)}
    columns |= {"weight": np.concatenate(sums)} if responses.weighted else {}
    options = responses.options.drop(columns="weight", errors="ignore")
    return replace(responses, options=options.assign(**columns))


def rekeyed(responses: Responses, keys: Mapping[str, str]) -> Responses:
    """These answers, and no others, are right. The options still have to be `recounted`."""
    scores, coding = responses.scores.copy(), dict(responses.coding)
    options = {} if responses.options.empty else dict(list(responses.options.groupby("item")))
    for item, answer in keys.items():
        if reason := why_not_rekey(responses, item):
            raise InputError(reason)
        own, rows = coding[item], options[item]
        known = [value for value, score in own.scores.items() if score != MISSING]
        rights = right_answers(answer, Column.of(np.arange(len(known)), known))
        if not rights.keys() <= set(known):
            raise InputError(
                f"{answer!r} is not an option of {item!r}, which has {listed(rows['option'])}."
            )
        values = list(map(canonical, rows["option"]))
        unchosen = [text for value, text in rights.items() if value not in values]
        rows = pd.DataFrame({"item": item, "option": [*rows["option"], *unchosen]})
        options[item] = rows.assign(is_key=rows["option"].map(canonical).isin(rights))
        by_option = np.append(options[item]["is_key"], own.omitted)  # MISSING picks the last
        at, chosen = responses.items.index(item), responses.choices[item]
        # Where the file gave an omission 0 points, that stands.
        scores[:, at] = np.where((chosen == MISSING) & (scores[:, at] == 0), 0, by_option[chosen])
        coding[item] = replace(
            own,
            scores=own.scores | {value: int(value in rights) for value in known},
            key=answer,
            first_key=own.first_key or own.key,
            reversed=False,
        )
    table = pd.concat([options[x] for x in responses.items if x in options], ignore_index=True)
    return replace(responses, scores=scores, coding=coding, options=table)


def why_not_rekey(responses: Responses, item: str) -> str | None:
    if item in responses.choices:
        return None
    if responses.coding_of(item).key:
        return (
            f"These data were saved without the options that persons chose, so the key of {item!r} "
            "cannot be changed. Upload the file again."
        )
    return f"{item!r} was not scored by a key, so it has none to change."
