"""Starting the processes that are measured."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import httpx
import psutil

from sdk import SdkError

_PATIENCE_SECONDS = 120


def wait_until(condition: Callable[[], object], what: str) -> None:
    """Raise if it does not come true within two minutes."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise SdkError(f"waited in vain for {what}")
        time.sleep(0.05)


def free_port() -> int:
    """A port of the loopback address that nothing listens on."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def listening(command: Sequence[object], port: int, log: Path) -> Iterator[psutil.Process]:
    """Run a server until the block ends, and then kill it without warning."""
    environment = os.environ | {"EDGESIGHT_TOKEN": ""}
    with log.open("ab") as output, subprocess.Popen(list(map(str, command)), stderr=output, env=environment) as process:

        def is_up() -> bool:
            if process.poll() is not None:
                raise SdkError(f"the server did not start: {log.read_text(errors='replace')[-300:]}")
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        try:
            wait_until(is_up, "a server to start")
            yield psutil.Process(process.pid)
        finally:
            process.kill()


@contextmanager
def serving(
    folder: Path, sources: Mapping[str, str] | None = None, webhook: str | None = None, device: str = "auto"
) -> Iterator[tuple[psutil.Process, httpx.Client]]:
    """`serve`, and a client of it. With `sources`, it runs a site of those cameras, whose store is `folder`/events."""
    port = free_port()
    command: list[object] = [sys.executable, "-m", "sdk", "serve", "--port", port, "--device", device]
    if sources:
        command += ["--site", _write_site_file(folder, sources, webhook)]
    with (
        listening(command, port, folder / "serve.log") as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=_PATIENCE_SECONDS, trust_env=False) as client,
    ):
        yield process, client


def _write_site_file(folder: Path, sources: Mapping[str, str], webhook: str | None) -> Path:
    lines = ['store = "events"']
    if webhook:
        lines.append(f'[[webhooks]]\nurl = "{webhook}"')
    for name, source in sources.items():
        # The same car comes every ten seconds, and is to count as a new one.
        lines.append(f"[cameras.{name}]\nsource = '{source}'\nforget_after = 3")
    (folder / "site.toml").write_text("\n".join(lines), "utf-8")
    return folder / "site.toml"
