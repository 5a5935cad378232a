"""`watch`: one line a vehicle."""

import argparse
import json
import os
import signal
import threading
from datetime import datetime

import cv2

from sdk.cli.drawings import save_drawing
from sdk.cli.options import make_reader
from sdk.media.drawing import draw
from sdk.media.video import frames
from sdk.plates.events import PlateEvent
from sdk.plates.tracking import PlateTracker

_UNIX_TIMES = 1e9  # no file is this many seconds long


def watch(options: argparse.Namespace) -> None:
    # Both would print the stream's address, password and all.
    os.environ["OPENCV_FFMPEG_LOGLEVEL"] = "-8"
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    tracker = PlateTracker(make_reader(options))
    stop = threading.Event()
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, lambda *_: stop.set())
    try:
        for frame, time in frames(options.source, stop):
            _show(tracker.update(frame, time), options)
    finally:
        _show(tracker.flush(), options)


def _show(events: list[PlateEvent], options: argparse.Namespace) -> None:
    for event in events:
        record = event.to_dict()
        if options.draw:
            identity = f"{options.source.rpartition('@')[2]} {event.best_time}"
            record["frame"] = str(
                save_drawing(options.draw, event.text, identity, draw(event.best_frame, [event.plate]))
            )
        time = event.first_time
        when = datetime.fromtimestamp(time).isoformat(" ", "seconds") if time > _UNIX_TIMES else f"{time:.2f} s"
        line = f"{when}\t{event.text}  {event.score:.3f}  {event.plate.colour} {event.plate.kind}"
        print(json.dumps(record, ensure_ascii=False) if options.format == "jsonl" else line, flush=True)
