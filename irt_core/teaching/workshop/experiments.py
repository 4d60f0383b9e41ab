"""Runs a lesson's experiment in a participant's store, and links to its set-up."""

from collections.abc import Mapping
from functools import lru_cache

from irt_core.data.responses import Responses
from irt_core.data.values import listed
from irt_core.engines.engine import engine_for
from irt_core.errors import InputError
from irt_core.jobs.job import Job
from irt_core.jobs.tasks import fit_job
from irt_core.simulation import link
from irt_core.store.entries import SavedFit
from irt_core.store.store import Store
from irt_core.teaching.workshop.glossary import terms_in
from irt_core.teaching.workshop.lesson import (
    Guess,
    Lesson,
    LessonData,
    LessonFit,
    LessonResult,
    Settings,
)
from irt_core.teaching.workshop.lessons import LESSONS

_SEED = 1


def finished(store: Store, lesson: Lesson, settings: Settings) -> list[SavedFit] | None:
    """The fits of all its runs, once the store has them."""
    found = [_find(store, run) for run in lesson.runs(settings)]
    return None if None in found else list(filter(None, found))


def jobs_for(store: Store, lesson: Lesson, settings: Settings) -> list[Job]:
    runs = [run for run in lesson.runs(settings) if not _find(store, run)]
    saved = {x: store.save_data(_data(x)) for x in dict.fromkeys(run.simulator for run in runs)}
    return [
        fit_job(store, saved[x.simulator], x.model, _SEED, engine_for(x.model), x.sampling)
        for x in runs
    ]


def verdict(
    lesson: Lesson, settings: Settings, outcome: LessonResult, guess: Guess, picked: int
) -> tuple[bool, str]:
    """Whether the prediction was borne out, and the words. `picked` is the option marked now."""
    options = lesson.prediction.options
    happened, predicted = f"**{options[outcome.answer]}.**", f"“{options[guess.option]}”"
    if guess.settings != settings:
        return False, f"{happened} Your prediction, {predicted}, was for other settings."
    if picked != guess.option:
        return False, f"{happened} Before you saw the result, you predicted: {predicted}."
    if guess.option == outcome.answer:
        return True, f"{happened} That is what you predicted."
    return False, f"{happened} You predicted: {predicted}."


def terms(lesson: Lesson, outcome: LessonResult | None) -> dict[str, str]:
    """Those that the lesson has used so far."""
    texts = [lesson.goal, lesson.introduction, lesson.prediction.template]
    texts += [*lesson.prediction.options, *(control.label for control in lesson.controls)]
    if outcome:
        texts += [outcome.text, *(chart.reading for chart in outcome.charts), lesson.next_try]
        texts += [lesson.check.question, *lesson.check.options, *lesson.check.options.values()]
    return terms_in(" ".join(texts))


def to_query(lesson: Lesson, settings: Settings) -> dict[str, str]:
    return link.sealed({"lesson": lesson.key} | {name: f"{x:g}" for name, x in settings.items()})


def from_query(query: Mapping[str, str]) -> tuple[Lesson, Settings]:
    lesson = LESSONS.get(query.get("lesson", ""))
    names = [control.name for control in lesson.controls] if lesson else []
    # A lesson's name alone is a whole link, to its default settings.
    link.check_whole(query, names[-1] if set(names) & set(query) else "lesson")
    if not lesson:
        raise InputError(f"This link names no lesson. The lessons are {listed(LESSONS)}.")
    settings = {}
    for control in lesson.controls:
        levels = {f"{level:g}": level for level in control.levels}
        if (text := query.get(control.name, f"{control.default:g}")) not in levels:
            raise InputError(f"In this link, {control.name} must be one of {', '.join(levels)}.")
        settings[control.name] = levels[text]
    return lesson, settings


def _find(store: Store, run: LessonFit) -> SavedFit | None:
    """Short runs have names of their own, since the model alone does not tell them apart."""
    wanted = run.model, run.model.name, _SEED, engine_for(run.model)
    fits = store.fits(_data(run.simulator).fingerprint)
    return next((x for x in fits if (x.model, x.model.name, x.seed, x.engine) == wanted), None)


@lru_cache(maxsize=64)
def _data(simulator: LessonData) -> Responses:
    return simulator.run()
