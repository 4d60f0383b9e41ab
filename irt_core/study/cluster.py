"""The Dask cluster that a study runs on."""

import logging
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

import dask
from dask.system import CPU_COUNT
from distributed import Client, LocalCluster

from irt_core.errors import WorkbenchError

_LOOPBACK = "127.0.0.1"
_CONNECT_SECONDS = 10
# Dask's defaults suit large arrays watched on a dashboard. Here its timers only take CPU from fits.
_QUIET = {
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.tick.limit": "1h",
    "distributed.admin.system-monitor.interval": "10s",
    "distributed.admin.system-monitor.disk": False,
    "distributed.worker.profile.enabled": False,
    "distributed.scheduler.active-memory-manager.start": False,
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
}
# Dask has malloc return memory at 64 kB, so that every NumPy array of a fit faults its pages in.
_MALLOC = {"MALLOC_TRIM_THRESHOLD_": 2**27, "MALLOC_MMAP_THRESHOLD_": 2**25}


@contextmanager
def connect(scheduler: str | None = None, workers: int | None = None) -> Iterator[Client]:
    """A client of the scheduler at this address, or else of a local cluster, on loopback only."""
    with _remote(scheduler) if scheduler else _local(workers or CPU_COUNT) as client:
        yield client


def _remote(address: str) -> Client:
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise WorkbenchError(f"No Dask scheduler answers at {address}. {error}") from None


@contextmanager
def _local(workers: int) -> Iterator[Client]:
    with (
        tempfile.TemporaryDirectory(prefix="irt-study-", ignore_cleanup_errors=True) as scratch,
        dask.config.set(
            _QUIET
            | {f"distributed.nanny.pre-spawn-environ.{name}": x for name, x in _MALLOC.items()}
            | {"temporary-directory": scratch}
        ),
        LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host=_LOOPBACK,
            dashboard_address=f"{_LOOPBACK}:0",
            scheduler_kwargs={"dashboard": False},
            memory_limit=0,  # there is nothing to spill, and watching costs CPU
            silence_logs=logging.CRITICAL,
            env={"TMPDIR": scratch},  # a killed worker cannot remove its own files
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client
