"""From a real pilot to a decision."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import pandas as pd

from irt_core.analysis.findings import review_findings
from irt_core.analysis.items.review import review_items
from irt_core.charts.decisions import length_plot
from irt_core.charts.style import Chart, baseline_style
from irt_core.data.examples import load_example
from irt_core.data.responses import Responses
from irt_core.decisions.pass_marks import PASS, cut
from irt_core.decisions.short_forms import short_form
from irt_core.engines.baselines import POOLING, USUAL
from irt_core.errors import InputError
from irt_core.models.presets import PRESETS
from irt_core.posterior.fit import Fit
from irt_core.teaching.workshop.lesson import (
    SEED,
    Control,
    Lesson,
    LessonFit,
    LessonResult,
    Prediction,
    Quiz,
    Settings,
)

_LOSSES = 0.05, 0.15  # of accuracy, between the prediction's options


@dataclass(frozen=True)
class RealPilot:
    """Persons drawn at random from the ICAR test's file, or else all the others."""

    n_persons: int
    seed: int
    others: bool = False

    def run(self) -> Responses:
        whole = load_example("icar")
        order = np.random.default_rng(self.seed).permutation(whole.n_persons)
        order = order[whole.answered[order].any(axis=1)]
        rows = np.sort(order[self.n_persons :] if self.others else order[: self.n_persons])
        return replace(
            whole,
            scores=whole.scores[rows],
            persons=tuple(whole.persons[row] for row in rows),
            covariates=pd.DataFrame(),
            name=f"ICAR {'without the ' * self.others}pilot {self.seed} of {self.n_persons}",
        )


def runs(settings: Settings) -> list[LessonFit]:
    pilot, pooled = RealPilot(settings["n_persons"], settings["seed"]), PRESETS["pooled"]
    usual = USUAL.model(pooled)
    others = LessonFit(replace(pilot, others=True), usual)
    return [others, LessonFit(pilot, usual), LessonFit(pilot, pooled)]


def outcome(settings: Settings, fits: list[Fit]) -> LessonResult:
    return _outcome(settings["passing"] / 100, settings["length"], *fits)


@lru_cache(maxsize=16)
def _outcome(share: float, length: int, others: Fit, usual: Fit, pilot: Fit) -> LessonResult:
    marks = cut(pilot, share=share)
    ability, raw_score = marks.cuts["ability"][0], marks.cuts["raw_score"][0]
    form = short_form(pilot, length, ability)
    items, promised = list(form.items["item"]), form.figures.set_index("figure").loc["accuracy"]
    above = cut(others, ability).persons["p_pass"]

    def real(fit: Fit, chosen: list[str]) -> float:
        """Among the others who answered them all."""
        persons = cut(fit, ability, items=chosen, answers=others.responses).persons
        return above.where(persons["result"] == PASS, 1 - above)[
            persons["answered"] == len(chosen)
        ].mean()

    whole = cut(pilot, ability, items=pilot.responses.items).judgement.figure("accuracy")
    long, short = real(pilot, list(pilot.responses.items)), real(pilot, items)
    table = [
        "| Right decisions | The pilot promised | The others got |",
        "|---|---|---|",
        f"| All 16 items, with pooling | {_promise(whole)} | {long:.1%} |",
        f"| The best {length}, with pooling | {_promise(promised)} | {short:.1%} |",
    ]
    with suppress(InputError):  # its item review can leave too few
        rival = short_form(usual, length, ability)
        claim, got = (
            rival.figures.set_index("figure")["plug_in"]["accuracy"],
            list(rival.items["item"]),
        )
        table.append(
            f"| The best {length}, by usual software | {claim:.1%} | {real(usual, got):.1%} |"
        )
    answered = pilot.responses.answered
    steps = [
        f"**The file** has a row for each of {len(answered)} people, and a column for each item: 1 "
        f"for right, 0 for wrong, and blank for the {1 - answered.mean():.0%} that they skipped.",
        f"**The fit** pools the items. {review_findings(pilot, review_items(pilot))[0]}",
        f"**The pass mark** that passes {share:.0%} of them is an ability of {ability:z.2f}, or "
        f"{raw_score} right answers of 16.",
        f"**The short form** that measures best there is {', '.join(f'`{x}`' for x in items)}. Its "
        f"raw score to pass is {form.cuts['raw_score'][0]}.",
        f"**The proof.** The other {others.responses.n_persons:,} people are now marked by the "
        "pilot's rule. Their abilities are judged from all their answers, by a fit of their own. "
        f"Their decisions are right in {long:.1%} of cases with 16 items, and in {short:.1%} with "
        f"{length}.",
    ]
    chart = Chart(
        "Accuracy against length",
        length_plot(baseline_style(POOLING.key, "Promised"), form.lengths, length),
        "The first few items do most of the work, as they are the ones that measure at the pass "
        "mark. The band is what a pilot of this size leaves open.",
    )
    text = "\n".join([*(f"{n}. {step}" for n, step in enumerate(steps, 1)), "", *table])
    return LessonResult(int(np.searchsorted(_LOSSES, long - short)), text, (chart,))


def _promise(accuracy: pd.Series) -> str:
    return f"{accuracy['estimate']:.1%} ({accuracy['low']:.1%} to {accuracy['high']:.1%})"


LESSON = Lesson(
    "decision",
    "From pilot to decision",
    "Take a real pilot from its file to a pass mark and a short form, and say what they promise.",
    "These answers are real: 1,509 people took 16 reasoning items of the ICAR test (Condon & "
    "Revelle, 2014). You get only a pilot of them. From it you set a pass mark and choose a short "
    "form, and then you try both on everybody else.",
    Prediction(
        "From a pilot of {n_persons}, you set the mark so that {passing}% pass, and keep the best "
        "{length} items of the 16. Of 100 other people, how many more get a wrong decision?",
        ("Fewer than 5", "5 to 15", "More than 15"),
    ),
    (
        Control("n_persons", "People in the pilot", (50, 100, 200, 400), 100),
        Control("passing", "Share who pass, %", (20, 30, 50, 70, 80), 70),
        Control("length", "Items in the short form", (1, 3, 5, 8, 12), 8),
        SEED,
    ),
    runs,
    outcome,
    "Take a pilot of 50 and a form of 3, and see whose promise holds over a few samples. Then "
    "open the pilot in the workbench and go to Decisions, as you would with a file of your own.",
    Quiz(
        "You keep the items that looked best in a small pilot. What should you expect of them?",
        {
            "They will do as well as they looked": "They were chosen partly for their luck, and "
            "luck does not come again.",
            "They will do a little worse than they looked": "Some looked best by luck. Judging the "
            "form on the posterior allows for that, and taking the estimates as exact does not.",
            "They will do no better than any others": "Part of what set them apart is real, so "
            "choosing still helps.",
        },
        1,
    ),
)
