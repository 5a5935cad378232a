"""Measure speed and accuracy on this device."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from benchmarks import clips, conditions, latency, long_runs, machine, sweep
from benchmarks.accuracy import GROUPINGS, Tally, score_plates, score_set
from benchmarks.models import SAMPLE, SHIPPED_NAMES, identity, open_model
from benchmarks.peer import compare_with_peer
from benchmarks.report import as_html
from benchmarks.tables import as_text, comparison, tables_of
from sdk import PlateReader, SdkError
from sdk.cli.inputs import expand
from sdk.cli.options import add_device_option, add_threads_option
from sdk.cli.running import positive, run_command
from sdk.files import refuse_existing, write_bytes
from trainers.datasets import plates

Result = dict[str, Any]

_MODEL_HELP = f"{', '.join(SHIPPED_NAMES)}, FILE.onnx or crops:FILE.onnx"
_MOST_PICTURES = 200  # they are all held decoded


def _latency(options: argparse.Namespace) -> Result:
    pictures = expand(options.pictures) if options.pictures else []
    pictures = pictures[:: len(pictures) // _MOST_PICTURES + 1]
    names = options.models or SHIPPED_NAMES
    result: Result = {
        "models": [latency.measure(name, pictures, options.device, options.threads, options.seconds) for name in names]
    }
    if options.peer:
        reader = PlateReader(device=options.device, threads=1)
        result["peer"] = compare_with_peer(reader, pictures or [str(SAMPLE)] * 16, options.peer)
    return result


def _accuracy(options: argparse.Namespace) -> Result:
    predictor = open_model(options.model, options.device, options.threads)
    tallies = {str(place): score_set(predictor, place, options.skip_province) for place in options.data}
    together = Tally()
    for tally in tallies.values():
        for name, entries in vars(tally).items():
            getattr(together, name).extend(entries)
    groups = together.by_group(GROUPINGS[options.by]) if options.by else []
    sets = [{"name": name, **tally.summary()} for name, tally in tallies.items()]
    return {**identity(predictor), "sets": sets, "groups": groups, "reliability": together.summary()["reliability"]}


def _conditions(options: argparse.Namespace) -> Result:
    reader, photos = open_model(options.model, options.device, options.threads), plates.read(options.data)
    tallies = {name: score_plates(reader, conditions.cases(photos, name)) for name in conditions.NAMES}
    return {**identity(reader), "sets": [{"name": name, **tally.summary()} for name, tally in tallies.items()]}


def _tracking(options: argparse.Namespace) -> Result:
    return {"tracking": clips.score_tracking(plates.read(options.data), options.device, options.threads)}


def _sweep(options: argparse.Namespace) -> Result:
    return {"sweep": sweep.sweep(options.interfaces, options.device)}


def _folder(options: argparse.Namespace) -> Result:
    return {"long_runs": long_runs.folder_job(expand(options.pictures), options.count, options.device)}


def _endurance(options: argparse.Namespace) -> Result:
    return {"long_runs": long_runs.endurance(options.count, options.device, options.threads)}


def _compare(before: Path, after: Path) -> str:
    try:
        return as_text(comparison(json.loads(before.read_bytes()), json.loads(after.read_bytes())))
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise SdkError(f"expected two files written by --json, got {before} and {after} ({error!r})") from error


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(run: Any, summary: str, takes_threads: bool = True) -> Any:
        added = commands.add_parser(run.__name__.lstrip("_"), help=summary, description=summary)
        added.set_defaults(run=run)
        add_device_option(added)
        if takes_threads:
            add_threads_option(added, 1)
        added.add_argument("--json", type=Path, metavar="FILE", help="write the result, for `compare`")
        added.add_argument("--html", type=Path, metavar="FILE", help="write a report with plots")
        added.add_argument("--overwrite", action="store_true", help="replace those files if they exist")
        return added.add_argument

    add = command(_latency, "cold start, percentiles, stages, throughput and memory")
    add("models", nargs="*", metavar="MODEL", help=f"{_MODEL_HELP}; default: all that are shipped")
    add("--pictures", nargs="+", default=[], metavar="PATH", help="default: a bundled sample")
    add("--seconds", type=float, default=1.0, help="of timing for each model's percentiles")
    add("--peer", type=Path, metavar="PYTHON", help="also time hyperlpr2, installed for this Python")
    add = command(_accuracy, "score a model on labelled sets, and list its misses")
    add("model", nargs="?", default="plates", metavar="MODEL", help=_MODEL_HELP)
    add("--data", type=Path, nargs="+", required=True, metavar="SET")
    add("--by", choices=GROUPINGS, help="also break the result down")
    add("--skip-province", action="store_true", help="compare plates without their first character")
    add = command(_conditions, "score the plate reader on photos changed to hard conditions")
    add("model", nargs="?", default="plates", metavar="MODEL")
    add("--data", type=Path, required=True, metavar="SET", help="photos labelled with text and corners")
    add = command(_tracking, "score and time the tracker on clips made from photos")
    add("--data", type=Path, required=True, metavar="SET", help="photos labelled with text and corners")
    add = command(_sweep, "time each interface on unusual inputs, beside its floor", takes_threads=False)
    add(
        "--interfaces",
        nargs="+",
        choices=sweep.INTERFACES,
        default=["python", "command-line", "video"],
        help="default: those that need no extra",
    )
    add = command(_folder, "time the command line on a large folder", takes_threads=False)
    add("--pictures", nargs="+", default=[str(SAMPLE)], metavar="PATH", help="repeated to fill the folder")
    add("--count", type=positive, default=10_000)
    command(_endurance, "watch the memory over many frames")("--count", type=positive, default=100_000)
    compare = commands.add_parser("compare", help="set two results side by side")
    compare.add_argument("results", type=Path, nargs=2, metavar="FILE.json")
    return parser


def main(argv: list[str] | None = None) -> None:
    options = _parser().parse_args(argv)
    if "results" in options:
        print(_compare(*options.results))
        return
    for path in filter(None, (options.json, options.html)):
        refuse_existing(path, options.overwrite)
    result = {"machine": machine.describe(), **options.run(options)}
    print(as_text(tables_of(result)))
    if options.json:
        write_bytes(options.json, json.dumps(result, indent=1).encode())
    if options.html:
        write_bytes(options.html, as_html(result).encode(errors="replace"))


if __name__ == "__main__":
    sys.exit(run_command(main))
