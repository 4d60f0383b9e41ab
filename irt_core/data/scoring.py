"""Each item's map from the values in its column to scores."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from irt_core.data.key import right_answers
from irt_core.data.layout import Choice, Code, Findings, Layout
from irt_core.data.responses import MISSING, Responses
from irt_core.data.roles import commonest_coding, has_zero_one_and_codes, matching
from irt_core.data.table import Column, Records
from irt_core.data.values import (
    MISSING_CODES,
    ONE_TWO,
    WORD_SCORES,
    ZERO_ONE,
    Coding,
    canonical,
    counted,
    in_order,
    is_whole,
    listed,
)

# Canonical value -> score. A value that is absent has no agreed meaning yet.
ScoreMap = dict[str, int]
SCORES = {"missing": MISSING, "wrong": 0, "right": 1}
_MOST_QUESTIONS = 20


def score_maps(
    items: Records, key: Mapping[str, str], layout: Layout, found: Findings
) -> dict[str, ScoreMap]:
    """What the user said counts first, then the file's missing codes, then the key or coding."""
    stated = _stated(items, layout)
    rights = {name: right_answers(answer, items.columns[name]) for name, answer in key.items()}
    unkeyed = [name for name in items.columns if name not in key]
    coding = commonest_coding(_without(items.columns[n], stated[n]) for n in unkeyed)
    options = _options(items, rights)
    maps = {}
    for name, column in items.columns.items():
        if name in key:
            implied = _by_key(column, rights[name], options)
        else:
            implied = _by_coding(column, coding, stated[name])
        blanks = dict.fromkeys(column.counts.keys() - column.answers.keys(), MISSING)
        known = implied | blanks | stated[name]
        maps[name] = {value: known[value] for value in column.counts if value in known}
    if not _ask_about_scale(items, unkeyed, maps, stated, found):
        _ask_about_strays(items, maps, found)
    _describe(items, maps, rights, found)
    return maps


def apply_maps(items: Records, maps: Mapping[str, ScoreMap]) -> NDArray[np.int8]:
    scores = np.empty((len(items), len(maps)), np.int8, order="F")
    for at, (name, column) in enumerate(items.columns.items()):
        scores[:, at] = np.array([maps[name][v] for v in column.values], np.int8)[column.codes]
    return scores


def reverse_items(responses: Responses, items: Collection[str]) -> Responses:
    """Right becomes wrong and wrong becomes right on these items."""
    names = {name for given in items for name in matching(given, responses.items)}
    chosen = np.array([name in names for name in responses.items])
    note = f"Reversed: {listed((name for name in responses.items if name in names), 30)}."
    options = responses.options
    if not options.empty:
        options = options.assign(is_key=options["is_key"] ^ options["item"].isin(names))
    return replace(
        responses,
        scores=responses.scores ^ (chosen & responses.answered),
        options=options,
        notes=(*responses.notes, note),
        truth=None,  # the true parameters describe the responses as they were
    )


def value_counts(items: Records, maps: Mapping[str, ScoreMap]) -> pd.DataFrame:
    """item, value, count, meaning; the meaning is None while it is an open question."""
    meanings: dict[int | None, str] = {score: meaning for meaning, score in SCORES.items()}
    rows = [
        (name, column.spelling(value), column.counts[value], meanings.get(maps[name].get(value)))
        for name, column in items.columns.items()
        for value in in_order(value for value, _ in column.counts.most_common(50))
    ]
    return pd.DataFrame(rows, columns=["item", "value", "count", "meaning"])


def option_table(
    items: Records, key: Mapping[str, str], maps: Mapping[str, ScoreMap], scores: NDArray[np.int8]
) -> pd.DataFrame:
    """mean_score is the choosers' share correct on the other items that they answered."""
    right, answered = (scores == 1).sum(axis=1), (scores != MISSING).sum(axis=1)
    rows = []
    for at, (name, column) in enumerate(items.columns.items()):
        if name not in key:
            continue
        others = answered - (scores[:, at] != MISSING)
        rest = (right - (scores[:, at] == 1)) / np.maximum(others, 1)
        sums: defaultdict[str, NDArray[np.float64]] = defaultdict(lambda: np.zeros(2))
        by_text = np.c_[np.bincount(column.codes, rest), np.bincount(column.codes, others > 0)]
        for value, pair in zip(column.values, by_text, strict=True):
            sums[value] += pair
        chosen = (value for value, score in maps[name].items() if score != MISSING)
        spelled = right_answers(key[name], column) | {v: column.spelling(v) for v in chosen}
        for value in in_order(spelled):
            total, n = sums[value]
            is_key = maps[name].get(value, 1) == 1
            mean = total / n if n else np.nan
            rows.append((name, spelled[value] or "(blank)", is_key, column.counts[value], mean))
    columns = ["item", "option", "is_key", "count", "mean_score"]
    return pd.DataFrame(rows, columns=columns) if rows else pd.DataFrame()


