"""`watch`: a line for each event of each vehicle."""

import argparse
import json
import os
import signal
import threading
import time
from datetime import datetime
from pathlib import Path

from sdk.cli.drawings import save_drawing
from sdk.cli.options import add_device_option, add_reader_options, add_threads_option, make_reader
from sdk.media.drawing import draw
from sdk.media.video import VideoSource
from sdk.plates.events import PlateEvent
from sdk.plates.reader import DEFAULT_MIN_SCORE
from sdk.plates.tracking import PlateTracker
from sdk.vision.tracker import FORGET_AFTER, SCAN_INTERVAL
from sdk.vision.tracker_zones import Outline

_GRACE = 3.0  # seconds after a signal in which the last events must be printed
_EXIT_BLOCKED = 1


def add_watch_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `watch`."""
    add = parser.add_argument
    add("source", metavar="VIDEO|CAMERA|URL", help="a file, a pipe or -, a camera's number, or an rtsp:// address")
    add("--format", choices=("text", "jsonl"), default="text")
    add("--draw", type=Path, metavar="DIR", help="save each event's best frame")
    add("--left", action="store_true", help="also report each vehicle as it leaves")
    add("--zone", type=_zone, action="append", default=[], metavar="NAME=X0,Y0,X1,Y1", help="report only those in one")
    add(
        "--forget-after",
        type=float,
        default=FORGET_AFTER,
        metavar="SECONDS",
        help="out of sight for this long, a vehicle is new again (default: %(default)s)",
    )
    add(
        "--scan-interval",
        type=float,
        default=SCAN_INTERVAL,
        metavar="SECONDS",
        help="between searches for new plates; 0 for fast traffic (default: %(default)s)",
    )
    add_reader_options(parser)
    add_device_option(parser)
    add_threads_option(parser)


def watch(options: argparse.Namespace) -> None:
    """Follow one source until it ends or a signal comes."""
    source = VideoSource(options.source, threads=options.threads)
    # --min-score is for events. Reads that score less still vote, and keep a vehicle in sight.
    reader = make_reader(options, min_score=min(options.min_score, DEFAULT_MIN_SCORE))
    tracker = PlateTracker(
        reader,
        forget_after=options.forget_after,
        min_score=options.min_score,
        zones=dict(options.zone),
        report_left=options.left,
        scan_interval=options.scan_interval,
    )
    _stop_on_signals(source)
    for event in tracker.follow(source):
        _show(event, source, options)


def _zone(text: str) -> tuple[str, Outline]:
    name, _, numbers = text.partition("=")
    try:
        values = [float(number) for number in numbers.split(",")]
        return name, values if len(values) == 4 else list(zip(values[::2], values[1::2], strict=True))
    except ValueError:
        expected = "NAME=X0,Y0,X1,Y1, or NAME= and the X,Y of three or more corners"
        raise argparse.ArgumentTypeError(f"expected {expected}, got {text!r}") from None


def _stop_on_signals(source: VideoSource) -> None:
    def give_up() -> None:
        time.sleep(_GRACE)
        os._exit(_EXIT_BLOCKED)  # nobody is reading the output, and an orderly exit would wait to flush it

    def stop(*_: object) -> None:
        source.stop()
        threading.Thread(target=give_up, daemon=True).start()

    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, stop)


def _show(event: PlateEvent, source: VideoSource, options: argparse.Namespace) -> None:
    record = event.to_dict()
    if options.draw:
        identity = f"{options.source.rpartition('@')[2]} {event.best_time}"
        record["frame"] = str(save_drawing(options.draw, event.text, identity, draw(event.best_frame, [event.plate])))
    start = event.first_time
    when = datetime.fromtimestamp(start).isoformat(" ", "seconds") if source.is_live else f"{start:.2f} s"
    line = f"{when}\t{event.text}  {event.score:.3f}  {event.plate.colour} {event.plate.kind}"
    line += "".join(f"  {word}" for word in (event.stage, event.direction, event.zone) if word not in (None, "unknown"))
    print(json.dumps(record, ensure_ascii=False) if options.format == "jsonl" else line, flush=True)
