"""The finished records of a run, kept beside its output so that a killed run can go on."""

import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from sdk.cli.workers import Record
from sdk.errors import SdkError


class Journal:
    """A line of settings, then a line of JSON a picture: the file's stamp, and its record."""

    def __init__(self, out: Path, settings: dict[str, object], overwrite: bool) -> None:
        self.path = out.with_name(out.name + ".partial")
        self._offsets: dict[str, int] = {}
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self._file = self.path.open("a+b")
        self._file.seek(0)
        header, found = json.dumps(settings, default=str, sort_keys=True).encode() + b"\n", self._file.readline()
        if found == header:
            self._index()
        elif overwrite or header.startswith(found):
            self._file.truncate(0)
            self._file.write(header)
        else:
            self._file.close()
            raise SdkError(
                f"{self.path} is from a run with other settings; repeat those to resume, or pass --overwrite"
            )

    def _index(self) -> None:
        end = self._file.tell()
        for line in self._file:
            try:
                stamp, record = json.loads(line if line.endswith(b"\n") else b"")
            except ValueError:  # the kill tore this line
                break
            # An error's cause may have passed, so those are tried again, as are files that have changed.
            if "error" not in record and stamp == _stamp(record["path"]):
                self._offsets[record["path"]] = end
            end += len(line)
        self._file.truncate(end)

    def __contains__(self, path: str) -> bool:
        return path in self._offsets

    def add(self, record: Record) -> None:
        self._offsets[record["path"]] = self._file.seek(0, 2)
        self._file.write(json.dumps([_stamp(record["path"]), record]).encode() + b"\n")
        self._file.flush()

    def records(self, paths: Iterable[str]) -> Iterator[Record]:
        for path in paths:
            self._file.seek(self._offsets[path])
            yield json.loads(self._file.readline())[1]

    def close(self) -> None:
        self._file.close()


def _stamp(path: str) -> list[int]:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return []
    return [status.st_size, status.st_mtime_ns]
