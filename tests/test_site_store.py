import csv
import io
import json
import shutil
import sqlite3
import time
from contextlib import closing
from datetime import datetime
from types import SimpleNamespace

import pytest

from sdk import SdkError
from sdk.service.database import FILE_NAME
from sdk.service.retention import Limits
from sdk.service.search import as_csv, find_events, find_snapshot
from sdk.service.store import EventStore
from tests.commands import ROOT, refusal, succeed
from tests.serving import event

DAY = 86_400
ROOMY = Limits(1000 * 365 * DAY, 1e9)
CAMERAS = "entry", "exit"


def opened(folder, limits=ROOMY):
    return closing(EventStore(folder, limits))


def settle(store):
    while store.maintain():
        pass


def texts(folder, **conditions):
    return [each["text"] for each in find_events(folder, **conditions)]


@pytest.fixture
def history(tmp_path):
    with opened(tmp_path) as store:
        store.register([], CAMERAS)
        match = {"list": "allow", "match": "exact", "plate": "京J36A21", "note": "=1+1"}
        for text, camera, when, matches in [
            ("粤J35A21", "entry", "2027-01-03 23:59", []),
            ("京J36A21", "exit", "2027-01-04 08:30", [match]),
            ("粤B00001", "entry", "2027-01-05 00:00", []),
        ]:
            store.add(event(text, camera, datetime.fromisoformat(when).timestamp(), matches=matches), b"jpeg")
    return tmp_path


def test_search_by_plate_camera_and_time(history):
    assert texts(history) == ["粤B00001", "京J36A21", "粤J35A21"]
    assert texts(history, plate="*j3?a21") == ["京J36A21", "粤J35A21"]
    assert texts(history, plate="J3", camera="entry") == ["粤J35A21"]
    assert texts(history, since="2027-01-04", until="2027-01-04") == ["京J36A21"]
    moment = datetime(2027, 1, 4, 8, 30).timestamp()
    for spelling in "2027-01-04T08:30", str(moment), time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime(moment)):
        assert texts(history, until=spelling) == ["粤J35A21"]
        assert texts(history, since=spelling) == ["粤B00001", "京J36A21"]


@pytest.mark.parametrize(
    ("conditions", "cause"),
    [
        ({"camera": "entri"}, "entry, exit"),
        ({"since": "01/04/2027"}, "since"),
        ({"since": "2027-02-01", "until": "2027-01-01"}, "later"),
        ({"plate": "' OR 1=1"}, "pattern"),
    ],
)
def test_a_search_that_cannot_be_meant_is_refused(history, conditions, cause):
    with pytest.raises(SdkError, match=cause):
        find_events(history, **conditions)


def test_a_long_answer_has_each_event_once(tmp_path, monkeypatch):
    monkeypatch.setattr("sdk.service.search._BATCH", 3)
    with opened(tmp_path) as store:
        for number in range(9):
            store.add(event(f"A{number}", time=1e9 + number // 5), None)
    rows = csv.DictReader(io.StringIO("".join(as_csv(find_events(tmp_path)))))
    assert [row["text"] for row in rows] == [f"A{number}" for number in reversed(range(9))]


def test_the_command(history):
    assert succeed("sdk", "search", history, "--plate", "粤J*").startswith("2027-01-03 23:59:00\tentry\t粤J35A21")
    assert json.loads(succeed("sdk", "search", history, "--limit", 1, "--format", "jsonl"))["text"] == "粤B00001"
    out = history / "found.csv"
    succeed("sdk", "search", history, "--camera", "exit", "--out", out)
    (row,) = csv.DictReader(out.read_text("utf-8-sig").splitlines())
    assert (row["time"], row["lists"], row["note"]) == ("2027-01-04 08:30:00", "allow exact 京J36A21", "'=1+1")
    assert "--overwrite" in refusal("sdk", "search", history, "--out", out)
    assert "no event store" in refusal("sdk", "search", history / "elsewhere")


def test_old_events_go_but_not_before_they_are_delivered(tmp_path):
    with opened(tmp_path, Limits(DAY, 1e9)) as store:
        store.register(["backend"], CAMERAS)
        for text, age in ("SENT", 3 * DAY), ("WAITING", 2 * DAY), ("NEW", 0):
            store.add(event(text, time=time.time() - age), f"picture of {text}".encode())
        store.mark_delivered("backend", "entry", 1)
        settle(store)
        kept = [(each["text"], bool(each["snapshot"])) for each in find_events(tmp_path)]
    assert kept == [("NEW", True), ("WAITING", False)]
    content = (tmp_path / FILE_NAME).read_bytes()
    assert b"SENT" not in content and b"picture of WAITING" not in content


def test_a_flooding_camera_displaces_only_its_own_snapshots(tmp_path):
    with opened(tmp_path, Limits(DAY, 1e6)) as store:
        quiet, flood = event(camera="exit"), [event() for _ in range(60)]
        for each in quiet, *flood:
            store.add(each, bytes(50_000))
        settle(store)
    assert (tmp_path / FILE_NAME).stat().st_size <= 1e6
    assert len(texts(tmp_path)) == 61
    kept = [bool(find_snapshot(tmp_path, each["event_id"])) for each in (quiet, flood[0], flood[-1])]
    assert kept == [True, False, True]


def test_events_alone_do_not_outgrow_the_limit(tmp_path):
    with opened(tmp_path, Limits(DAY, 1e6)) as store:
        for number in range(120):
            store.add(event(f"A{number}", zone="x" * 10_000), b"jpeg")
        settle(store)
        assert store.size() <= 1e6
    newest, *_, oldest = find_events(tmp_path)
    assert newest["text"] == "A119" and newest["snapshot"] and oldest["text"] != "A0"


def test_a_nearly_full_disk_costs_snapshots_and_is_reported(tmp_path, monkeypatch):
    with opened(tmp_path) as store:
        store.add(event(), bytes(50_000))
        monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**6))
        settle(store)
        assert "nearly full" in store.problem
    assert [each["snapshot"] for each in find_events(tmp_path)] == [None]


