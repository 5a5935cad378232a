"""`serve` as a process, for the tests that talk to it."""

import os
import subprocess
import tempfile
import uuid
from contextlib import contextmanager
from time import time as now

import httpx

from tests.commands import command, free_port, is_listening, wait_until
from tests.drawn import TEXT


class Server(httpx.Client):
    """A client that knows its server's process."""

    def __init__(self, port, process, output):
        super().__init__(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False)
        self.port, self.process, self._output = port, process, output

    def log(self):
        return os.pread(self._output.fileno(), 10**7, 0).decode()


@contextmanager
def serving(*options, env=None):
    port = free_port()
    arguments = command("sdk", "serve", "--port", port, *options)
    with (
        tempfile.TemporaryFile() as output,
        subprocess.Popen(arguments, env=os.environ | (env or {}), stdout=output, stderr=output) as process,
        Server(port, process, output) as server,
    ):
        try:
            wait_until(lambda: is_listening(port) or process.poll() is not None)
            assert process.poll() is None, server.log()
            yield server
        finally:
            process.kill()


def event(text=TEXT, camera="entry", time=None, **fields):
    """An event as a site stores it."""
    plate = {"colour": "blue", "kind": "small-car", "box": [10, 10, 50, 22]}
    return {
        "event_id": uuid.uuid4().hex,
        "time": now() if time is None else time,
        "camera": camera,
        "text": text,
        "score": 0.99,
        "plate": plate,
        "id": "1",
        "stage": "seen",
        "direction": "unknown",
        "zone": None,
        "allowed": False,
        "matches": [],
    } | fields
