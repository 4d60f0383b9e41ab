"""A queue that runs jobs in long-lived workers, on a bounded number of cores."""

import os
import secrets
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from irt_core.jobs.process import Message, Worker

State = Literal["waiting", "running", "done", "failed", "cancelled"]

_WARM_WORKERS = 2  # a pooled and an unpooled fit are often launched together
_FINISHED_KEPT = 200


@dataclass(eq=False)
class Job:
    """A worker calls `function(**arguments, cores=, progress=)`. Only the queue changes a job."""

    title: str
    function: str  # "module:name"
    arguments: dict[str, Any]  # JSON, like the result
    owner: str = ""
    most_cores: int = 1
    # Background jobs run one at a time, and only when no other job is waiting.
    background: bool = False
    id: str = field(default_factory=lambda: secrets.token_hex(6))
    state: State = "waiting"
    stage: str = "Waiting for a free core"
    share: float | None = None
    cores: int = 0
    result: Any = None
    error: str = ""

    @property
    def active(self) -> bool:
        return self.state in ("waiting", "running")


class Queue:
    def __init__(self, cores: int | None = None, preload: Sequence[str] = ()) -> None:
        """Each worker imports the modules in `preload` as it starts."""
        self.cores = cores or _usable_cores()
        self._preload = preload
        self._jobs: list[Job] = []
        self._workers: dict[Worker, Job | None] = {}
        self._changed = threading.Condition()
        self._closed = False

    def warm(self) -> None:
        """Start workers ahead of the jobs, because their imports take longer than a small fit."""
        with self._changed:
            while len(self._workers) < min(self.cores, _WARM_WORKERS) and not self._closed:
                self._new_worker()

    def submit(self, *jobs: Job) -> list[Job]:
        """Jobs submitted together share the free cores. One already under way is not repeated."""
        with self._changed:
            finished = [job for job in self._jobs if not job.active]
            for job in finished[:-_FINISHED_KEPT]:
                self._jobs.remove(job)
            accepted = [self._add(job) for job in jobs]
            self._dispatch()
        return accepted

    def jobs(self, owner: str = "") -> list[Job]:
        """Oldest first."""
        with self._changed:
            return [job for job in self._jobs if job.owner == owner]

    def cancel(self, job: Job) -> None:
        with self._changed:
            if not job.active:
                return
            job.state = "cancelled"
            for worker in [worker for worker, its in self._workers.items() if its is job]:
                del self._workers[worker]
                worker.kill()
            self._dispatch()
            self.warm()

    def dismiss(self, job: Job) -> None:
        """Forget a job that has ended."""
        with self._changed:
            self._jobs = [other for other in self._jobs if other is not job or job.active]

    def wait(self, jobs: Sequence[Job], timeout: float | None = None) -> bool:
        """Whether all of them ended in time."""
        with self._changed:
            return self._changed.wait_for(lambda: not any(job.active for job in jobs), timeout)

    def close(self) -> None:
        with self._changed:
            self._closed = True
            workers = list(self._workers)
            for job in self._jobs:
                self.cancel(job)
        for worker in workers:
            worker.kill()
            worker.join()

    def _add(self, job: Job) -> Job:
        task = (job.owner, job.function, job.arguments)
        for other in self._jobs:
            if other.active and (other.owner, other.function, other.arguments) == task:
                return other
        self._jobs.append(job)
        return job

    def _dispatch(self) -> None:
        self._changed.notify_all()
        while not self._closed:
            running = [job for job in self._workers.values() if job]
            free = self.cores - sum(job.cores for job in running)
            waiting = [job for job in self._jobs if job.state == "waiting"]
            ready = [job for job in waiting if not job.background]
            if not ready and not any(job.background for job in running):
                ready = waiting[:1]
            if not ready or not free:
                return
            self._start(ready[0], max(1, free // len(ready)))

    def _start(self, job: Job, cores: int) -> None:
        idle = (worker for worker, its in self._workers.items() if its is None)
        worker = next(idle, None) or self._new_worker()
        self._workers[worker] = job
        job.state, job.stage, job.cores = "running", "Starting", min(cores, job.most_cores)
        worker.send({"function": job.function, "arguments": job.arguments, "cores": job.cores})

    def _new_worker(self) -> Worker:
        worker = Worker(self._preload, self._hear)
        self._workers[worker] = None
        return worker

    def _hear(self, worker: Worker, message: Message) -> None:
        with self._changed:
            job = self._workers.get(worker)
            if "exit" in message:
                self._workers.pop(worker, None)
                message = {
                    "error": f"Its process ended unexpectedly (exit code {message['exit']}). "
                    "The computer may have run out of memory."
                }
            if job is None:
                return
            if "stage" in message:
                job.stage, job.share = message["stage"], message["share"]
                return
            job.result, job.error = message.get("result"), message.get("error", "")
            job.state = "done" if "result" in message else "failed"
            if worker in self._workers:
                self._workers[worker] = None
            self._dispatch()


def _usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
