"""Runs a compiled program's chains and reads what they wrote.

Not through cmdstanpy, which takes seconds to import, and a tenth of a small fit to check output.
"""

import json
import math
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from irt_core import paths
from irt_core.engines.stan.run import Run
from irt_core.errors import WorkbenchError
from irt_core.models.priors import Vector
from irt_core.posterior.sampling import Sampling
from irt_core.progress import Progress

_FIRST_STEP = 0.25
# Stan's warm-up draws the step toward ten times the first, as firmly as its `gamma` says.
_LOOSELY, _FIRMLY = 0.05, 0.3
# A sound fit takes 3 or 4 doublings. The cap makes a hopeless one fail in a minute, not an hour.
_MAX_DEPTH = 7
_WORTH_SAYING = 3  # seconds left
_LEAST_ROOM = 65_536  # bytes
_ROW = re.compile(rb"\n[-0-9]")
_CUT_SHORT = "Stan's output was cut short. Try again."


class DiskFullError(WorkbenchError):
    """No fault of the model or the data, so the same fit can be tried again."""


@dataclass(frozen=True)
class _Chain:
    warmup: int
    draws: int
    acceptance: float = 0.8
    start: float | Vector = 2.0  # a point, or how far from 0 a random one may be
    step: float = _FIRST_STEP
    with_gradients: bool = False
    pull: float = _LOOSELY

    def arguments(self, folder: Path, number: int, seed: int) -> list[str]:
        """CmdStan's. A starting point is written to the folder."""
        start = folder / f"start-{number}.json" if np.ndim(self.start) else self.start
        if isinstance(start, Path):
            start.write_text(to_json({"z": self.start}), encoding="ascii")
        return [
            *f"id={number} random seed={seed} method=sample num_samples={self.draws}".split(),
            *f"num_warmup={self.warmup} adapt engaged={int(self.warmup > 0)}".split(),
            *f"delta={self.acceptance} gamma={self.pull} algorithm=hmc metric=unit_e".split(),
            *f"stepsize={self.step} engine=nuts max_depth={_MAX_DEPTH}".split(),
            f"init={start}",
            *("data", f"file={folder / 'data.json'}"),
            *("output", f"file={folder / f'draws-{number}.csv'}", "refresh=0", "sig_figs=6"),
            *([f"diagnostic_file={folder / 'gradients.csv'}"] if self.with_gradients else []),
        ]


