"""Links between simulated pilots: bias, coverage, and how often drift is found."""

import itertools
import zlib
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.records import FOLDER, recorded, timed
from irt_core.analysis.linking.anchors import CommonItems
from irt_core.analysis.linking.link import ScaleLink, through
from irt_core.analysis.linking.unshrunk import item_curves
from irt_core.data.responses import Responses
from irt_core.engines.bank_drift import screened
from irt_core.engines.fitting import fit
from irt_core.errors import InputError
from irt_core.models.bank import Bank, Known
from irt_core.models.bank_file import bank_from_bytes
from irt_core.models.layout import Layout
from irt_core.models.model import Model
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

    def total(self, abilities: Vector) -> Vector:
        return expit(self.a * (abilities[:, None] - self.b)).sum(axis=1)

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
        common, first, second = (
            items(10, 0.3, 0.5, 0.6),
            items(20, -0.2, 2, 0.8),
            items(20, 0.3, -1, 0.8),
        )
    names = [f"anchor{k}" for k in range(common.shape[1])]

    def form(own: Vector, name: str, mean: float, sd: float) -> Form:
        a, b = np.hstack([common, own])
        return Form((*names, *(f"{name}{k}" for k in range(own.shape[1]))), a, b, mean, sd)

    return form(first, "x", 0.5 if design == "like" else 1, 1.2), form(second, "y", 0, 1)


def pilot(
    design: str, test: int, side: int, n_persons: int, repeat: int, drift: str = "none"
) -> Fit:
    """The default model's fit to one sample. It is kept, since it serves in several links."""
    key = design, test, side, n_persons, repeat, drift
    path = FOLDER / "linking-pilots" / f"{'-'.join(map(str, key))}.zip"
    if not path.exists():
        form, rng = forms(design, test)[side].drifted(drift), np.random.default_rng(_seed(*key))
        record.write(path, fit(form.answered(n_persons, rng), sampling=STUDY, cores=1))
    return record.read(path, Fit)


def linked(design: str, test: int, n_persons: int, drift: str, unshrunk: bool) -> list[dict]:
    """Each pilot of the first form, linked to each of the second."""
    repeats = (0, 1) if drift == "none" else (0,)
    firsts = [pilot(design, test, 0, n_persons, repeat, drift) for repeat in repeats]
    seconds = [pilot(design, test, 1, n_persons, repeat) for repeat in (0, 1)]
    first, second = forms(design, test)
    curves = {id(x): item_curves(x, STUDY.chains * STUDY.draws, unshrunk) for x in firsts + seconds}
    rows = []
    for own, other in itertools.product(firsts, seconds):
        try:
            found = through(
                own, other, CommonItems.of(own, other), curves[id(own)], curves[id(other)]
            )
        except InputError:
            rows.append({"refused": 1})
        else:
            rows.append({"refused": 0} | _judged(found, first.drifted(drift), second, drift))
    return rows


def _judged(found: ScaleLink, first: Form, second: Form, drift: str) -> dict[str, float]:
    row, constants = {}, found.constants().set_index("quantity")
    for name, truth in {"slope": first.sd, "intercept": first.mean}.items():
        own = constants.loc[name]
        row[f"{name} bias"] = own["estimate"] - truth
        row[f"{name} covered"] = own["hdi_low"] <= truth <= own["hdi_high"]
    table, abilities = found.raw_scores()[1:-1], np.linspace(-30, 30, 2001)
    truth = np.interp(table["raw_score"], first.total(abilities), second.total(abilities))
    row["table covered"] = ((table["hdi_low"] <= truth) & (truth <= table["hdi_high"])).mean()
    return {name: float(value) for name, value in row.items()} | _flags(found.anchors, drift)


