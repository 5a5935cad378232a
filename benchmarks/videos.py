"""`videos`: the tracker on labelled videos: its events at several frame rates, and its cost beside decoding alone."""

import argparse
import json
import tempfile
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from benchmarks.models import SAMPLE
from benchmarks.timing import cpu_milliseconds
from sdk import Plate, PlateEvent, PlateReader, PlateTracker
from sdk.errors import DataError
from sdk.media.frame import Frame
from sdk.media.pictures import load_image
from sdk.media.video import VideoSource
from sdk.results import Box
from sdk.vision.scores import SURE

Row = dict[str, Any]

_PARTS = "events", "starts", "cost"
_SLOW_RATES = 5, 2  # frames a second
_LATE_START_SECONDS = 4.0  # for which a tracker that starts midway is run; by then it has what any other has
_IDLE_SIZE, _IDLE_RATE, _IDLE_SECONDS, _IDLE_BIT_RATE = (1920, 1080), 25, 8, 4_000_000
_ROUNDS = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `videos`."""
    parser.add_argument("--data", type=Path, required=True, metavar="DIR", help="videos, and their labels.jsonl")
    parser.add_argument("--parts", nargs="+", choices=_PARTS, default=_PARTS, help="default: all")


def run(options: argparse.Namespace) -> dict[str, Any]:
    """Measure the parts that were asked for."""
    clips, reader = read_clips(options.data), PlateReader(device=options.device, threads=options.threads)
    tables = {}
    if "events" in options.parts:
        tables["Vehicles at the full rate"] = [score_full_rate(clip, reader) for clip in clips]
    if "starts" in options.parts:
        tables["From every starting frame"] = [row for clip in clips for row in score_every_start(clip, reader)]
    if "cost" in options.parts:
        tables["CPU time"] = measure_cost(clips, reader)
    return {"tables": tables}


@dataclass(frozen=True)
class Clip:
    """A video, and the texts of all its vehicles."""

    path: Path
    texts: frozenset[str]

    def wrong_and_sure(self, events: list[PlateEvent]) -> list[str]:
        """The texts that would open a barrier for a vehicle that was not there."""
        return [event.text for event in events if event.score >= SURE and event.text not in self.texts]


def read_clips(folder: Path) -> list[Clip]:
    """From the folder's labels.jsonl, whose lines are {"video": NAME, "plates": [{"text": TEXT}, ...]}."""
    try:
        rows = map(json.loads, filter(str.strip, (folder / "labels.jsonl").read_text("utf-8-sig").splitlines()))
        return [Clip(folder / row["video"], frozenset(plate["text"] for plate in row["plates"])) for row in rows]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise DataError(f"{folder} needs a labels.jsonl that lists each video and its plates ({error!r})") from error


def score_full_rate(clip: Clip, reader: PlateReader) -> Row:
    """A vehicle is once and right if one id ends with its text."""
    events = list(PlateTracker(reader).follow(VideoSource(clip.path, threads=1)))
    last_events = {event.id: event for event in events}.values()
    counts = Counter(event.text for event in last_events)
    right = {event.text for event in last_events if counts[event.text] == 1} & clip.texts
    return {
        "clip": clip.path.name,
        "vehicles": len(clip.texts),
        "once and right": len(right),
        "of those sure": sum(event.text in right and event.score >= SURE for event in last_events),
        "corrected": sum(event.stage == "corrected" for event in events),
        "wrong and sure": len(clip.wrong_and_sure(events)),
        "others": ", ".join(f"{event.text} {event.score:.2f}" for event in last_events if event.text not in right),
    }


class _SharedReads:
    """Reads each frame once, whole, for the many trackers that are shown it."""

    def __init__(self, reader: PlateReader) -> None:
        self._reader = reader
        self._frame: Frame | None = None
        self._plates: list[Plate] = []

    def predict(self, frame: Frame, *, within: Box | None = None) -> list[Plate]:
        if frame is not self._frame:
            self._frame, self._plates = frame, self._reader.predict(frame)
        left, top, right, bottom = within or (0, 0, frame.width, frame.height)
        centres = [((plate.box[0] + plate.box[2]) / 2, (plate.box[1] + plate.box[3]) / 2) for plate in self._plates]
        inside = [left <= x <= right and top <= y <= bottom for x, y in centres]
        return [plate for plate, is_inside in zip(self._plates, inside, strict=True) if is_inside]


