"""`python -m sdk serve` on loopback, from one kept connection."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from http.client import HTTPConnection

from benchmarks.models import open_model
from benchmarks.sweep.floor import Row, beside_floor
from benchmarks.sweep.pictures import as_jpeg, unusual_pictures
from sdk import SdkError


def rows(device: str) -> Iterator[Row]:
    """Two routes on each unusual picture."""
    with _server(device) as port:
        for picture, image in unusual_pictures():
            encoded = as_jpeg(image)
            for name, route in ("plates", "/plates"), ("cats", "/classify/cats"):
                with closing(HTTPConnection("127.0.0.1", port)) as connection:
                    post = partial(_post, connection, route, encoded)
                    yield f"POST {route}", picture, *beside_floor(post, open_model(name, device), encoded)


def _post(connection: HTTPConnection, route: str, body: bytes) -> None:
    connection.request("POST", route, body)
    response = connection.getresponse()
    answer = response.read()
    if response.status != 200:
        raise SdkError(f"the server answered {response.status}: {answer.decode()}")


@contextmanager
def _server(device: str) -> Iterator[int]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = sys.executable, "-m", "sdk", "serve", "--port", str(port), "--device", device
    with subprocess.Popen(command, stderr=subprocess.PIPE, env=os.environ | {"EDGESIGHT_TOKEN": ""}) as server:
        try:
            while not _is_listening(port):
                if server.poll() is not None:
                    raise SdkError(f"the server did not start: {server.communicate()[1].decode()}")
                time.sleep(0.05)
            yield port
        finally:
            server.terminate()


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
