"""Which covariate holds survey weights, and whether its values can be taken as such."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from irt_core.data.numbers import likely_codes, parse, read_numbers
from irt_core.data.questions import Choice, OpenQuestion, Question
from irt_core.data.reading import names
from irt_core.data.reading.matching import matches
from irt_core.data.reading.reading import Code, Reading
from irt_core.data.responses import Responses, effective_size
from irt_core.data.values import as_text, counted, listed
from irt_core.errors import InputError

Array = NDArray[np.float64]

# Every note about weights holds these words, so that a later reading can take it back.
_IN_NOTES = "survey weights"
NO_WEIGHTS = Choice("use no weights", {"weights": False})
_FEWEST_REPLICATES = 4
# Below this effective size the design effect is itself too unsure for its intervals to hold.
FEW_EFFECTIVE = 100


def recognised(responses: Responses, reading: Reading) -> tuple[str | None, list[str]]:
    """The column to apply if the user has named none, and what to say of others like it."""
    if reading.weights is not None:
        return None, []
    table = responses.covariates
    named = {x: parse(table[x]) for x in map(str, table) if names.may_be_weight(x)}
    replicates = _replicates(list(named))
    stated = {name.casefold() for name in reading.covariate}
    kinds = {
        name: _kind(name, values[~np.isnan(values)], name.casefold() in stated)
        for name, values in named.items()
        if name not in replicates and np.isfinite(values).sum() > table[name].count() / 2
    }
    candidates: list[str] = []
    for name in sorted(kinds, key=lambda x: kinds[x] != "survey"):
        if kinds[name] in ("survey", "unsure") and not any(
            _proportional(named[name], named[other]) for other in candidates
        ):
            candidates.append(name)
    if len(candidates) > 1 or any(kinds[name] == "unsure" for name in candidates):
        text = (
            f"Which of {listed(candidates)} holds the survey weights to apply?"
            if len(candidates) > 1
            else f"Does {candidates[0]!r} hold survey weights, or something else, as body weight?"
        )
        choices = [Choice(f"weight persons by {x}", {"weights": x}) for x in candidates[:8]]
        raise OpenQuestion(Question(text, (*choices, NO_WEIGHTS)))
    others = [] if candidates else [name for name in kinds if kinds[name] == "other"]
    notes = [f"Not taken as {_IN_NOTES}, so not applied: {listed(others)}."] if others else []
    if replicates:
        notes.append(f"Replicates of {_IN_NOTES} are not used: {listed(replicates, 2)}.")
    return next(iter(candidates), None), notes


def _replicates(columns: list[str]) -> list[str]:
    """Numbered from 1 in a long series. Number 0, as in PIAAC, is the full sample's."""
    stems = {x: found[1] for x in columns if (found := re.fullmatch(r"(.*?)0*[1-9]\d*", x))}
    sizes = Counter(stems.values())
    return [name for name, stem in stems.items() if sizes[stem] >= _FEWEST_REPLICATES]


def _kind(name: str, values: Array, is_stated: bool) -> str:
    """ "survey", "unsure", "other", or "" if it would make no difference."""
    if len(np.unique(values)) < 2:
        return ""
    if names.is_survey_weight(name):
        return "survey"
    usual = values[(values > 0) & ~np.isin(values, likely_codes(values))]
    if is_stated or len(usual) < 0.7 * len(values):
        return "other"
    mean, whole = usual.mean(), (usual % 1 == 0).all()
    if not whole and abs(mean - 1) < 0.1:
        return "survey"
    words = names.words(name)
    if not names.is_named(name, names.PLAIN_WEIGHT) or (words == ["w"] and whole):
        return "other"
    spread = usual.std() / mean
    if 20 < mean < 250 and spread < 0.35 and len(np.unique(usual)) >= 10:  # kilograms or pounds
        return "other"
    by_stratum = not whole and len(np.unique(usual)) < min(10, len(usual) / 5)
    too_light = mean <= 2 or (mean < 5 and usual.max() > 10)  # even for infants
    close = spread < 0.35 or (spread < 0.7 and usual.max() < 700)
    could_be_bodies = close and not (by_stratum or too_light)
    return "unsure" if could_be_bodies or words == ["w"] or (whole and mean < 12) else "survey"


