"""Makes the fits that a story rests on."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from irt_core.analysis.items import median_items
from irt_core.data.responses import Responses
from irt_core.errors import InputError
from irt_core.fitting.engines import program_for
from irt_core.fitting.result import Fit
from irt_core.fitting.settings import STUDY, Sampling
from irt_core.models.editing import suited, twin
from irt_core.models.item_priors import LKJItems
from irt_core.models.model import Model
from irt_core.models.presets import PRESETS
from irt_core.models.priors import InverseGamma
from irt_core.models.response.base import Items
from irt_core.progress import Progress, silent
from irt_core.simulation import Simulation
from irt_core.simulation.design import respond
from irt_core.toolchain.build import executable

SEPARATE, POOLED = "separate", "pooled"
PILOT_SIZES = (50, 100, 200)
MOST_ITEMS, FEWEST_ITEMS = 100, 5
# The slider's stops: SDs of log discrimination, each held fixed in a fit of its own.
TAUS = (0.7, 0.55, 0.45, 0.37, 0.3, 0.24, 0.19, 0.15, 0.11, 0.07, 0.01)
_FIXING_SHAPE = 400  # an inverse-gamma prior this sharp holds τ to within 5%
_MULTIPLES = (0.5, 1, 2, 4, 8, 16)
_MOST_LEFT_OUT = 5_000
_SIMULATED = Simulation(n_items=20, tau_a=0.3)
_UNUSUAL_A = 2.6
# The slider's curve would show the Monte Carlo noise of shorter runs. Rated items cost too much.
_SMOOTH = replace(STUDY, draws=1500)

Fitter = Callable[[Responses, Model, Sampling], Fit]
# One replication: persons in the order in which they join the pilot, and what is true of items.
Source = Callable[[Fitter, np.random.Generator], tuple[Responses, Items]]


@dataclass(frozen=True, eq=False)
class Story:
    # pilot, n_persons, setting (SEPARATE, POOLED, or one of TAUS as text), item, parameter (a, b),
    # estimate (the posterior median), benchmark.
    rows: pd.DataFrame
    n_persons: int  # in a pilot
    shown: int  # the pilot nearest the average in errors and pull; only it has the slider's fits
    left_out: int  # persons behind the benchmark; 0 if that is the truth
    fits: int
    unconverged: int
    models: tuple[str, ...]  # without pooling and with it


def simulated_story(n_pilots: int, progress: Progress = silent) -> Story:
    """A test of ordinary items and one that is far sharper than the rest."""
    items = _SIMULATED.items(np.random.default_rng(_SIMULATED.seed))
    items["a"][np.abs(items["b"]).argmin()] = _UNUSUAL_A
    model, sizes = PRESETS["oh2pl"], [int(PILOT_SIZES[1] * x) for x in _MULTIPLES]

    def source(_: Fitter, rng: np.random.Generator) -> tuple[Responses, Items]:
        scores = respond(model.response, items, rng.standard_normal(sizes[-1]), rng)
        return Responses(scores, _SIMULATED.item_names(), _numbered(sizes[-1])), items

    return _tell(source, model, sizes, n_pilots, 0, None, progress)


def real_story(
    responses: Responses,
    n_persons: int,
    n_pilots: int,
    cores: int | None = None,
    progress: Progress = silent,
) -> Story:
    """Each pilot is a new random split. Those left out are fitted without pooling."""
    sizes, model = sizes_for(responses, n_persons), suited(PRESETS["oh2pl"], responses)
    took_part = np.flatnonzero(responses.answered.any(axis=1))
    left_out = min(len(took_part) - sizes[-1], _MOST_LEFT_OUT)

    def source(fitter: Fitter, rng: np.random.Generator) -> tuple[Responses, Items]:
        inside, outside = np.split(rng.permutation(took_part), [sizes[-1]])
        judges = _persons(responses, outside[:left_out])
        items = median_items(fitter(judges, twin(model), STUDY))
        # Where the answers do not vary, the benchmark would only be the prior.
        judged = {name: np.where(judges.varies, items[name], np.nan) for name in "ab"}
        return _persons(responses, inside), judged

    return _tell(source, model, sizes, n_pilots, left_out, cores, progress)


def sizes_for(responses: Responses, n_persons: int) -> list[int]:
    """Half a pilot, a pilot, and doublings of it, while two thirds of the persons are left out."""
    available = int(responses.answered.any(axis=1).sum())
    if available < 3 * n_persons:
        raise InputError(
            f"A pilot of {n_persons} needs {3 * n_persons} persons with answers, so that most are "
            f"left out to judge it. These data have {available:,}."
        )
    if responses.varies.sum() < FEWEST_ITEMS or responses.n_items > MOST_ITEMS:
        raise InputError(
            f"The story takes up to {MOST_ITEMS} items, at least {FEWEST_ITEMS} of them with "
            f"answers that vary. These data have {responses.n_items:,}, of which "
            f"{responses.varies.sum():,} vary."
        )
    return [int(n_persons * x) for x in _MULTIPLES[:4] if 3 * n_persons * x <= available]


def with_tau(model: Model, tau: float) -> Model:
    """The amount of pooling of discriminations is set by hand; the rest is still estimated."""
    prior = InverseGamma(_FIXING_SHAPE, _FIXING_SHAPE * tau**2)
    return replace(model, item_prior=LKJItems(tau_a=prior))


def _tell(
    source: Source,
    model: Model,
    sizes: list[int],
    n_pilots: int,
    left_out: int,
    cores: int | None,
    progress: Progress,
) -> Story:
    from irt_core.fitting.sampler import fit  # the server itself never needs it

    executable(program_for(model), progress)
    models, converged = {SEPARATE: twin(model), POOLED: model}, list[bool]()
    total = n_pilots * (2 * len(sizes) + bool(left_out)) + len(TAUS)

    def fitter(responses: Responses, model: Model, sampling: Sampling) -> Fit:
        progress(f"Fit {len(converged) + 1} of {total}", len(converged) / total)
        result = fit(responses, model, sampling=sampling, cores=cores)
        converged.append(result.diagnostics.converged)
        return result

    def rows(pilot: int, size: int, setting: str, model: Model) -> pd.DataFrame:
        persons, benchmark = drawn[pilot]
        sampling = _SMOOTH if size == sizes[1] and not persons.rated else STUDY
        items = median_items(fitter(_persons(persons, np.arange(size)), model, sampling))
        labels = {"pilot": pilot, "n_persons": size, "setting": setting, "item": persons.items}
        columns = (
            {"parameter": name, "estimate": items[name], "benchmark": benchmark[name]}
            for name in "ab"
        )
        return pd.concat(pd.DataFrame(labels | x) for x in columns).dropna()

    drawn = [source(fitter, np.random.default_rng([7, pilot])) for pilot in range(n_pilots)]
    table = pd.concat(
        rows(pilot, size, *setting)
        for pilot in range(n_pilots)
        for size in sizes
        for setting in models.items()
    )
    shown = _most_typical(table[table["n_persons"] == sizes[1]])
    slider = [rows(shown, sizes[1], str(tau), with_tau(model, tau)) for tau in TAUS]
    return Story(
        pd.concat([table, *slider], ignore_index=True),
        sizes[1],
        shown,
        left_out,
        len(converged),
        converged.count(False),
        tuple(model.name for model in models.values()),
    )


def mean_errors(rows: pd.DataFrame, by: list[str], parameter: str = "a") -> pd.DataFrame:
    """Mean absolute errors, with a column for each setting."""
    rows = rows[rows["parameter"] == parameter]
    errors = rows.assign(error=(rows["estimate"] - rows["benchmark"]).abs())
    return errors.pivot_table("error", by, "setting")


def pulls(rows: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """For each setting, the share of the separate discriminations' SD that it removes."""
    spreads = rows[rows["parameter"] == "a"].pivot_table("estimate", by, "setting", "std")
    return 1 - spreads.div(spreads[SEPARATE], axis=0)


def _most_typical(rows: pd.DataFrame) -> int:
    features = mean_errors(rows, ["pilot"]).assign(pull=pulls(rows, ["pilot"])[POOLED])
    return int((((features - features.mean()) / features.std()) ** 2).sum(axis=1).idxmin())


def _persons(responses: Responses, rows: np.ndarray) -> Responses:
    scores, names = responses.scores[rows], _numbered(len(rows))
    return Responses(scores, responses.items, names, categories=responses.categories)


def _numbered(size: int) -> tuple[str, ...]:
    return tuple(map(str, range(size)))
