"""The finished records of a run, kept beside its output so that a killed run can go on."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from sdk.cli.jobs import Record
from sdk.errors import SdkError
from sdk.files import open_beside, resolve_output, try_lock

FORMAT = 2  # raise it when records change, so that no table mixes two shapes


class Journal:
    """A line of format and settings, then a line of JSON a file: its path, its size and time, and its records.

    It is locked while it is open, and removed when its `with` block succeeds.
    """

    def __init__(self, out: Path, settings: dict[str, object], overwrite: bool) -> None:
        target = resolve_output(out)
        target.parent.mkdir(parents=True, exist_ok=True)
        self._path = target.with_name(target.name + ".partial")
        self._offsets: dict[str, int] = {}
        self._file = open_beside(target, self._path)
        try:
            if not try_lock(self._file):
                raise SdkError(f"another run is writing {out}; wait for it, or choose another --out")
            header = json.dumps({"journal_format": FORMAT, **settings}, default=str, sort_keys=True)
            self._resume_or_start(header.encode() + b"\n", overwrite)
        except BaseException:
            self._file.close()
            raise

    def _resume_or_start(self, header: bytes, overwrite: bool) -> None:
        self._file.seek(0)
        found = self._file.readline()
        if found == header:
            self._index()
        elif overwrite or header.startswith(found):  # a kill can tear the header too
            self._file.truncate(0)
            self._file.write(header)
            self._file.flush()
        elif f'"journal_format": {FORMAT}'.encode() not in found:
            raise SdkError(f"{self._path} is not from this version of edgesight; pass --overwrite to start afresh")
        else:
            raise SdkError(
                f"{self._path} is from a run with other settings or model files; "
                "repeat those to resume, or pass --overwrite"
            )

    def _index(self) -> None:
        end = self._file.tell()
        for line in self._file:
            try:
                path, stamp, records = json.loads(line if line.endswith(b"\n") else b"")
            except ValueError:  # the kill tore this line
                break
            # An error's cause may have passed, so those are tried again, as are files that have changed.
            if stamp == _stamp(path) and not any("error" in record for record in records):
                self._offsets[path] = end
            end += len(line)
        self._file.truncate(end)

    def __enter__(self) -> "Journal":
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        with self._file:
            if error_type:
                return
            self._file.truncate(0)  # Windows removes no open file, and another run may get in between
        with suppress(OSError):
            self._path.unlink()

    def __contains__(self, path: str) -> bool:
        return path in self._offsets

    def add(self, path: str, records: list[Record]) -> None:
        """Keep a file's records."""
        self._offsets[path] = self._file.seek(0, os.SEEK_END)
        self._file.write(json.dumps([path, _stamp(path), records]).encode() + b"\n")
        self._file.flush()

    def records(self, paths: Iterable[str]) -> Iterator[Record]:
        """The records of these files, in their order."""
        for path in paths:
            self._file.seek(self._offsets[path])
            _, _, records = json.loads(self._file.readline())
            yield from records


def _stamp(path: str) -> list[int]:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return []
    return [status.st_size, status.st_mtime_ns]
