"""Each scene's numbers, and what they say in words that need no statistics."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from irt_core.analysis.sample_size import Needed, persons_needed, resampled_means
from irt_core.data.examples import EXAMPLES
from irt_core.story.pilots import POOLED, SEPARATE, TAUS, Story, mean_errors, pulls

_REPEATS_SHOWN = 6


@dataclass(frozen=True, eq=False)
class Scene:
    headline: str
    text: str  # plain, with users' names in it
    # step, item, benchmark, estimate, and `before` where an estimate has moved. Each step has the
    # items in one order.
    items: pd.DataFrame
    steps: pd.DataFrame  # by step: what the scene's other panel or its labels need


def benchmark_name(story: Story) -> str:
    return "Those left out" if story.left_out else "The truth"


def noisy(story: Story) -> Scene:
    """steps: error."""
    rows = _sharpness(story, setting=SEPARATE, n_persons=story.n_persons)
    others = [pilot for pilot in rows["pilot"].unique() if pilot != story.shown]
    pilots = [story.shown, *others][:_REPEATS_SHOWN]
    items = _in_steps(story, rows, "pilot", pilots)
    errors = mean_errors(rows, ["pilot"])[SEPARATE]
    first = items[items["step"] == 0]
    known = (
        f"The grey marks come from {story.left_out:,} other people who took the same test."
        if story.left_out
        else "This test is simulated, so the grey marks show the truth."
    )
    return Scene(
        "A small pilot gives noisy estimates",
        f"We try {len(first)} questions on {story.n_persons} people, and estimate how sharply each "
        f"one tells stronger people from weaker ones. {known} The typical estimate is off by "
        f"{errors[story.shown]:.2f}, on values around {first['benchmark'].median():.1f}. "
        "Drag the slider: each new pilot is wrong in its own way.",
        items,
        pd.DataFrame({"error": errors[pilots].to_numpy()}),
    )


def slider(story: Story) -> Scene:
    """steps: pull, error."""
    rows = _sharpness(story, pilot=story.shown, n_persons=story.n_persons)
    pull, error = pulls(rows, ["pilot"]).iloc[0], mean_errors(rows, ["pilot"]).iloc[0]
    # A wide prior around an estimated mean can spread the items more than the fixed prior does.
    settings = [SEPARATE, *(str(tau) for tau in TAUS if pull[str(tau)] > 0)]
    steps = pd.DataFrame({"pull": pull[settings], "error": error[settings]}).reset_index(drop=True)
    best = int(steps["error"].argmin())
    lesson = "The error first falls, as luck is removed, then rises, as real differences are lost."
    if best == 0:
        lesson = "Here any pull adds to the error: these questions really are far apart."
    elif best == len(steps) - 1:
        lesson = "Here the error falls all the way: luck is most of what sets the questions apart."
    return Scene(
        "Pooling pulls the estimates together",
        "Questions of one test tend to be alike, so an extreme estimate is partly luck. Drag the "
        f"slider from judging each question alone to treating them all as the same. {lesson}",
        _in_steps(story, rows, "setting", settings),
        steps,
    )


def chosen(story: Story) -> Scene:
    """steps: pull, error."""
    rows = _sharpness(story, n_persons=story.n_persons)
    pull, errors = pulls(rows, ["pilot"])[POOLED][story.shown], mean_errors(rows, ["pilot"])
    own, helped = errors.loc[story.shown], int((errors[POOLED] < errors[SEPARATE]).sum())
    return Scene(
        "The data choose the amount",
        "In real life nobody can see that curve, and nobody sets the slider. The model weighs how "
        "much the questions differ against how much luck to expect. Here it chose a pull of "
        f"{pull:.0%}, and the typical error went from {own[SEPARATE]:.2f} to {own[POOLED]:.2f}. "
        f"Pooling came out ahead in {helped} of {len(errors)} pilots.",
        _moved(story, rows[rows["pilot"] == story.shown], [story.n_persons]),
        pd.DataFrame({"pull": [pull], "error": [own[POOLED]]}),
    )


def more_people(story: Story) -> Scene:
    """steps: n_persons, pull (the mean over the pilots)."""
    rows = _sharpness(story)
    pull = pulls(rows, ["n_persons", "pilot"])[POOLED].groupby("n_persons").mean()
    return Scene(
        "More people, less pull",
        "The more people answer a question, the more it speaks for itself. Averaged over the "
        f"pilots, the pull is {pull.iloc[0]:.0%} with {pull.index[0]:,} people and "
        f"{pull.iloc[-1]:.0%} with {pull.index[-1]:,}. Drag the slider to add people.",
        _moved(story, rows[rows["pilot"] == story.shown], list(pull.index)),
        pull.rename("pull").reset_index(),
    )


def price(story: Story) -> Scene:
    """items has the means over all pilots, and `unusual`. steps: who, and each fit's error."""
    rows = _sharpness(story, n_persons=story.n_persons)
    means = rows.groupby(["n_persons", "setting", "item"], as_index=False).mean(numeric_only=True)
    items = _moved(story, means, [story.n_persons])
    odd = items.loc[(items["benchmark"] - items["benchmark"].median()).abs().idxmax()]
    errors = mean_errors(rows, ["item"])[[SEPARATE, POOLED]]
    own, rest = errors.loc[odd["item"]], errors.drop(odd["item"]).mean()
    name = repr(odd["item"]) if story.left_out else "One question"
    source = "those left out put it at" if story.left_out else "it truly is"
    verdict = (
        "For that question pooling does harm"
        if own[POOLED] > own[SEPARATE]
        else "Even so, luck did more harm than the pull"
    )
    return Scene(
        "The price: an unusual question is pulled too far",
        f"{name} stands out: {source} {odd['benchmark']:.1f}, and over all the pilots pooling puts "
        f"it at {odd['estimate']:.1f}. {verdict}: its error goes from {own[SEPARATE]:.2f} to "
        f"{own[POOLED]:.2f}, and that of the others from {rest[SEPARATE]:.2f} to "
        f"{rest[POOLED]:.2f}. If one particular question matters, try it on more people.",
        items.assign(unusual=items["item"] == odd["item"]),
        pd.DataFrame([own, rest], ["Unusual question", "The others"]).reset_index(names="who"),
    )