def test_on_a_full_disk_events_wait_in_memory_and_can_be_sent(tmp_path, caplog):
    with opened(tmp_path) as store:
        store.register(["backend"], CAMERAS)
        store._database.execute("PRAGMA max_page_count = 1")  # SQLite then answers as on a full disk
        for text in "A1", "A2":
            store.add(event(text), bytes(50_000))
        assert "the disk is full; 2 events are only in memory" in store.problem
        assert caplog.text.count("the disk is full") == 1
        assert [store.next_event("entry", after)[1]["text"] for after in (0, 1)] == ["A1", "A2"]
        store.mark_delivered("backend", "entry", 1)
        store._database.execute("PRAGMA max_page_count = 1000000")
        settle(store)
        assert store.problem is None and store.backlog("backend") == 1
    assert [bool(each["snapshot"]) for each in find_events(tmp_path)] == [True, True]


def test_a_corrected_address_inherits_the_backlog_and_an_added_one_does_not(tmp_path, caplog):
    with opened(tmp_path) as store:
        store.register(["mistyped"], CAMERAS)
        store.add(event(), None)
        store.register(["corrected"], ["renamed"])
        store.register(["corrected", "added"], ["renamed"])
        assert (store.backlog("corrected"), store.backlog("added")) == (1, 0)
        store.register(["added"], ["renamed"])
        assert "1 events will not be sent" in caplog.text


def test_a_second_writer_is_refused(tmp_path):
    with opened(tmp_path), pytest.raises(SdkError, match="another `serve`"):
        opened(tmp_path)


@pytest.mark.parametrize(("pragma", "cause"), [("user_version = 2", "format 2"), ("application_id = 0", "another")])
def test_a_newer_or_foreign_database_is_left_alone(history, pragma, cause):
    with closing(sqlite3.connect(history / FILE_NAME)) as database:
        database.execute(f"PRAGMA {pragma}")
    before = (history / FILE_NAME).read_bytes()
    for use in opened, find_events:
        with pytest.raises(SdkError, match=cause):
            use(history)
    assert (history / FILE_NAME).read_bytes() == before


def test_a_store_of_format_1_opens_whole(tmp_path):
    folder = shutil.copytree(ROOT / "tests" / "stored" / "events-1", tmp_path / "events")
    with opened(folder) as store:
        delivered = store.register(["mqtt"], CAMERAS)
        assert store.backlog("mqtt") == 1
        _, waiting = store.next_event("exit", delivered["mqtt", "exit"])
        store.add(event("A1"), None)
    assert (waiting["text"], waiting["matches"][0]["note"]) == ("粤B7K29Q", "张三")
    assert find_snapshot(folder, waiting["event_id"])[1].startswith(b"\xff\xd8")
    assert "".join(as_csv(find_events(folder, plate="*7K?9Q"))).count("allow exact") == 2
    assert len(texts(folder)) == 3
