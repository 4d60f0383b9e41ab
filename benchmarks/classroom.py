"""Thirty participants press their buttons at once on one class server, against one alone."""

import statistics
import tempfile

import pandas as pd
import psutil

from benchmarks.records import recorded
from benchmarks.speed import warm_up
from tests.classroom.participant import attend
from tests.classroom.room import CODE, class_server, full_room

_SIZE = 30


def waits(size: int) -> dict[str, list[float]]:
    """Seconds from each press to its result, and the server's memory in GB at the end."""
    warm_up()
    with tempfile.TemporaryDirectory() as home, class_server(home) as server:
        attend(server, CODE, 99, lesson_seed=2)  # a teacher tries it out first
        seconds = [own for _, own in full_room(server, size)]
        family: list[psutil.Process] = [server.process, *server.process.children()]
        memory = sum(process.memory_info().rss for process in family) / 1e9
    return {name: [own[name] for own in seconds] for name in seconds[0]} | {"memory": [memory]}


def classroom() -> pd.DataFrame:
    alone, together = recorded(waits, 1), recorded(waits, _SIZE)
    rows = [
        (name, alone[name][0], statistics.median(values), max(values), max(values) / alone[name][0])
        for name, values in together.items()
    ]
    return pd.DataFrame(rows, columns=["", "alone", "median of 30", "most of 30", "most / alone"])
