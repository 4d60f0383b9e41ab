import itertools

import pandas as pd
import pyarrow as pa
import pytest

from benchmarks.study_rows import write_synthetic
from irt_core.models.presets import PRESETS
from irt_core.study.plan import Plan
from irt_core.study.results import Study


@pytest.fixture
def invent(tmp_path):
    """A study of synthetic rows, for the statistics that are computed from stored rows.

    Returns it with the same rows as one plain frame, from which a test works out its own answer.
    `change(fits, items)` may edit the two frames first.
    """
    names = itertools.count()

    def invent_(models=("oh2pl", "nh2pl1"), replications=3, seed=1, change=None, **factors):
        factors = {"n_persons": (50, 200), "n_items": (5, 8), "tau_a": (0.1, 0.6)} | factors
        plan = Plan(factors, tuple(PRESETS[name] for name in models), replications, seed)
        folder = tmp_path / f"study [{next(names)}] n=1 it's"

        def changed(*tables):
            frames = [table.to_pandas() for table in tables]
            if change:
                change(*frames)
            pairs = zip(frames, tables, strict=True)
            return [pa.Table.from_pandas(frame, table.schema, False) for frame, table in pairs]

        write_synthetic(plan, folder, [range(plan.n_fits // len(models))], changed)
        fits, items = (
            pd.read_parquet(next((folder / name).iterdir())) for name in ("fits", "items")
        )
        rows = items.merge(fits, on="fit")
        rows["error"] = rows["median"].astype(float) - rows["truth"]
        rows["relative"] = rows["error"] / (1 + rows["truth"].abs())
        return Study(folder), rows

    return invent_
