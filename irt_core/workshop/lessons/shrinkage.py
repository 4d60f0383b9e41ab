"""Shrinkage."""

from irt_core.analysis.shrinkage import shrinkage, shrinkage_summary
from irt_core.charts.shrinkage import Pair, shifts_by_item
from irt_core.charts.style import Chart, looks
from irt_core.fitting.result import Fit
from irt_core.models.presets import PRESETS
from irt_core.simulation import Simulation
from irt_core.workshop.lesson import (
    SEED,
    Check,
    Control,
    Lesson,
    Outcome,
    Prediction,
    Run,
    Settings,
)


def runs(settings: Settings) -> list[Run]:
    return [Run(Simulation(n_items=20, **settings), PRESETS[x]) for x in ("nh2pl1", "oh2pl")]


def outcome(_: Settings, fits: list[Fit]) -> Outcome:
    rows = shrinkage(*fits).query("parameter == 'a'")
    summary = shrinkage_summary(rows).iloc[0]
    before, after = rows["unpooled_error"].mean(), rows["pooled_error"].mean()
    pair = Pair(*looks({fit.model.name: fit for fit in fits}).values())
    return Outcome(
        0 if after > 1.1 * before else 2 if after < 0.9 * before else 1,
        f"The typical error of a discrimination is {before:.2f} without pooling and {after:.2f} "
        f"with it; {summary['closer']:.0f} of {len(rows)} items ended closer to the truth. The "
        f"estimates' spread went from {summary['unpooled_spread']:.2f} to "
        f"{summary['pooled_spread']:.2f}, and the true spread is {rows['truth'].std():.2f}.",
        (
            Chart(
                "Shrinkage",
                shifts_by_item(pair, rows),
                "Each arrow is one item's shrinkage, and each cross its true value. Look at the "
                "two ends: were those items as extreme as they seemed?",
            ),
        ),
    )


LESSON = Lesson(
    "shrinkage",
    "Shrinkage",
    "Explain why pulling estimates together can bring them closer to the truth.",
    "In a small sample, the items that look best and worst were partly lucky and unlucky. Pooling "
    "allows for that, by moving every estimate toward the average of the test.",
    Prediction(
        "Pooling moves estimates away from what each item's own answers say. Over 20 items, what "
        "happens to their distance from the truth?",
        ("It grows", "It stays about the same", "It gets smaller"),
    ),
    (
        Control("n_persons", "People", (30, 60, 120, 250, 500, 1000), 120),
        Control("tau_a", "True spread of discriminations", (0.1, 0.25, 0.5, 1), 0.25),
        SEED,
    ),
    runs,
    outcome,
    "Find two ways to make the shrinkage small: one with the people, and one with the items.",
    Check(
        "Where will shrinkage be strongest?",
        {
            "Few people, and items that are truly alike": "Then most of what sets the estimates "
            "apart is luck, and the model removes it.",
            "Few people, and items that differ a lot": "There is much luck, but the model also "
            "sees large real differences, and leaves more of them standing.",
            "Many people, and items that differ a lot": "That is where it is weakest: each item's "
            "own answers are clear, and the others say little about it.",
        },
        0,
    ),
)