def _stated(items: Records, layout: Layout) -> dict[str, ScoreMap]:
    stated: dict[str, ScoreMap] = {name: {} for name in items.columns}
    codes = [
        (code, score) for meaning, score in SCORES.items() for code in getattr(layout, meaning)
    ]
    for code, score in sorted(codes, key=lambda pair: pair[0].item is not None):
        for name in stated if code.item is None else matching(code.item, stated):
            stated[name][code.value] = score
    return stated


def _without(column: Column, stated: ScoreMap) -> Column:
    missing = {value for value, score in stated.items() if score == MISSING}
    return (
        replace(column, declared_missing=column.declared_missing | missing) if missing else column
    )


def _by_coding(column: Column, coding: Coding | None, stated: ScoreMap) -> ScoreMap:
    if coding is None:
        return {}
    scores = dict.fromkeys(MISSING_CODES, MISSING) | WORD_SCORES
    low, high = ONE_TWO if coding == ONE_TWO else ZERO_ONE
    labelled = [WORD_SCORES.get(canonical(column.labels.get(v, ""))) for v in (low, high)]
    # Once 3 is called right, the values are a scale, and 1 or 2 could fall on either side.
    if any(is_whole(v) and int(v) > int(high) and s == 1 for v, s in stated.items()):
        return scores | {low: 0}
    flipped = stated.get(low) == 1 or (
        coding == ONE_TWO
        and stated.get(high) != 1
        and (stated.get(high) == 0 or labelled == [1, 0])
    )
    for wrong, right in {coding, (low, high)}:
        swap = flipped or stated.get(wrong) == 1
        scores |= {wrong: int(swap), right: int(not swap)}
    return scores


def _options(items: Records, rights: Mapping[str, Mapping[str, str]]) -> set[str] | None:
    """The unbroken run of letters or digits around the key's; None if answers are free text."""
    keys = {value for answers in rights.values() for value in answers}
    if not keys or any(len(value) != 1 for value in keys):
        return None
    seen = {value for name in rights for value in items.columns[name].answers if len(value) == 1}
    options = set(keys)
    for value in keys:
        for step in (1, -1):
            point = ord(value) + step
            while chr(point) in seen - {"0"} and chr(point).isalnum():
                options.add(chr(point))
                point += step
    return options | {value for value in seen if min(keys) < value < max(keys) and value.isalnum()}


def _by_key(column: Column, rights: Collection[str], options: set[str] | None) -> ScoreMap:
    scores = {}
    for value in column.answers:
        if value in rights:
            scores[value] = 1
        elif options is None:
            # Among typed answers, 99 may be an answer or a code.
            if any(map(str.isalnum, value)) and value not in MISSING_CODES - {"9", "none"}:
                scores[value] = 0
        elif value in options:
            scores[value] = 0
        elif value in MISSING_CODES:
            scores[value] = MISSING
    return scores


