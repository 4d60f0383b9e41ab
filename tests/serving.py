"""A real dashboard on a free loopback port."""

import http.client
import os
import socket
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import psutil

from tests.waiting import eventually


@dataclass
class Server:
    process: psutil.Popen
    port: int

    def url(self, page=""):
        return f"http://127.0.0.1:{self.port}/{page}"

    def answers(self):
        assert self.process.poll() is None, "the server stopped"
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)
        with suppress(OSError):
            connection.request("GET", "/_stcore/health")
            return connection.getresponse().status == 200
        return False


@contextmanager
def serving(command, folder, **variables):
    """`command` is completed with the port's number."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    process = psutil.Popen([*command, str(port)], cwd=folder, env=os.environ | variables)
    try:
        server = Server(process, port)
        eventually(server.answers, seconds=120)
        yield server
    finally:
        with suppress(psutil.NoSuchProcess):
            process.terminate()
        process.wait(30)