def _proportional(one: Array, other: Array) -> bool:
    """As a study's total, house and senate weights are within one country."""
    one, other = (np.nan_to_num(x) for x in (one, other))
    return np.allclose(one * other.sum(), other * one.sum(), rtol=0.01, atol=0)


def with_weights(responses: Responses, reading: Reading) -> Responses:
    if reading.weights is None:
        return responses
    notes = tuple(note for note in responses.notes if _IN_NOTES not in note.casefold())
    if not isinstance(reading.weights, str):
        note = "Survey weights are turned off: every person counts once."
        return replace(responses, weights=None, weight_column="", notes=(*notes, note))
    columns = list(map(str, responses.covariates))
    if len(found := matches(reading.weights, columns)) != 1:
        raise InputError(
            f"The weights must be one column with a value for each person, and {reading.weights!r} "
            f"is not. Such columns are: {listed(columns, 20) or 'none'}."
        )
    weighted = replace(responses, weights=_values(responses, found[0]), weight_column=found[0])
    return replace(weighted, notes=(*notes, weights_note(weighted)))


def weights_note(responses: Responses) -> str:
    source = f"The survey weights in {responses.weight_column!r}"
    if responses.weights is None:
        return f"{source} are all equal, so every person counts once."
    weights = responses.weights[responses.answered.any(axis=1)]
    size = effective_size(weights)
    note = (
        f"{source} are applied, so figures describe the population. They make "
        f"{counted(len(weights), 'person')} worth about {size:,.0f}."
    )
    if zeros := int((weights == 0).sum()):
        note += f" With a weight of 0, and so scored but not counted: {counted(zeros, 'person')}."
    if size < FEW_EFFECTIVE:
        note += " With so few, intervals may be too narrow."
    return note


def _values(responses: Responses, name: str) -> Array:
    texts = responses.covariates[name]
    numbers, took_part = read_numbers(texts), responses.answered.any(axis=1)
    values, blank = numbers.values, (texts.fillna("") == "").to_numpy(bool)

    def ask(rows: NDArray[np.bool_], problem: str, *choices: Choice) -> None:
        if rows.any():
            first = int(rows.argmax())
            weight = "blank" if blank[first] else repr(texts.iloc[first])
            more = f" (and so for {rows.sum() - 1:,} more)" if rows.sum() > 1 else ""
            text = f"The weight of person {responses.persons[first]!r} in {name!r} is {weight}"
            raise OpenQuestion(Question(f"{text}{problem}{more}.", (*choices, NO_WEIGHTS)))

    def as_missing(rows: NDArray[np.bool_]) -> list[Choice]:
        codes = [Code(as_text(text), name) for text in pd.unique(texts[rows])]
        options = {"missing": codes, "require": name}
        return [Choice("leave out the persons with it", options)] if len(codes) <= 3 else []

    wrong = ~blank & ~(values >= 0)
    ask(wrong, ", but a weight is a number, 0 or more", *as_missing(wrong))
    ask(blank & took_part, "", Choice("leave out the persons without one", {"require": name}))
    values = np.nan_to_num(values)
    if not numbers.ambiguous[values > 0].all():  # or else both readings are in proportion
        marks = [
            Choice(f"the decimal mark is a {mark}", {"decimal": Code(mark, name)})
            for mark in ("point", "comma")
        ]
        ask(numbers.ambiguous, ", which can be read in two ways", *marks)
    if not values[took_part].any():
        raise OpenQuestion(Question(f"Every weight in {name!r} is 0.", (NO_WEIGHTS,)))
    if name not in responses.as_written:
        odd, real = _out_of_scale(values * took_part), Choice("it is real", {"as_written": name})
        ask(odd, ", far above the others, like a slip or a missing code", *as_missing(odd), real)
    return values


def _out_of_scale(values: Array) -> NDArray[np.bool_]:
    """The largest weight, if it looks like a code, or is a few persons' who outweigh the rest."""
    top = values == values.max()
    rest = values[~top & (values > 0)]
    if len(rest) < 20 or values.max() < 5 * rest.max():
        return np.zeros(len(values), bool)
    is_code = values.max() >= 99 and values.max() in likely_codes(values)
    return top & (is_code or (top.sum() <= 3 and 3 * effective_size(values) < effective_size(rest)))
