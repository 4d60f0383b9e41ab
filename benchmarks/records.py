"""Measurements are kept one by one in benchmarks/results/, so an interrupted run carries on."""

import json
import os
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from irt_core.store.atomic import write_files

FOLDER = Path(__file__).parent / "results"
T = TypeVar("T")


def recorded(measure: Callable[..., Any], *arguments: Any) -> Any:
    """The result of measure(*arguments). Delete its folder to measure again."""
    name = re.sub(r"[^\w.]+", "-", " ".join(map(str, arguments)) or "result")
    path = FOLDER / measure.__name__ / f"{name}.json"
    if not path.exists():
        write_files(path.parent, {path.name: json.dumps(measure(*arguments)).encode()})
    return json.loads(path.read_bytes())


def cpu_seconds() -> float:
    """Of this process and its finished children."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def timed(job: Callable[[], T]) -> tuple[T, float]:
    before = cpu_seconds()
    result = job()
    return result, cpu_seconds() - before
