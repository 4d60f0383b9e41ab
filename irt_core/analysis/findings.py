"""What a fit's user must be told, in the same sentences on a page, in a report and in a shell."""

import pandas as pd

from irt_core.analysis.groups import means as groups
from irt_core.analysis.items import review
from irt_core.analysis.items.bank import drift_findings
from irt_core.analysis.items.slopes import signed_slopes
from irt_core.analysis.persons import scales
from irt_core.analysis.persons.shape import shape_findings
from irt_core.data.values import counted, listed
from irt_core.posterior.fit import Fit

_MOST_NAMED = 12


def fit_findings(fit: Fit) -> list[str]:
    """Those of the item review, any dimensions' directions, thin links, drift and a shape."""
    found = review_findings(fit, review.review_items(fit))
    found += scales.directions(fit) if fit.model.latent.multidimensional else []
    return [*found, *thin_links(fit), *drift_findings(fit), *shape_findings(fit)]


def review_findings(fit: Fit, rows: pd.DataFrame) -> list[str]:
    """A headline, and a sentence for each verdict but "keep" that the review gave."""
    found = [_headline(rows)]
    if len(keyed := rows[rows["verdict"] == review.CHECK_KEY]):
        advice = [
            f"{row.item!r} (keyed {row.key!r}, but {row.suggested_key!r} behaves like the answer)"
            if row.suggested_key
            else f"{row.item!r} (nobody chose {row.key!r})"
            for row in keyed.head(_MOST_NAMED).itertuples()
        ]
        if len(keyed) > _MOST_NAMED:
            advice.append(f"and {len(keyed) - _MOST_NAMED:,} more")
        found.append(f"Check the key of {'; '.join(advice)}.")
    in_sets: list[str] = []
    # Dimensions with falling items are scored rightly as they are, and say which way each runs.
    settled = fit.model.latent.multidimensional and signed_slopes(fit).any()
    for sets in [] if settled else review.open_directions(fit, rows):
        in_sets += sets.opposed
        found.append(
            f"Two sets of items run against each other: {listed(sets.opposed, 30)} against "
            f"{listed(sets.others, 30)}. The data cannot say which way is up, so a high score may "
            "mean the opposite of what you intend. Reverse the set that is worded the other way."
        )
    sure = rows["item"].isin(review.surely_reversed(rows))
    for chosen, sentence in (
        (sure, "Reversed, running against the other items: {}."),
        (~sure & (rows["verdict"] == review.REVERSED), "Probably reversed, or else flat: {}."),
        (
            rows["verdict"] == review.OTHER_SCALE,
            "Of another scale, and not to be reversed: {}. Fit a dimension for each scale.",
        ),
        (rows["verdict"] == review.REDUNDANT, "Redundant, as a copy or a sum of others: {}."),
        (rows["verdict"] == review.WEAK, "Probably weak, adding little to the test: {}."),
        (rows["verdict"] == review.TOO_STEEP, "Too steep, as a repeat or a subtotal would be: {}."),
        (rows["verdict"] == review.UNSURE, "Probably sound, but more answers are needed: {}."),
        (rows["verdict"] == review.NOT_JUDGED, "Not judged, for lack of varied answers: {}."),
    ):
        if items := listed(rows["item"][chosen & ~rows["item"].isin(in_sets)], _MOST_NAMED):
            found.append(sentence.format(items))
    if (rows["verdict"] == review.REVERSED).any() and not signed_slopes(fit).any():
        found.append(
            "This model cannot give one item a falling curve, so its estimates and scores are "
            "distorted until such items are reversed or dropped."
        )
    return found


def review_basis(rows: pd.DataFrame) -> str:
    """How to read the review's numbers."""
    correlation = "The item-rest correlation is of an item's score with that on the other items."
    if rows["p_reversed"].isna().all():
        return (
            f"{correlation} The verdicts rest on it, since this model gives no item a flat or "
            "falling curve of its own, and so no chance of one."
        )
    return (
        f"{correlation} The slope is the item's discrimination. The chance that an item is dead or "
        f"reversed is that of a slope under {review.DEAD_SLOPE} on a right/wrong item's scale, "
        "and the chance that it is reversed that of a slope under 0."
    )


def needs_attention(rows: pd.DataFrame) -> pd.Series:
    return ~rows["verdict"].isin([review.KEEP, review.UNSURE, review.NOT_JUDGED])


def thin_links(fit: Fit) -> list[str]:
    """One sentence that names them all, or none."""
    if fit.model.is_plain:
        return []
    links = groups.links(fit)
    thin = [
        f"{row.group!r} with {row.other!r} ({counted(row.common_items, 'common item')})"
        for row in links[links["thin"].astype(bool)].itertuples()
    ]
    if not thin:
        return []
    return [
        f"Thin link{'s' if len(thin) > 1 else ''}: {'; '.join(thin)}. Comparisons across such a "
        "link rest on few items, and a fault in one of them would pass for a difference in ability."
    ]


def doubts_about_reading(fit: Fit) -> list[str]:
    """The notes that a fit from an earlier release gets, if it may have misread a column."""
    return [note for note in fit.responses.notes if note.startswith("This fit took")]


def _headline(rows: pd.DataFrame) -> str:
    total, kept = counted(len(rows), "item"), int((rows["verdict"] == review.KEEP).sum())
    if not kept and (rows["verdict"] == review.WEAK).mean() > 0.5:
        return f"None of the {total} clearly goes with the others, so the scores may mean little."
    if flagged := int(needs_attention(rows).sum()):
        return f"The item review flags {flagged:,} of {total}."
    if kept == len(rows):
        return f"The item review flags none of the {total}: each goes with the others."
    return f"The item review flags no item, but can vouch for only {kept:,} of {total}."
