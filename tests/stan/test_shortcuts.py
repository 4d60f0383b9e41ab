"""The headers that stand in for parts of Stan change nothing that it writes."""

import cmdstanpy
import numpy as np
import pytest

from irt_core.engines.engine import program_for
from irt_core.engines.stan.chains import read_draws, to_json
from irt_core.engines.stan.on_grid import GridPosterior
from irt_core.models.layout import Layout
from irt_core.models.model import Model
from irt_core.simulation import simulate
from irt_core.toolchain.build import executable


@pytest.fixture
def sample(tmp_path):
    data = tmp_path / "data.json"
    data.write_text(to_json(GridPosterior.of(Layout.of(simulate(50, 10), Model())).stan_data()))
    program = cmdstanpy.CmdStanModel(exe_file=executable(program_for(Model())))
    fixed = {"chains": 1, "seed": 1, "adapt_engaged": False, "iter_warmup": 0, "iter_sampling": 200}
    quiet = {"show_progress": False, "inits": 0.5, "metric": "unit_e"}
    return lambda **settings: program.sample(data, **fixed, **quiet, **settings)


def test_a_remembered_gradient_is_the_one_that_was_computed(sample):
    """A draw that stays in place is written with the density and gradient that it started from."""
    run = sample(step_size=0.8, sig_figs=18, save_diagnostics=True)
    values = read_draws(run.diagnostic_files)
    z, gradient, density = (values[name][0] for name in ("z", "g_z", "lp__"))
    stayed = np.flatnonzero((z[1:] == z[:-1]).all(axis=1))
    assert 10 < len(stayed) < 190
    np.testing.assert_array_equal(gradient[stayed + 1], gradient[stayed])
    np.testing.assert_array_equal(density[stayed + 1], density[stayed])


def test_six_digits_are_those_of_printf(sample):
    short, exact = (read_draws(sample(step_size=0.4, sig_figs=n).csv_files) for n in (6, 18))
    for name, values in exact.items():
        assert short[name].ravel().tolist() == [float(f"{x:.6g}") for x in values.ravel()], name
