"""What a newcomer waits for, and what the quicker compile costs in sampling."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import Any
from unittest import mock

import pandas as pd
import psutil

from benchmarks.records import recorded, timed
from irt_core import paths
from irt_core.engines.fitting import fit
from irt_core.engines.stan import engine
from irt_core.progress import silent
from irt_core.simulation import simulate
from irt_core.simulation.populations import SchoolSimulation
from irt_core.toolchain import build
from irt_core.toolchain.cmdstan import EXE, working
from irt_core.toolchain.sources import read_sources

RELEASE = "d715495"
_SEEDS = 5


def first_fit() -> pd.DataFrame:
    """`python run.py fit` in a bare clone, for the release and then for the last commit."""
    table = pd.DataFrame(recorded(both_commits))
    return table.assign(ratio=table["seconds"] / table["seconds"][0])


def both_commits() -> list[dict[str, Any]]:
    return [_as_a_newcomer(commit) for commit in (RELEASE, "HEAD")]


def _as_a_newcomer(commit: str) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        git = ["git", "-c", "advice.detachedHead=false"]
        subprocess.run([*git, "clone", "-q", paths.ROOT, home / "clone"], check=True)
        subprocess.run([*git, "-C", home / "clone", "checkout", "-q", commit], check=True)
        pd.DataFrame(simulate(200, 30, seed=1).scores).add_prefix("item").to_csv(
            home / "test.csv", index=False
        )
        # No caches, no CmdStan and no uv.
        known = ("IRT_", "CMDSTAN", "XDG_CACHE", "XDG_DATA", "UV_", "PIP_CACHE", "PYTHON")
        variables = {key: x for key, x in os.environ.items() if not key.startswith(known)}
        path = [folder for folder in os.get_exec_path() if not shutil.which("uv", path=folder)]
        variables |= {"HOME": name, "PATH": os.pathsep.join(path)}
        python = Path(sys.executable).resolve()
        command = [python, "clone/run.py", "fit", "test.csv", "--out", "fit"]
        measured = _watch(
            lambda: subprocess.run(command, cwd=home, env=variables, check=True, stdout=sys.stderr)
        )
        # By inode, since uv links its cache's files.
        files = {status.st_ino: status.st_size for status in map(Path.lstat, home.rglob("*"))}
        return {"commit": commit, **measured, "disk MB": sum(files.values()) / 1e6}


def _watch(job: Callable[[], object]) -> dict[str, float]:
    """Also the most memory that make and all below it held together, looked at every 0.1 s."""
    started, peak, compiling = time.perf_counter(), 0, []
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(job)
        while not wait([running], timeout=0.1).done:
            with suppress(psutil.Error):
                if memory := sum(process.memory_info().rss for process in set(_compilers())):
                    peak = max(peak, memory)
                    compiling.append(time.perf_counter() - started)
    running.result()
    return {
        "seconds": time.perf_counter() - started,
        "compile from": compiling[0],
        "compile to": compiling[-1],
        "compile MB": peak / 1e6,
    }


def _compilers() -> Iterator[psutil.Process]:
    for process in psutil.Process().children(recursive=True):
        if process.name() == f"make{EXE}":
            yield from (process, *process.children(recursive=True))


def sampling_cost() -> pd.DataFrame:
    """CPU-seconds of default fits, with the product's build and with CmdStan's usual one."""
    return pd.DataFrame(recorded(both_builds))


def both_builds() -> list[dict[str, Any]]:
    schools = SchoolSimulation(n_persons=400, n_schools=20, n_items=15)
    several = simulate(300, 12, generator="model", response="m2pl", n_dimensions=2, seed=1)
    cases = {
        "2PL, 200 × 30": (simulate(200, 30, seed=1), "pooled"),
        "Graded, 200 × 10": (simulate(200, 10, response="graded", seed=1), "graded"),
        "Multilevel, 400 × 15": (schools.run(), schools.model()),
        "Two dimensions, 300 × 12": (several, "m2pl"),
    }
    rows = []
    with tempfile.TemporaryDirectory() as name:
        usual = {source: _usual_build(source, Path(name)) for source in build.programs()}
        own = {source: build.executable(source) for source in build.programs()}

        def seconds(built: dict[Path, Path], case: str, seed: int) -> float:
            with mock.patch.object(engine, "executable", lambda source, _: built[source]):
                return timed(lambda: fit(*cases[case], seed=seed, cores=1))[1]

        for case in cases:
            pairs = [(seconds(usual, case, n), seconds(own, case, n)) for n in range(_SEEDS)]
            ratios = [after / before for before, after in pairs]
            before, after = map(statistics.median, zip(*pairs, strict=True))
            spread = {"ratio": statistics.median(ratios), "least": min(ratios), "most": max(ratios)}
            rows.append({"case": case, "usual": before, "own": after} | spread)
    return rows


def _usual_build(source: Path, folder: Path) -> Path:
    """As the release compiled: all of Stan's headers and densities, with -O3."""
    sources, header = read_sources(source), folder / "user_header.hpp"
    header.write_text(sources.user_header, encoding="utf-8")
    for name, content in sources.contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    target = folder / f"{source.stem}{EXE}"
    working(silent).make(
        f"STANCFLAGS=--allow-undefined --include-paths={folder.as_posix()}",
        f"CXXFLAGS_PROGRAM=-DNDEBUG -DSTAN_NO_RANGE_CHECKS -include {header.as_posix()}",
        f"USER_HEADER={header.as_posix()}",
        target.as_posix(),
    ).check_returncode()
    return target
