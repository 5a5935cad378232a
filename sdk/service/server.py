"""Running the application until a signal ends it."""

import signal
import socket
from collections.abc import Callable

import uvicorn
from fastapi import FastAPI

_GRACE_SECONDS = 3  # for the requests in hand, after a signal


class _Server(uvicorn.Server):
    on_listening: Callable[[], None] | None = None

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        if self.started and self.on_listening:
            self.on_listening()


def run(app: FastAPI, host: str, port: int, on_listening: Callable[[], None] | None = None) -> None:
    """Serve until SIGTERM or Ctrl-C. `on_listening` is called once the port is ours."""
    # Naming the workers keeps uvicorn from taking their number from WEB_CONCURRENCY.
    config = uvicorn.Config(app, host, port, workers=1, access_log=False, timeout_graceful_shutdown=_GRACE_SECONDS)
    server = _Server(config)
    server.on_listening = on_listening
    # uvicorn raises the signal again as it returns, which would end the process before the caller has cleaned up.
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, server.handle_exit)
    server.run()
