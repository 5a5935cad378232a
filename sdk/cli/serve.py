"""`serve`: models over HTTP and, with a site file, its cameras too."""

import argparse
import ctypes
import ipaddress
import logging
import os
import platform
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from typing import Any

import cv2

from sdk.cli.options import add_device_option, add_reader_options, add_threads_option, make_reader
from sdk.cli.running import whole_number
from sdk.errors import SdkError
from sdk.plates.reader import DEFAULT_MIN_SCORE, PlateReader

_HIGHEST_PORT = 65535
_M_ARENA_MAX = -8  # from malloc.h


def add_serve_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the flags of `serve`."""
    add = parser.add_argument
    add("--site", type=Path, metavar="FILE.toml", help="also watch this site's cameras, and deliver their events")
    add("--host", default="127.0.0.1", help="any address but loopback needs a token")
    add("--port", type=_port, default=8000)
    add("--token", default=os.environ.get("EDGESIGHT_TOKEN"), help="default: $EDGESIGHT_TOKEN")
    add(
        "--model",
        type=Path,
        action="append",
        default=[],
        metavar="FILE.onnx",
        help="a classifier, detector or text reader to add",
    )
    add_reader_options(parser)
    add_device_option(parser)
    add_threads_option(parser)


def serve(options: argparse.Namespace) -> None:
    """Serve until SIGTERM or Ctrl-C."""
    token = (options.token or "").strip() or None  # HTTP cannot carry spaces round it
    if not token and not _is_loopback(options.host):
        raise SdkError(f"other machines could reach {options.host!r}; set EDGESIGHT_TOKEN, or pass --token")
    from sdk.service.app import create_app
    from sdk.service.catalogue import Catalogue
    from sdk.service.server import run

    @cache  # cameras with the same options share one reader
    def reader_with(**changes: Any) -> PlateReader:
        return make_reader(options, **changes)

    def camera_reader(**changes: Any) -> PlateReader:
        # The tracker applies the least score to events. Doubtful frames must still reach it.
        changes["min_score"] = min(options.min_score, DEFAULT_MIN_SCORE)
        # Cameras run side by side, so more threads for each would only wait for one another.
        return reader_with(**changes, threads=options.threads or 1)

    catalogue = Catalogue(options.model, device=options.device, threads=options.threads or 1)
    if not options.site:
        run(create_app(reader_with(), catalogue, token=token, host=options.host), options.host, options.port)
        return

    from sdk.service.site import Site

    _log_to_standard_error()
    _suit_many_threads()
    reader = reader_with(min_score=options.min_score, threads=options.threads or 1)
    with closing(Site(options.site, camera_reader, options.min_score)) as site:
        run(create_app(reader, catalogue, site, token=token, host=options.host), options.host, options.port, site.start)


def _log_to_standard_error() -> None:
    # Only our own messages: httpx would log each webhook's whole address, which can hold a key.
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    logging.getLogger("sdk").addHandler(handler)
    logging.getLogger("sdk.service").setLevel(logging.INFO)


def _suit_many_threads() -> None:
    """Settings of the whole process, which the command may change and the library may not."""
    cv2.setNumThreads(1)
    if platform.libc_ver()[0] == "glibc":
        # With a heap for each thread, each camera would keep the memory of its freed frames: 10 MB at 1080p.
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def _port(text: str) -> int:
    if whole_number(text) > _HIGHEST_PORT:
        raise argparse.ArgumentTypeError(f"expected a port up to {_HIGHEST_PORT}, got {text}")
    return int(text)


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"
