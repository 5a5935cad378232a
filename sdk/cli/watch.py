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
from sdk.plates.tracking import PlateTracker

_GRACE = 3.0  # seconds after a signal in which the last events must be printed
_EXIT_BLOCKED = 1


def add_watch_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `watch`."""
    add = parser.add_argument
    add("source", metavar="VIDEO|CAMERA|URL", help="a file, a pipe or -, a camera's number, or an rtsp:// address")
    add("--format", choices=("text", "jsonl"), default="text")
    add("--draw", type=Path, metavar="DIR", help="save each event's best frame")
    add_reader_options(parser)
    add_device_option(parser)
    add_threads_option(parser)


def watch(options: argparse.Namespace) -> None:
    """Follow one source until it ends or a signal comes."""
    source = VideoSource(options.source, threads=options.threads)
    tracker = PlateTracker(make_reader(options))
    _stop_on_signals(source)
    try:
        for frame in source:
            for event in tracker.update(frame, frame.time):
                _show(event, source, options)
    finally:
        for event in tracker.flush():
            _show(event, source, options)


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
    print(json.dumps(record, ensure_ascii=False) if options.format == "jsonl" else line, flush=True)
