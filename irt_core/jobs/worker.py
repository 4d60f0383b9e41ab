"""A worker process. It reads one task per line and answers in lines of JSON.

Its arguments are its temporary folder and the modules to import ahead of the first task. It lives
as long as its standard input is open, so it cannot outlast the server, however that ends.
"""

import importlib
import json
import os
import pkgutil
import queue
import shutil
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import psutil

from irt_core.errors import WorkbenchError


def main(scratch: str, *modules: str) -> None:
    # Keep the pipe for messages; whatever a library prints goes to standard error.
    channel = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    sending = threading.Lock()

    def send(**message: Any) -> None:
        with sending, suppress(OSError):
            print(json.dumps(message), file=channel, flush=True)

    tasks: queue.SimpleQueue[str] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(tasks, scratch), daemon=True).start()
    for module in modules:
        with suppress(Exception):  # the task that needs the module reports what is wrong with it
            importlib.import_module(module)
    while True:
        _run(json.loads(tasks.get()), send)


def _run(task: dict[str, Any], send: Callable[..., None]) -> None:
    def progress(stage: str, share: float | None) -> None:
        send(stage=stage, share=None if share is None else float(share))

    try:
        function = pkgutil.resolve_name(task["function"])
        send(result=function(**task["arguments"], cores=task["cores"], progress=progress))
    except WorkbenchError as error:
        send(error=str(error))
    except Exception as error:
        traceback.print_exc()
        send(error=f"An unexpected {type(error).__name__} stopped it. The terminal has details.")


def _listen(tasks: queue.SimpleQueue[str], scratch: str) -> None:
    for line in sys.stdin:
        tasks.put(line)
    kill_children(os.getpid())
    shutil.rmtree(scratch, ignore_errors=True)
    if sys.platform != "win32":
        os.killpg(os.getpid(), signal.SIGKILL)  # also any child that was started meanwhile
    os._exit(0)


def kill_children(pid: int) -> None:
    with suppress(psutil.Error):
        for child in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                child.kill()


if __name__ == "__main__":
    main(*sys.argv[1:])