def _flags(anchors: pd.DataFrame, drift: str) -> dict[str, float]:
    flagged = (anchors["status"] == "drifted").to_numpy()
    n_drifted = 0 if drift == "none" else 2
    row = {
        "stable flagged": flagged[n_drifted:].mean(),
        "any stable flagged": flagged[n_drifted:].any(),
    }
    if n_drifted:
        row |= {"found": flagged[:2].mean(), "both found": flagged[:2].all()}
    return {name: float(value) for name, value in row.items()}


def _table(conditions: list[tuple[str, int, str, bool]]) -> pd.DataFrame:
    """Errors are over the tests, since links of one test share their pilots."""
    rows = []
    for design, n_persons, drift, unshrunk in conditions:
        runs = pd.concat(
            pd.DataFrame(
                recorded(linked, design, test, n_persons, drift, unshrunk),
                [test] * (4 if drift == "none" else 2),
            )
            for test in range(TESTS)
        )
        by_test = runs.groupby(level=0).mean()
        row = {"forms": design, "N": n_persons, "drift": drift, "unshrunk": unshrunk}
        row |= {name: f"{x.mean():.3f} ± {x.sem():.3f}" for name, x in by_test.items()}
        rows.append(
            row
            | {f"{x} RMSE": (runs[f"{x} bias"] ** 2).mean() ** 0.5 for x in ("slope", "intercept")}
        )
    return pd.DataFrame(rows)


def coverage() -> pd.DataFrame:
    every = itertools.product(("like", "unlike"), (100, 500), ["none"], [True])
    return _table([*every, ("unlike", 100, "none", False), ("unlike", 500, "none", False)])


def drift() -> pd.DataFrame:
    return _table([("like", 500, drift, True) for drift in DRIFTS])


def checked_against_bank(test: int, drift: str) -> list[dict[str, float]]:
    """The bank is the items of another pilot's fit, with their posterior SDs."""
    answers, rows = pilot("like", test, 0, 500, 0, drift).responses, []
    for repeat in (0, 1):
        items = pilot("like", test, 1, 500, repeat).items.to_csv(index=False)
        layout = Layout.of(answers, Model(bank=bank_from_bytes(items.encode(), "items.csv")))
        (_, anchors), seconds = timed(partial(screened, layout))
        assert anchors is not None
        rows.append(_flags(anchors, drift) | {"CPU-seconds": seconds})
    return rows


def banks() -> pd.DataFrame:
    found = {
        drift: pd.DataFrame(
            row for test in range(TESTS) for row in recorded(checked_against_bank, test, drift)
        ).mean()
        for drift in DRIFTS
    }
    return pd.DataFrame(found).T.rename_axis("drift").reset_index()


def mean_by_bank(shift: float, seed: int) -> dict[str, float]:
    """500 persons of mean 0.75 take 20 items. Three of the bank's ten have become easier."""
    rng, names = np.random.default_rng(seed), tuple(f"q{k}" for k in range(20))
    a, b = rng.lognormal(0.1, 0.3, 20), rng.normal(0.75, 1, 20)
    known = tuple(Known(names[k], x, y[k]) for k in range(10) for x, y in (("a", a), ("b", b)))
    answers, found = Form(names, a, b - shift * (np.arange(20) < 3), 0.75, 1).answered(500, rng), {}
    for name, keep in {"default": False, "all held": True}.items():
        result = fit(answers, Model(bank=Bank(known, keep_drifted=keep)), sampling=STUDY, cores=1)
        mean = result.population.set_index("parameter").loc["mean[all]"]
        found[f"{name}: mean"] = mean["median"]
        found[f"{name}: covered"] = float(mean["hdi_low"] < 0.75 < mean["hdi_high"])
    return found


def bank_means() -> pd.DataFrame:
    found = {
        shift: pd.DataFrame(recorded(mean_by_bank, shift, seed) for seed in range(20)).mean()
        for shift in (0, 1, 3)
    }
    return pd.DataFrame(found).T.rename_axis("easier by").reset_index()


def _seed(*key: object) -> int:
    return zlib.crc32(repr(key).encode())
