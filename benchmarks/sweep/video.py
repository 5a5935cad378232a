"""The tracker on H.264 clips, from the file to its events."""

from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import av
import numpy as np

from benchmarks.site.footage import Footage, write_h264
from benchmarks.sweep.cases import Bench, Case, Timing
from benchmarks.sweep.floor import in_turns, network_calls, run_again
from benchmarks.sweep.pictures import pixels_of
from sdk import PlateReader, PlateTracker, VideoSource
from sdk.media.resizing import resize
from sdk.plates.tracking import vehicles_in

FRAMES = 50  # two seconds, which hold one key frame and one scan of the whole frame
_HEIGHTS = {"360p": 360, "720p": 720, "4K": 2160}
_CAR_IN_VIEW = range(25, 25 + FRAMES)  # of the site benchmark's footage
_STREET_EMPTY = range(150, 150 + FRAMES)


def _moving_crowd(footage: Footage) -> Iterator[np.ndarray]:
    crowd = resize(pixels_of("car", "crowd of 50"), (footage.width, footage.width * 9 // 32))
    frame = next(footage.frames(_STREET_EMPTY))
    for number in range(FRAMES):
        frame[-len(crowd) :] = np.roll(crowd, number * footage.width // 320, axis=1)
        yield frame


_SCENES: dict[str, Callable[[Footage], Iterator[np.ndarray]]] = {
    "an empty street": lambda footage: footage.frames(_STREET_EMPTY),
    "a passing car": lambda footage: footage.frames(_CAR_IN_VIEW),
    "50 moving plates": _moving_crowd,
}


def cases(bench: Bench) -> Iterator[Case]:
    """Each scene at each size."""
    reader = PlateReader(device=bench.device, threads=1)
    for scene in _SCENES:
        for name, height in _HEIGHTS.items():
            measure = partial(_time_tracking, reader, bench.folder, scene, height)
            yield Case(f"`PlateTracker` on {FRAMES} frames of", scene, name, measure)


def clip_of(folder: Path, scene: str = "a passing car", height: int = 720, plays: int = 1) -> Path:
    """A raw H.264 file that plays the scene this many times."""
    once, repeated = folder / f"{scene} {height}.h264", folder / f"{scene} {height} x{plays}.h264"
    if not once.exists():
        footage = Footage(height)
        write_h264(once, _SCENES[scene](footage), footage)
    repeated.write_bytes(once.read_bytes() * plays)
    return repeated


class ClipFloor:
    """What tracking cannot avoid for a clip. Calling it decodes every frame, and runs the tracker's networks."""

    def __init__(self, reader: PlateReader, clip: Path) -> None:
        self._clip = clip
        self.calls = network_calls(lambda: deque(vehicles_in(clip, reader, threads=1), 0))

    def __call__(self) -> None:
        with av.open(str(self._clip)) as container:
            container.streams.video[0].codec_context.thread_count = 1
            deque(container.decode(video=0), 0)
        run_again(self.calls)


def _time_tracking(reader: PlateReader, folder: Path, scene: str, height: int) -> Timing:
    clip = clip_of(folder, scene, height)

    def track() -> None:
        deque(PlateTracker(reader).follow(VideoSource(clip, threads=1)), 0)

    return in_turns(track, ClipFloor(reader, clip), rounds=2)
