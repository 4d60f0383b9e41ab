"""Survey weights in a model's likelihood. docs/weights.md has the method."""

import numpy as np

from irt_core.data.questions import OpenQuestion, Question
from irt_core.data.reading.weights import NO_WEIGHTS
from irt_core.data.responses import Responses
from irt_core.data.values import listed
from irt_core.errors import InputError
from irt_core.models.dif import DIFDesign
from irt_core.models.latent.design import Design
from irt_core.models.patterns import Indices
from irt_core.models.priors import Vector

WITHOUT_WEIGHTS = (
    "To describe the sample instead of the population, turn the weights off: on the Data page, "
    "with --no-weights, or with weights=False."
)


def likelihood_weights(responses: Responses, groups: Indices) -> Vector | None:
    """Each group's weights sum to its effective size, so priors count as much as they should.

    The model is conditional on the group, so this changes nothing that it estimates. Without it,
    a small country that was sampled as heavily as a large one would be left to its prior.
    """
    if responses.weights is None:
        return None
    weights = responses.weights * responses.answered.any(axis=1)
    total, squares = (np.bincount(groups, weights**power) for power in (1, 2))
    scale = np.divide(total, squares, out=np.zeros_like(total), where=squares > 0)
    return (weights * scale[groups]).astype(np.float32).astype(float)


def weights_text(design: Design) -> str:
    """For a methods section."""
    within = " within each group" if len(design.groups.levels) > 1 else ""
    return (
        "Each person's log likelihood was multiplied by their survey weight, scaled to sum to "
        f"Kish's effective sample size{within}. The estimates' covariance was then adjusted to the "
        "sandwich estimate, which allows for unequal weights but not for strata or sampled "
        "clusters. Figures that describe the population are weighted."
    )


def check_weights(responses: Responses, design: Design, dif: DIFDesign | None) -> None:
    """Refuses what one weight for each row cannot describe."""
    if responses.weights is None:
        return
    named = f" in {responses.weight_column!r}" if responses.weight_column else ""
    if design.terms or design.persons:
        why = (
            "with clusters, which would need a weight for each level. Leave the clusters out"
            if design.terms
            else "that follows persons over waves. Take the waves as groups"
        )
        text = (
            f"The survey weights{named} cannot be applied to a model {why}, or describe the sample "
            "instead of the population."
        )
        raise OpenQuestion(Question(text, (NO_WEIGHTS,)))
    counts = (responses.weights > 0) & responses.answered.any(axis=1)
    if counts.sum() < 2:
        raise InputError("A fit needs at least two persons with answers and a weight above 0.")
    for groups in (design.groups, *([dif.groups] if dif else [])):
        sizes = np.bincount(groups.index, counts, len(groups.levels))
        if empty := [name for name, size in zip(groups.levels, sizes, strict=True) if not size]:
            raise InputError(
                f"Nobody in {listed(empty)} of {groups.name!r} has answers and a weight above 0."
            )
