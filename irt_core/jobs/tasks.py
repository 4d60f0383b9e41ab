"""The product's jobs: how each is described to the queue, and what a worker then does."""

from pathlib import Path

from irt_core.errors import InputError
from irt_core.fitting.engines import fit_title
from irt_core.fitting.settings import DEFAULT
from irt_core.jobs.queue import Job
from irt_core.models.model import Model
from irt_core.models.model_file import model_from_json, model_to_json
from irt_core.progress import Progress
from irt_core.store.entries import SavedData
from irt_core.store.store import Store
from irt_core.toolchain import build

PRELOAD = (__name__, "irt_core.fitting.sampler", "pyarrow.dataset", "pyarrow.parquet")


def fit_job(store: Store, data: SavedData, model: Model, seed: int, engine: str = "stan") -> Job:
    """Its result is the id of the saved fit."""
    folder = str(store.folder)
    arguments = {"folder": folder, "data_id": data.id, "model": model_to_json(model), "seed": seed}
    arguments["engine"], title = engine, fit_title(model, engine)
    return Job(title, f"{__name__}:run_fit", arguments, folder, most_cores=DEFAULT.chains)


def compile_jobs() -> list[Job]:
    """One for each of the product's programs that is not built yet."""
    return [
        Job(source.stem, f"{__name__}:run_compile", {"source": str(source)}, background=True)
        for source in build.programs()
        if not build.compiled(source)
    ]


def run_fit(
    folder: str, data_id: str, model: str, seed: int, engine: str, cores: int, progress: Progress
) -> str:
    from irt_core.fitting.sampler import fit  # the server itself never needs it

    store = Store(Path(folder))
    if not (data := store.data(data_id)):
        raise InputError("Its data set has been deleted.")
    result = fit(
        data.responses,
        model_from_json(model),
        seed=seed,
        engine=engine,
        cores=cores,
        progress=progress,
    )
    progress("Saving", None)
    return store.save_fit(result).id


def run_compile(source: str, cores: int, progress: Progress) -> None:
    build.executable(Path(source), progress)
