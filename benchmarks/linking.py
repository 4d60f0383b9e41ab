"""Links between simulated pilots: bias, coverage, and how often drift is found."""

import zlib
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from benchmarks.records import FOLDER
from irt_core.data.responses import Responses
from irt_core.engines.fitting import fit
from irt_core.models.priors import Vector
from irt_core.posterior.fit import Fit
from irt_core.posterior.sampling import STUDY
from irt_core.store import record

TESTS = 40
# What happens to the first two anchors: a factor for each slope, and a shift for each difficulty.
DRIFTS = {
    "none": ((1, 1), (0, 0)),
    "both harder by 1": ((1, 1), (1, 1)),
    "one harder, one easier": ((1, 1), (1, -1)),
    "slopes halved": ((0.5, 0.5), (0, 0)),
}


@dataclass(frozen=True)
class Form:
    """Its items, anchors first, and its takers, all on the second form's scale."""

    items: tuple[str, ...]
    a: Vector
    b: Vector
    mean: float
    sd: float

    def answered(self, n_persons: int, rng: np.random.Generator) -> Responses:
        chances = expit(self.a * (rng.normal(self.mean, self.sd, (n_persons, 1)) - self.b))
        scores = (rng.random(chances.shape) < chances).astype(np.int8)
        return Responses(scores, self.items, tuple(map(str, range(n_persons))))

    def drifted(self, drift: str) -> "Form":
        a, b = self.a.copy(), self.b.copy()
        a[:2] *= DRIFTS[drift][0]
        b[:2] += DRIFTS[drift][1]
        return replace(self, a=a, b=b)


def forms(design: str, test: int) -> tuple[Form, Form]:
    """Of 30 items. Unlike forms have anchors that are typical of neither."""
    rng = np.random.default_rng(_seed(design, test))

    def items(size: int, log_a: float, b: float, spread: float) -> Vector:
        return np.array([rng.lognormal(log_a, 0.3, size), rng.normal(b, spread, size)])

    if design == "like":
        common, first, second = (items(size, 0.1, 0, 1) for size in (20, 10, 10))
    else:
        common, first, second = items(10, 0.3, 0.5, 0.6), items(20, -0.2, 2, 0.8), items(20, 0.3, -1, 0.8)
    names = [f"anchor{k}" for k in range(common.shape[1])]

    def form(own: Vector, name: str, mean: float, sd: float) -> Form:
        a, b = np.hstack([common, own])
        return Form((*names, *(f"{name}{k}" for k in range(own.shape[1]))), a, b, mean, sd)

    return form(first, "x", 0.5 if design == "like" else 1, 1.2), form(second, "y", 0, 1)


def pilot(design: str, test: int, side: int, n_persons: int, repeat: int, drift: str = "none") -> Fit:
    """The default model's fit to one sample. It is kept, since it serves in several links."""
    key = design, test, side, n_persons, repeat, drift
    path = FOLDER / "linking-pilots" / f"{'-'.join(map(str, key))}.zip"
    if not path.exists():
        form, rng = forms(design, test)[side].drifted(drift), np.random.default_rng(_seed(*key))
        record.write(path, fit(form.answered(n_persons, rng), sampling=STUDY, cores=1))
    return record.read(path, Fit)


def _seed(*key: object) -> int:
    return zlib.crc32(repr(key).encode())
