"""`search`: the events that `serve --site` has stored."""

import argparse
import json
import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from sdk.cli.running import positive
from sdk.cli.tables import format_of, printable
from sdk.errors import SdkError
from sdk.files import atomic, refuse_existing
from sdk.service.database import Event
from sdk.service.search import as_csv, as_row, find_events

_FORMATS = "text", "jsonl", "csv"


def add_search_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the flags of `search`."""
    add = parser.add_argument
    add("store", type=Path, metavar="STORE", help="the folder that the site file names as `store`")
    add("--plate", metavar="PATTERN", help='? is one character and * any number, such as "*J3?A21"')
    add("--camera", metavar="NAME")
    add("--since", metavar="TIME", help="such as 2027-01-04 or 2027-01-04T08:30, in local time")
    add("--until", metavar="TIME", help="a date alone includes that day")
    add("--limit", type=positive, metavar="N", help="only the newest N")
    add("--format", choices=_FORMATS, help="default: by --out's ending, or text")
    add("--out", type=Path, metavar="FILE")
    add("--overwrite", action="store_true", help="replace --out if it exists")


def search(options: argparse.Namespace) -> None:
    """List the matching events, newest first."""
    form = options.format or format_of(options.out)
    if form not in _FORMATS:
        raise SdkError(f"`search` writes no {form}; name a .csv or .jsonl file")
    events = find_events(options.store, options.plate, options.camera, options.since, options.until)
    pieces = _formatted(islice(events, options.limit), form)
    if not options.out:
        sys.stdout.writelines(pieces)
        return
    refuse_existing(options.out, options.overwrite)
    if options.out.exists() and options.out.resolve().match("events.sqlite*"):
        raise SdkError(f"{options.out} is an event store; name another file")
    with atomic(options.out) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        file.writelines(pieces)


def _formatted(events: Iterable[Event], form: str) -> Iterator[str]:
    if form == "csv":
        return as_csv(events)
    if form == "jsonl":
        return (json.dumps(event, ensure_ascii=False) + "\n" for event in events)
    return map(_as_line, events)


def _as_line(event: Event) -> str:
    row = as_row(event)
    summary = f"{row['text']}  {row['score']:.3f}  {row['stage']}  {row['lists']}".rstrip()
    return f"{row['time']}\t{row['camera']}\t{printable(summary)}\n"