def sizes(story: Story) -> list[int]:
    return sorted(map(int, story.rows["n_persons"].unique()))


def usual_plan(story: Story) -> int:
    """The smallest whose equivalent with pooling lies among the sizes that were tried."""
    plans = sizes(story)[1:]
    return next((n for n in plans if _equivalent(story, n, "a")[1].in_range), plans[0])


def decision(story: Story, planned: int) -> Scene:
    """steps: n_persons, separate, pooled. items: the one row planned, needed and error."""
    curves, needed = _equivalent(story, planned, "a")
    other, persons = _equivalent(story, planned, "b")[1], needed.persons or needed.smallest
    text = (
        f"With pooling, {needed} people measure the questions' sharpness as well as {planned:,} do "
        f"without it (95% range: {needed.interval}). To measure as well how hard the questions "
        f"are takes {other} ({other.interval})."
    )
    if not curves[SEPARATE].loc[:planned].is_monotonic_decreasing:
        headline, persons = "The decision: these data are too few to say", 0
        text = (
            "The error should fall as people are added, and here it does not: the pilots and those "
            "who judge them are too noisy. The Planning page answers from a large study."
        )
    elif needed.high < planned:
        saving = f"{'at least ' * (not needed.persons)}{1 - persons / planned:.0%} fewer"
        headline = f"The decision: {saving} test takers for the same accuracy"
    else:
        headline = "The decision: here pooling brings no clear saving"
    return Scene(
        headline,
        text,
        pd.DataFrame(
            {
                "planned": [planned],
                "needed": persons and needed.persons,
                "error": curves[SEPARATE][planned],
            }
        ),
        curves.reset_index(),
    )


def basis(story: Story) -> str:
    pilots = story.rows["pilot"].nunique()
    judge = (
        " Those left out were fitted without pooling, and their own noise adds to every error."
        * bool(story.left_out)
    )
    failed = f" {story.unconverged} did not converge, and are included." * bool(story.unconverged)
    return (
        f"Every dot is a Stan fit: {story.fits:,} in all, of {pilots} pilots, by "
        f"{' and '.join(story.models)}. The pilot on show is the most typical one.{judge}{failed} "
        "Sharpness is an item's discrimination, and error the mean distance from the grey marks."
    )


def credit(name: str | None) -> str:
    """For a story that was told on a bundled example."""
    example = EXAMPLES.get(name or "")
    return f" Data: {example.credit}. Licence: {example.licence}." if example else ""


def _equivalent(story: Story, planned: int, parameter: str) -> tuple[pd.DataFrame, Needed]:
    errors = mean_errors(story.rows, ["pilot", "n_persons"], parameter)[[SEPARATE, POOLED]]
    tried = sizes(story)
    means = resampled_means(errors.to_numpy().reshape(-1, len(tried), 2), np.random.default_rng(0))
    needed = persons_needed(tried, means[..., 1], means[:, tried.index(planned), 0])
    return errors.groupby("n_persons").mean(), Needed.of(tried, needed)


def _sharpness(story: Story, **levels: object) -> pd.DataFrame:
    rows = story.rows[story.rows["parameter"] == "a"]
    return rows[(rows[list(levels)] == pd.Series(levels, dtype=object)).all(axis=1)]


def _in_steps(story: Story, rows: pd.DataFrame, column: str, levels: list) -> pd.DataFrame:
    shown = _sharpness(story, pilot=story.shown, n_persons=story.n_persons, setting=SEPARATE)
    order = shown.sort_values("benchmark")["item"]
    parts = (rows[rows[column] == level].set_index("item").reindex(order) for level in levels)
    steps = pd.concat(dict(enumerate(parts)), names=["step"]).reset_index()
    return steps[["step", "item", "benchmark", "estimate"]]


def _moved(story: Story, rows: pd.DataFrame, tried: list[int]) -> pd.DataFrame:
    before, after = (
        _in_steps(story, rows[rows["setting"] == setting], "n_persons", tried)
        for setting in (SEPARATE, POOLED)
    )
    return after.assign(before=before["estimate"])
