"""What a folder job does with one file. A job is pickled, to be sent to its workers."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sdk.cli.drawings import save_drawing
from sdk.errors import ImageError
from sdk.media.drawing import draw
from sdk.media.frame import Frame
from sdk.media.listing import is_video
from sdk.media.pictures import ImageLike, open_pages, refuse_special_file
from sdk.plates.pattern import PlatePattern
from sdk.plates.reader import PlateReader
from sdk.plates.tracking import vehicles_in
from sdk.results import Plate, to_record

Record = dict[str, Any]  # one line of `--format jsonl`

_EVENT_FIELDS = "text", "score", "first_time", "last_time", "best_time", "frames", "direction"


@dataclass(frozen=True)
class Job:
    """Runs a predictor on a picture. `list_name` is the key for its results, if it gives a list of them."""

    predict: Callable[[Frame], Any]
    device: str
    drawings: Path | None
    list_name: str = "detections"

    def __call__(self, path: str) -> list[Record]:
        """The file's records, without its path: one for each page, and one for an error after what could be read."""
        records: list[Record] = []
        try:
            for record in self._records(path):
                records.append(record)
        except ImageError as error:
            records.append({"error": str(error)})
        return records

    def _records(self, path: str) -> Iterator[Record]:
        for page, frame in open_pages(path):
            result = self._select(self.predict(frame))
            if result is None:
                continue
            self._save_drawing(path, f" page {page}" if page else "", frame, result)
            record = to_record(result, self.list_name)
            yield {"page": page} | record if page else record

    def _select(self, result: Any) -> Any:
        """What is to be reported of a picture's result, or None to leave the picture out."""
        return result

    def _save_drawing(self, path: str, part: str, image: ImageLike, result: Any) -> None:
        if self.drawings:
            save_drawing(self.drawings, Path(path).stem + part, os.path.abspath(path) + part, draw(image, result))


@dataclass(frozen=True, kw_only=True)
class PlatesJob(Job):
    """Reads the plates of a picture or the vehicles of a video, and keeps those that fit the pattern."""

    reader: PlateReader
    pattern: PlatePattern | None

    def _records(self, path: str) -> Iterator[Record]:
        return self._video_records(path) if is_video(path) else super()._records(path)

    def _select(self, result: list[Plate]) -> list[Plate] | None:
        if self.pattern is None:
            return result
        return [plate for plate in result if self.pattern.matches(plate.text)] or None

    def _video_records(self, path: str) -> Iterator[Record]:
        """One record whose plates are the vehicles, each at its best frame and with its times."""
        refuse_special_file(path)
        vehicles, failure = [], None
        try:
            for event in vehicles_in(Path(path), self.reader):
                if self.pattern is None or self.pattern.matches(event.text):
                    self._save_drawing(path, f" {event.best_time:.2f}s {event.id}", event.best_frame, [event.plate])
                    vehicles.append(event.plate.to_dict() | {name: getattr(event, name) for name in _EVENT_FIELDS})
        except ImageError as error:
            failure = error
        if vehicles or not (failure or self.pattern):
            yield {"plates": sorted(vehicles, key=lambda vehicle: vehicle["first_time"])}
        if failure:
            raise failure
