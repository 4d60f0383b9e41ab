"""How survey weights change the uncertainty of estimates. docs/weights.md has the derivation."""

import numpy as np

from irt_core.models.priors import Vector


def widening(information: Vector, variance: Vector) -> Vector:
    """The symmetric matrix that takes a pseudo-posterior's deviations to the sandwich's.

    Both arguments are in coordinates in which the pseudo-posterior has unit covariance. With a
    person's score s and weight w, they are the sums of w·s·s' and of w²·s·s'. What the priors
    add to the precision is the identity less the first, and that part is left as it is.
    """
    values, vectors = np.linalg.eigh(np.eye(len(variance)) - information + variance)
    # Noise can make the persons seem to give more than all of the precision. Where their weights
    # are small, the difference above would then come out too small, or negative.
    given, spread = (np.sum(vectors * (x @ vectors), axis=0) for x in (information, variance))
    least = np.minimum(spread / np.maximum(given, 1e-12), 1)
    return vectors * np.sqrt(np.maximum(values, least)) @ vectors.T
