"""Draws as NetCDF in ArviZ's InferenceData layout."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from irt_core.data.responses import MISSING
from irt_core.fitting.result import Fit
from irt_core.models.model_file import model_to_json
from irt_core.store.atomic import write_files


def save_draws(fit: Fit, path: str | Path) -> None:
    """Write the file that `arviz.from_netcdf` opens."""
    path = Path(path)
    write_files(path.parent, {path.name: netcdf_bytes(fit)})


def netcdf_bytes(fit: Fit) -> bytes:
    """The groups posterior, sample_stats and observed_data."""
    import h5netcdf

    responses = fit.responses
    chains, draws = next(iter(fit.draws.values())).shape[:2]
    sampled = {"chain": range(chains), "draw": range(draws)}
    items = {"item": responses.items}
    buffer = io.BytesIO()
    with h5netcdf.File(buffer, "w") as file:
        posterior = file.create_group("posterior")
        posterior.attrs.update(fit.versions, model=model_to_json(fit.model), seed=str(fit.seed))
        posterior.attrs["formula"] = fit.model.response.formula
        _fill(posterior, fit.draws, sampled | items)
        _fill(file.create_group("sample_stats"), fit.sample_stats, sampled)
        observed = file.create_group("observed_data")
        _fill(observed, {"score": responses.scores}, {"person": responses.persons} | items, MISSING)
    return buffer.getvalue()


def _fill(
    group: Any,
    arrays: Mapping[str, np.ndarray],
    coordinates: Mapping[str, Sequence[Any]],
    missing: int | None = None,
) -> None:
    """An axis takes the coordinate in its position if the lengths agree, else a name of its own."""
    import h5py

    for name, labels in coordinates.items():
        group.dimensions[name] = len(labels)
        dtype = h5py.string_dtype() if isinstance(labels[0], str) else np.int64
        group.create_variable(name, (name,), dtype, data=np.array(labels, dtype))
    known = [(name, len(labels)) for name, labels in coordinates.items()]
    for name, values in arrays.items():
        axes = []
        for position, size in enumerate(values.shape):
            if position < len(known) and known[position][1] == size:
                axes.append(known[position][0])
            else:
                axes.append(f"{name}_dim_{position - 2}")
                group.dimensions[axes[-1]] = size
        # NetCDF has no Boolean type; this is how xarray writes one.
        boolean = values.dtype == bool
        data = values.astype(np.int8) if boolean else values
        variable = group.create_variable(name, axes, data=data, fillvalue=missing)
        if boolean:
            variable.attrs["dtype"] = "bool"