@dataclass(frozen=True)
class Chains:
    """The program's one parameter is a vector z, near standard normal: the metric is the unit."""

    executable: Path
    rng: np.random.Generator
    cores: int
    progress: Progress
    likely_step: float | None = None  # spares the warm-up its search far and wide

    @property
    def stan_version(self) -> str:
        return _stan_version(self.executable)

    def pilot(self, data: str, stage: str, draws: int, acceptance: float) -> Run:
        """One chain, with the gradient at each draw."""
        chain = _Chain(draws // 3, draws, acceptance, start=1.0, with_gradients=True)
        return self._run(data, stage, [self._aimed(chain)])

    def start(
        self, data: str, stage: str, sampling: Sampling, warmup: int, acceptance: float, pilot: Run
    ) -> Run:
        """Stan's random starts, within ±2, are wider than the posterior, as R-hat needs."""
        chains = [self._aimed(_Chain(warmup, sampling.draws, acceptance))] * sampling.chains
        return self._run(data, stage, chains, pilot.pace)

    def resume(self, data: str, stage: str, earlier: Run, draws: int) -> Run:
        """From where each chain stopped, and with its step size."""
        ends = zip(earlier.values["z"][:, -1], earlier.values["stepsize__"][:, -1, 0], strict=True)
        chains = [_Chain(0, draws, start=z, step=float(step)) for z, step in ends]
        return self._run(data, stage, chains, earlier.pace)

    def _aimed(self, chain: _Chain) -> _Chain:
        step = self.likely_step
        return replace(chain, step=step / 10, pull=_FIRMLY) if step else chain

    def _run(self, data: str, stage: str, chains: list[_Chain], pace: float = 0.0) -> Run:
        """`pace` is an earlier run's, from which the time left is first told; 0 tells none."""
        seed, first = int(self.rng.integers(2**31)), chains[0]
        iterations = math.ceil(len(chains) / self.cores) * (first.warmup + first.draws)
        with tempfile.TemporaryDirectory(
            prefix="irt-fit-", dir=paths.temporary(), ignore_cleanup_errors=True
        ) as name:
            folder, numbers = Path(name), range(1, len(chains) + 1)
            _check_room(folder, len(data))
            (folder / "data.json").write_text(data, encoding="ascii")
            commands = [
                chain.arguments(folder, n, seed) for n, chain in zip(numbers, chains, strict=True)
            ]
            rows, started = _RowCounter(folder), time.perf_counter()

            def report() -> None:
                share = min(rows.count() / (len(chains) * first.draws), 1.0)
                left = time_left(pace * iterations, time.perf_counter() - started, share)
                self.progress(stage + left, share)

            report()
            failures = self._execute(commands, report)
            seconds = time.perf_counter() - started
            # Stan does not notice a failed write: it leaves its output cut short.
            _check_room(folder)
            if failures:
                raise WorkbenchError(f"Stan could not fit this model. {failures[0]}")
            values = read_draws([str(folder / f"draws-{n}.csv") for n in numbers])
            if first.with_gradients:
                # Stan records the gradient of the potential, which is minus the log density.
                values["gradient"] = -read_draws([str(folder / "gradients.csv")])["g_z"]
            return Run(values, seconds / iterations)

    def _execute(self, commands: list[list[str]], report: Callable[[], None]) -> list[str]:
        """What went wrong in each chain that failed."""
        threads = ThreadPoolExecutor(self.cores)
        try:
            running = [threads.submit(_call, self.executable, *command) for command in commands]
            while wait(running, timeout=0.2).not_done:
                report()
        finally:
            threads.shutdown(cancel_futures=True)
        results = (chain.result() for chain in running)
        return [
            " ".join(x.stderr.split())[-400:] or f"It ended with the code {x.returncode}."
            for x in results
            if x.returncode
        ]


def _call(executable: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            [executable, *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env=os.environ | {"STAN_NUM_THREADS": "1"},
            check=False,
        )
    except OSError as error:
        raise WorkbenchError(f"Stan could not be started: {error}") from None


@cache
def _stan_version(executable: Path) -> str:
    return ".".join(re.findall(r"stan_version_\w+ = (\d+)", _call(executable, "info").stdout))


def time_left(expected: float, spent: float, share: float) -> str:
    """In words, to follow a stage. The run's own pace takes over from the expected as it goes."""
    if not expected:
        return ""
    trust = min(4 * share, 1)
    whole = (1 - trust) * max(expected, spent) + (trust * spent / share if share else 0)
    seconds = whole * (1 - share)
    if seconds < _WORTH_SAYING:
        return ""
    if seconds > 90:
        return f", about {round(seconds / 60)} minutes left"
    return f", about {5 * round(seconds / 5)} seconds left"


def _check_room(folder: Path, needed: int = 0) -> None:
    if shutil.disk_usage(folder).free < needed + _LEAST_ROOM:
        raise DiskFullError(
            f"The disk that holds temporary files ({folder.parent}) is full. Make room there, or "
            "set TMPDIR to a folder on another disk, and try again."
        )


def to_json(data: dict[str, Any]) -> str:
    return json.dumps(data, default=lambda values: values.tolist(), separators=(",", ":"))


def read_draws(files: list[str]) -> dict[str, Vector]:
    """Arrow reads these several times faster than cmdstanpy does."""
    names, first_chain = _read_chain(files[0])
    numbers = np.empty((len(files), *first_chain.shape))
    for number, file in enumerate(files):
        chain = _read_chain(file)[1] if number else first_chain
        if chain.shape != first_chain.shape:
            raise WorkbenchError(_CUT_SHORT)
        numbers[number] = chain
    variables, first = np.unique([name.split(".")[0] for name in names], return_index=True)
    parts = np.split(numbers, np.sort(first)[1:], axis=2)
    return dict(zip(variables[np.argsort(first)].tolist(), parts, strict=True))


def _read_chain(file: str) -> tuple[list[str], Vector]:
    with Path(file).open("rb", buffering=1 << 20) as text:
        lines = (line for line in text if line[:1] not in b"#\r\n")
        names = next(lines, b"").decode().strip().split(",")
        # As one column, since Arrow spends longer on setting one up than on a thousand numbers.
        column = b"".join(line.replace(b",", b"\n") for line in lines)
    if not column:
        raise WorkbenchError(_CUT_SHORT)
    table = csv.read_csv(
        pa.BufferReader(column),
        csv.ReadOptions(use_threads=False, column_names=["value"]),
        convert_options=csv.ConvertOptions(column_types={"value": pa.float64()}),
    )
    if len(table) % len(names):
        raise WorkbenchError(_CUT_SHORT)
    return names, table["value"].to_numpy().reshape(-1, len(names))


class _RowCounter:
    """Progress from the output files, since Stan's console is buffered."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._read: dict[Path, int] = {}
        self._rows = 0

    def count(self) -> int:
        for path in self._folder.glob("draws-*.csv"):
            with path.open("rb") as file:
                file.seek(self._read.get(path, 0))
                whole = file.read().rpartition(b"\n")[0]
            self._read[path] = self._read.get(path, 0) + len(whole)
            self._rows += len(_ROW.findall(whole))
        return self._rows