class _Starts:
    """Trackers that take every `step`th frame of a clip, one of them starting at each frame.

    Those of the first `step` frames run to the clip's end, with the real reader.
    """

    def __init__(self, clip: Clip, step: int, reader: PlateReader, shared: _SharedReads) -> None:
        self._clip, self._step, self._shared = clip, step, shared
        self._whole_runs = [(PlateTracker(reader), list[PlateEvent]()) for _ in range(step)]
        self._late_runs: list[deque[tuple[float, PlateTracker]]] = [deque() for _ in range(step)]
        self._frames = 0
        self._wrong: list[str] = []

    def show(self, frame: Frame, seconds: float) -> None:
        tracker, events = self._whole_runs[self._frames % self._step]
        events += tracker.update(frame, seconds)
        late_runs = self._late_runs[self._frames % self._step]
        if self._frames >= self._step:
            late_runs.append((seconds, PlateTracker(self._shared)))
        while late_runs and seconds - late_runs[0][0] > _LATE_START_SECONDS:
            late_runs.popleft()
        for _, tracker in late_runs:
            self._wrong += self._clip.wrong_and_sure(tracker.update(frame, seconds))
        self._frames += 1

    def finish(self) -> Row:
        for late_runs in self._late_runs:
            self._wrong += self._clip.wrong_and_sure([event for _, tracker in late_runs for event in tracker.flush()])
        found = sure = extra = 0
        for tracker, events in self._whole_runs:
            events += tracker.flush()
            self._wrong += self._clip.wrong_and_sure(events)
            last_events = {event.id: event for event in events}.values()
            texts = {event.text for event in last_events} & self._clip.texts
            found, extra = found + len(texts), extra + len(last_events) - len(texts)
            sure += len({event.text for event in last_events if event.score >= SURE} & self._clip.texts)
        return {
            "starts": self._frames,
            "wrong and sure": len(self._wrong),
            "passes": len(self._clip.texts) * self._step,
            "right": found,
            "right and sure": sure,
            "extra vehicles": extra,
            "wrong texts": " ".join(sorted(set(self._wrong))),
        }


def score_every_start(clip: Clip, reader: PlateReader) -> list[Row]:
    """The clip at its own rate and at slower ones, from every starting frame."""
    times = [frame.time for frame in VideoSource(clip.path, threads=1)]
    own_rate = (len(times) - 1) / times[-1] if times[-1] else 1
    shared = _SharedReads(reader)
    steps = {"full": 1} | {f"{rate} a second": max(round(own_rate / rate), 1) for rate in _SLOW_RATES}
    runs = {name: _Starts(clip, step, reader, shared) for name, step in steps.items()}
    for frame in VideoSource(clip.path, threads=1):
        for run in runs.values():
            run.show(frame, frame.time)
    return [{"clip": clip.path.name, "rate": name, **run.finish()} for name, run in runs.items()]


def measure_cost(clips: list[Clip], reader: PlateReader) -> list[Row]:
    """CPU seconds to follow each clip, and to decode it alone: the least of a few interleaved rounds."""
    rows = [_cost_of(clip.path.name, clip.path, reader) for clip in clips]
    decoding, following = (sum(row[column] for row in rows) for column in ("decoding s", "following s"))
    rows.append({"clip": "all these", "decoding s": decoding, "following s": following, "ratio": following / decoding})
    with tempfile.TemporaryDirectory() as folder:
        rows.append(_cost_of("idle 1080p", _film_idle_scene(Path(folder, "idle.mp4")), reader))
    return rows


def _cost_of(name: str, path: Path, reader: PlateReader) -> Row:
    decoding = following = float("inf")
    for _ in range(_ROUNDS):
        tracker = PlateTracker(reader)
        decoding = min(decoding, _cpu_seconds(iter, path))
        following = min(following, _cpu_seconds(tracker.follow, path))
    read = 100 * tracker.frames_read / tracker.frames_seen
    return {
        "clip": name,
        "decoding s": decoding,
        "following s": following,
        "ratio": following / decoding,
        "% read": read,
    }


def _cpu_seconds(consume: Callable[[VideoSource], Any], path: Path) -> float:
    return cpu_milliseconds(deque, consume(VideoSource(path, threads=1)), 0) / 1000


def _film_idle_scene(path: Path) -> Path:
    """A scene with no plate, as a camera sends it: H.264 with sensor noise, and a keyframe every two seconds."""
    import av

    photo = load_image(SAMPLE)
    scene = cv2.resize(photo[: len(photo) // 2], _IDLE_SIZE)
    rng = np.random.default_rng(0)
    grain = rng.normal(0, 3, (_IDLE_SIZE[1] + 200, _IDLE_SIZE[0], 1)).round().astype(np.int8).repeat(3, 2)
    with av.open(str(path), "w") as container:
        options = {"preset": "superfast", "tune": "zerolatency", "g": str(2 * _IDLE_RATE), "threads": "1"}
        stream = container.add_stream("libx264", _IDLE_RATE, options=options)
        stream.codec_context.width, stream.codec_context.height = _IDLE_SIZE
        stream.codec_context.bit_rate = _IDLE_BIT_RATE
        for offset in rng.integers(200, size=_IDLE_RATE * _IDLE_SECONDS):
            pixels = cv2.add(scene, grain[offset : offset + _IDLE_SIZE[1]], dtype=cv2.CV_8U)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "bgr24")))
        container.mux(stream.encode())
    return path
