"""Measure speed and accuracy on this device."""

import argparse
import json
import sys
from importlib import import_module
from pathlib import Path

from benchmarks import machine
from benchmarks.report import as_html
from benchmarks.tables import as_text, comparison, tables_of
from sdk import SdkError
from sdk.cli.options import add_device_option, add_threads_option
from sdk.cli.running import run_command
from sdk.files import refuse_existing, write_bytes

# Each is a module here with `add_arguments(parser)` and `run(options)`, and is imported only when it is chosen.
# `run` gives a dict for --json; its "tables", as {title: rows}, are printed, or else its "markdown".
COMMANDS = {
    "latency": "cold start, percentiles, stages, throughput and memory",
    "jpeg": "time the plate reader on JPEG files of each size, beside OpenCV's decoding alone",
    "accuracy": "score a model on labelled sets, and list its misses",
    "unfamiliar": "count how often a classifier is sure of pictures of none of its classes",
    "cats": "score and time the cat classifier beside YOLOX-nano",
    "rows": "score and time the digit reader, on rows of digits and on what is none",
    "detectors": "time detectors in turns, from pixels and from files, beside their networks alone",
    "conditions": "score the plate reader on photos changed to hard conditions",
    "hazards": "score the plate reader on covers, cuts and reflections",
    "tracking": "score and time the tracker on clips made from photos",
    "videos": "score the tracker on labelled videos from every starting frame, and time it beside decoding alone",
    "runtimes": "size, time and agreement of a model in each runtime that is installed",
    "sweep": "time each interface on small, usual and very large inputs, beside its floor",
    "folder": "time the command line on a large folder",
    "endurance": "watch the memory over many frames",
}
_CHOOSE_THEIR_OWN_THREADS = "jpeg", "sweep", "folder"


def _parser(chosen: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND", dest="command")
    for name, summary in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        if name != chosen:
            continue
        import_module(f"benchmarks.{name}").add_arguments(subparser)
        add_device_option(subparser)
        if name not in _CHOOSE_THEIR_OWN_THREADS:
            add_threads_option(subparser, 1)
        subparser.add_argument("--json", type=Path, metavar="FILE", help="write the result, for `compare`")
        subparser.add_argument("--html", type=Path, metavar="FILE", help="write a report with plots")
        subparser.add_argument("--overwrite", action="store_true", help="replace those files if they exist")
    compare = subparsers.add_parser("compare", help="set two results side by side")
    compare.add_argument("results", type=Path, nargs=2, metavar="FILE.json")
    return parser


def _compare(before: Path, after: Path) -> str:
    try:
        return as_text(comparison(json.loads(before.read_bytes()), json.loads(after.read_bytes())))
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise SdkError(f"expected two files written by --json, got {before} and {after} ({error!r})") from error


def main(argv: list[str] | None = None) -> None:
    """Run the benchmark that `argv` names."""
    arguments = sys.argv[1:] if argv is None else argv
    options = _parser(arguments[0] if arguments else None).parse_args(arguments)
    if options.command == "compare":
        print(_compare(*options.results))
        return
    for path in filter(None, (options.json, options.html)):
        refuse_existing(path, options.overwrite)
    result = {"machine": machine.describe(), **import_module(f"benchmarks.{options.command}").run(options)}
    print(result.get("markdown") or as_text(tables_of(result)))
    if options.json:
        write_bytes(options.json, json.dumps(result, indent=1).encode())
    if options.html:
        write_bytes(options.html, as_html(result).encode(errors="replace"))


if __name__ == "__main__":
    sys.exit(run_command(main))
