"""Allow and deny lists: keeping them up to date with their files, and matching a read against them."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Literal

from sdk.errors import SdkError
from sdk.plates.pattern import search_key, tidy
from sdk.results import Result
from sdk.service.list_file import Entries, read_list
from sdk.vision.scores import SURE

_log = logging.getLogger(__name__)
_ROWS_SHOWN = 5


@dataclass(frozen=True)
class Match(Result):
    """An entry of a list that a read is, or may be."""

    list: str  # "allow" or "deny"
    match: Literal["exact", "expired", "near"]
    plate: str  # as listed
    note: str


def is_allowed(matches: Iterable[Match]) -> bool:
    """Whether a barrier may open: the plate is exactly on the allow list, and not exactly on the deny list."""
    return {each.list for each in matches if each.match == "exact"} == {"allow"}


class PlateList:
    """One list. `refresh` follows its file, and keeps the last good entries while the file is missing or bad.

    Dates of expiry count only on the allow list, so that a misread date can never open a barrier.
    """

    def __init__(self, name: str, path: Path) -> None:
        self.name, self._path = name, path
        self._has_expiry = name == "allow"
        self.problem: str | None = None
        self._loaded_version = self._seen_version = self._version()
        self._load()

    def __len__(self) -> int:
        return len(self._index.entries.notes)

    def match(self, text: str, score: float) -> list[Match]:
        """The entries that a read matches. Only a sure read of the very same plate is exact; it needs no near ones."""
        index, text = self._index, tidy(text)
        notes, last_days = index.entries.notes, index.entries.last_days
        if score >= SURE:
            same = [plate for plate in index.plates_by_key.get(search_key(text), ()) if _is_same(plate, text)]
            if same:
                plate = max(same, key=last_days.__getitem__)
                has_expired = self._has_expiry and last_days[plate] < date.today()
                return [Match(self.name, "expired" if has_expired else "exact", plate, notes[plate])]
        return [Match(self.name, "near", plate, notes[plate]) for plate in index.near(text)]

    def refresh(self) -> None:
        """Read the file again if it has changed, and then stayed as it is since the last call: saving takes time."""
        version = self._version()
        has_settled, self._seen_version = version == self._seen_version, version
        if not has_settled or version == self._loaded_version:
            return
        try:
            self._load()
            self._loaded_version = version
            _log.info("the %s list now has %d plates", self.name, len(self))
        except SdkError as error:
            self._loaded_version = version
            self._report(f"{error}; the last good list stays in force")
        except OSError as error:  # Windows locks a file for a while, so the next call tries again
            self._report(f"cannot read {self._path.name}: {error.strerror}; the last good list stays in force")

    def _version(self) -> tuple[int, ...] | None:
        try:
            status = self._path.stat()
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def _load(self) -> None:
        entries = read_list(self._path)
        self._index = _Index(entries)  # in one step, since cameras match from other threads
        self.problem = None
        problems = []
        if entries.skipped_rows:
            problems.append(
                f"has no usable plate in {_name_rows(entries.skipped_rows)}; "
                "expected one plate a cell, and a file saved as CSV UTF-8"
            )
        elif not entries.notes:  # which may be meant, or what a failed export has left
            problems.append("lists no plate")
        if entries.undated_rows and self._has_expiry:
            problems.append(
                f"has an unclear date in {_name_rows(entries.undated_rows)}, which counts as expired; "
                "write it as 2027-03-31"
            )
        if problems:
            self._report(f"{self._path.name} {'; it '.join(problems)}")

    def _report(self, problem: str) -> None:
        if problem != self.problem:
            _log.warning("the %s list: %s", self.name, problem)
        self.problem = problem


class _Index:
    def __init__(self, entries: Entries) -> None:
        self.entries = entries
        self.plates_by_key: dict[str, list[str]] = {}
        for plate in entries.notes:
            self.plates_by_key.setdefault(search_key(plate), []).append(plate)
        self._alphabet = sorted(set("".join(self.plates_by_key)))

    def near(self, text: str) -> list[str]:
        """The plates within one character of the text, the closest first. The list's length does not slow it."""
        keys = dict.fromkeys(self._within_one_edit(search_key(text)))
        return [plate for key in keys for plate in self.plates_by_key.get(key, ())]

    def _within_one_edit(self, key: str) -> Iterator[str]:
        yield key
        for at in range(len(key) + 1):
            yield key[:at] + key[at + 1 :]
            for character in self._alphabet:
                yield key[:at] + character + key[at + 1 :]
                yield key[:at] + character + key[at:]


def _name_rows(numbers: list[int]) -> str:
    more = f" and {len(numbers) - _ROWS_SHOWN} more" if len(numbers) > _ROWS_SHOWN else ""
    return f"row {', '.join(map(str, numbers[:_ROWS_SHOWN]))}{more}"


def _is_same(listed: str, read: str) -> bool:
    """For two plates with one search key. A Chinese plate has a 0 or 1 wherever O or I was typed in its serial.

    Elsewhere, O and 0 can tell two cars apart.
    """
    is_chinese = any("\u4e00" <= character <= "\u9fff" for character in read)
    return is_chinese or listed == read
