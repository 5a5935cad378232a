"""Measure `serve --site` on loopback. It needs Linux and the `serve` extra; `cameras` needs GStreamer's RTSP server."""

import argparse
import sys
import tempfile
from pathlib import Path

from tabulate import tabulate

from benchmarks import machine
from sdk.cli.running import positive, run_command


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m benchmarks.site", description=__doc__)
    parser.add_argument("--folder", type=Path, help="work on this disk, and keep the clip and large store for reuse")
    commands = parser.add_subparsers(required=True, metavar="COMMAND", dest="command")
    add = commands.add_parser("cameras", help="CPU time, memory and delay with a car every ten seconds").add_argument
    add("--count", type=positive, default=8)
    add("--height", type=int, choices=(360, 720, 1080, 1440, 2160), default=1080)
    add("--seconds", type=positive, default=120)
    add = commands.add_parser("kills", help="lost events after SIGKILL, a failing backend and a full disk").add_argument
    add("--count", type=positive, default=20)
    add = commands.add_parser("search", help="the time to search a large store").add_argument
    add("--count", type=positive, default=1_000_000)
    return parser


def main(argv: list[str] | None = None) -> None:
    """Run one measurement, and print its table."""
    options = _parser().parse_args(argv)
    from benchmarks.site import cameras, kills, searching

    if options.folder:
        options.folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=options.folder) as scratch:
        folder = Path(scratch).absolute()
        kept = options.folder or folder
        if options.command == "cameras":
            result = cameras.measure(folder, kept, options.count, options.height, options.seconds)
        elif options.command == "kills":
            result = kills.measure(folder, kept, options.count)
        else:
            result = searching.measure(kept, options.count)
    described = machine.describe()
    print(tabulate([("machine", f"{described['processor']}, {described['cores']} cores"), *result.items()]))


if __name__ == "__main__":
    sys.exit(run_command(main))