def _ask_about_scale(
    items: Records,
    unkeyed: list[str],
    maps: dict[str, ScoreMap],
    stated: Mapping[str, ScoreMap],
    found: Findings,
) -> bool:
    """Ratings or raw answers, as opposed to scores with a few odd values among them."""
    unscored = [n for n in unkeyed if items.columns[n].answers.keys() - maps[n].keys()]
    pooled: Counter[str] = Counter()
    spelled: dict[str, str] = {}
    for name in unscored:
        column = items.columns[name]
        for value, n in column.answers.most_common(50):
            if maps[name].get(value) != MISSING and value not in MISSING_CODES:
                pooled[value] += n
                spelled[value] = column.spelling(value)
    values = in_order(pooled)
    numbers = [int(value) for value in values if is_whole(value)]
    is_scale = len(numbers) == len(values) > 2 and numbers[-1] - numbers[0] == len(numbers) - 1
    unknown = sum(n for v, n in pooled.items() if all(v not in maps[name] for name in unscored))
    is_raw = 2 * unknown > pooled.total() and not has_zero_one_and_codes(values)
    if 2 * len(unscored) <= len(unkeyed) or not (is_scale or is_raw):
        return False
    if values == ["-1", "0", "1"]:  # more often a missing code than a penalty
        return False
    choices = []
    if is_scale and len(values) <= 7:
        choices = [
            Choice(
                f"{values[cut]} and above is right", {"wrong": values[:cut], "right": values[cut:]}
            )
            for cut in range(1, len(values))
        ]
        choices += [Choice(f"{values[-1]} means no answer", {"missing": values[-1]})] * (
            len(values) == 3
        )
    elif len(values) == 2:
        choices = [
            Choice(f"{spelled[right]} is right", {"right": spelled[right], "wrong": spelled[wrong]})
            for right, wrong in (values, values[::-1])
        ]
    found.ask(
        f"Columns such as {listed(unscored[:2])} hold {listed(map(spelled.get, values))}, and the "
        "models need right or wrong. If these are the options that persons chose, give the answer "
        "key. If they are ratings or partial credit, they can only be fitted once split in two.",
        *choices,
        hint="Give a key with --key FILE or --key-row N, or name values with --right and --wrong.",
    )
    for name in unkeyed:  # what looked like 0/1 or 1/2 is only the low end of the scale
        maps[name] = {v: s for v, s in maps[name].items() if s == MISSING or v in stated[name]}
    return True


def _ask_about_strays(items: Records, maps: Mapping[str, ScoreMap], found: Findings) -> None:
    holders = defaultdict(list)
    for name, column in items.columns.items():
        for value in column.answers:
            if value not in maps[name]:
                holders[value].append(name)
    for value in in_order(holders)[:_MOST_QUESTIONS]:
        name, *others = holders[value]
        text = items.columns[name].spelling(value)
        total = sum(items.columns[holder].counts[value] for holder in holders[value])
        code = Code(text, None if others else name)
        choices = [
            Choice("no answer", {"missing": code}),
            Choice("a wrong answer", {"wrong": code}),
            Choice("a right answer", {"right": code}),
        ]
        if not others and total > 1 and items.cell_rows is None:
            choices.append(Choice("the column is not an item", {"covariate": name}))
        spread = f" ({counted(total, 'cell')} in {counted(1 + len(others), 'item')})" * (total > 1)
        found.ask(
            f"Row {items.row_of(name, text):,}, item {name!r}, holds {listed([text])}{spread}. "
            "What does it mean?",
            *choices,
        )


def _describe(
    items: Records,
    maps: Mapping[str, ScoreMap],
    rights: Mapping[str, Mapping[str, str]],
    found: Findings,
) -> None:
    missing: Counter[str] = Counter()
    scored: dict[int, dict[str, str]] = {0: {}, 1: {}}
    for name, column in items.columns.items():
        for value, score in maps[name].items():
            if score == MISSING:
                missing[column.spelling(value)] += column.counts[value]
            elif name not in rights:
                scored[score].setdefault(value, column.spelling(value))
    if rights:
        found.notes.append(f"Scored by the key: {counted(len(rights), 'item')}.")
    if several := [name for name, answers in rights.items() if len(answers) > 1]:
        found.notes.append(f"More than one answer is right on {listed(several)}.")
    if scored[0].keys() - {"0"} or scored[1].keys() - {"1"}:
        wrong, right = (listed(in_order(scored[s].values())) or "nothing" for s in (0, 1))
        varies = ", depending on the item" * bool(scored[0].keys() & scored[1].keys())
        found.notes.append(f"Scored as right: {right}; as wrong: {wrong}{varies}.")
    if missing:
        codes = (
            f"{repr(text) if text else 'blank'} ({counted(n, 'cell')})"
            for text, n in missing.most_common(10)
        )
        found.notes.append(f"Read as no answer: {', '.join(codes)}.")
