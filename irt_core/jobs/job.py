"""A piece of work for the queue, and the rules that keep a shared queue fair."""

import secrets
from dataclasses import dataclass, field
from typing import Any, Literal

State = Literal["waiting", "running", "done", "failed", "cancelled"]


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
    # Of the jobs with one key, the first does the work, and the others only fetch its result.
    key: str = ""
    id: str = field(default_factory=lambda: secrets.token_hex(6))
    state: State = "waiting"
    turn: int = 0  # the round in which it is served
    place: int = 0  # among the waiting jobs, from 1; 0 if it waits for one with its key
    stage: str = "Waiting"
    share: float | None = None
    cores: int = 0
    result: Any = None
    error: str = ""

    @property
    def active(self) -> bool:
        return self.state in ("waiting", "running")


@dataclass(frozen=True)
class Rules:
    """For each owner."""

    most_jobs: int  # waiting or running
    most_seconds: float  # for one job
    share_of_cores: float


CLASS_RULES = Rules(most_jobs=6, most_seconds=300, share_of_cores=0.5)
