import os
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
# The quick tier, less its tests that turn out to need Stan.
QUICK = (
    *("access", "analysis", "charts", "data", "models", "scoring", "store", "views", "workshop"),
    "decisions",
    *("engines/test_mml.py", "story/test_headlines.py", "test_exports.py", "test_notebook.py"),
    *("cli/test_fit_and_simulate.py", "cli/test_structures.py", "toolchain/test_sources.py"),
    *(f"study/test_{name}.py" for name in ("criteria", "parts", "plan")),
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    places = [Path(__file__).parent / name for name in QUICK]
    for item in items:
        uses_stan = {"fitted", "structured"} & set(item.fixturenames)
        if any(map(item.path.is_relative_to, places)) and not uses_stan:
            item.add_marker("quick")


@pytest.fixture(scope="session", autouse=True)
def no_compiler_if_quick(pytestconfig):
    with pytest.MonkeyPatch.context() as patch:
        if pytestconfig.option.markexpr in ("quick", "wine"):
            patch.setattr("irt_core.toolchain.build.compiled", lambda _: pytest.skip("needs Stan"))
        yield


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test sees the user's saved work. Compiled programs stay in the user's cache."""
    monkeypatch.setenv("IRT_WORKBENCH_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        missing = pytest.fail if os.environ.get("IRT_REQUIRE_ALL_TESTS") else pytest.skip
        missing("the real data and reference fits (../shared/data) are not here")
    return SHARED_DATA


@pytest.fixture(scope="session")
def fitted():
    """fitted("oh2pl") is a real Stan fit of one simulated data set, made once per test run."""
    from irt_core.engines.fitting import fit
    from irt_core.simulation import simulate

    responses = simulate(120, 12, missing=0.05, seed=3)
    return cache(lambda preset: fit(responses, preset))


@pytest.fixture(scope="session")
def structured():
    """structured("waves") is a short Stan fit of that structure, made once per test run."""
    from tests.structured_fits import structured_fit

    return cache(structured_fit)
