"""A zip file from which a fit can be made again: script, data, model and Stan program."""

import io
import zipfile
from dataclasses import asdict, replace

from irt_core.engines.engine import program_for
from irt_core.exports import csv_bytes
from irt_core.models.model_file import model_to_json
from irt_core.models.structure import covariates_used
from irt_core.posterior.fit import Fit
from irt_core.posterior.sampling import usual
from irt_core.report.page import TEMPLATES
from irt_core.store.record import json_bytes
from irt_core.toolchain.sources import read_sources


def reproduction_zip(fit: Fit) -> bytes:
    """Users' text stays in the data files, so the script holds only names and numbers of ours."""
    responses, program = fit.responses, program_for(fit.model) if fit.engine == "stan" else None
    covariates = covariates_used(fit.model, responses)
    data = {
        "name": responses.name,
        "items": responses.items,
        "persons": responses.persons,
        "categories": responses.categories,
        "coding": {item: asdict(coding) for item, coding in responses.coding.items()},
        "covariates": covariates.astype(object).where(covariates.notna(), None).to_dict("list"),
        "as_written": responses.as_written,
        "weights": None if responses.weights is None else responses.weights.tolist(),
        "scores": responses.scores.tolist(),
    }
    first_release = fit.versions.get("irt-workbench") == "0.1.0"
    sampling = fit.sampling or usual(bool(fit.model.dimensions), fixed_length=first_release)
    script = TEMPLATES.get_template("reproduce.py.txt").render(
        seed=int(fit.seed),
        sampling=repr(sampling) if program or fit.sampling else None,
        program=program and program.name,
        engine=fit.engine,
        has_chains=fit.diagnostics.has_chains,
    )
    model = fit.model
    if model.bank and fit.anchors is None:  # it held every anchor, unchecked
        model = replace(model, bank=replace(model.bank, keep_drifted=True))
    files = {
        "reproduce.py": script.encode(),
        "responses.json": json_bytes(data, indent=None),
        "model.json": model_to_json(model).encode(),
        "original/items.csv": csv_bytes(fit.items),
        "original/versions.json": json_bytes(fit.versions),
    }
    if program:
        files |= {f"stan/{name}": code for name, code in read_sources(program).contents.items()}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()
