"""`serve --site` as a process."""

import os
import resource
import socket
import sys
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.site.receiver import Receiver
from sdk.service.search import find_events
from tests.broker import broker, published, subscribed
from tests.commands import free_port, refusal, run, wait_until
from tests.drawn import TEXT, write_video
from tests.serving import serving

TOKEN = {"authorization": "Bearer open-sesame"}


def write_site(folder, scene, url, more=""):
    write_video(folder / "gate.avi", [scene] * 12)
    text = f'store = "events"\n[[webhooks]]\nurl = "{url}"\n[cameras.entry]\nsource = "gate.avi"\n{more}'
    (folder / "site.toml").write_text(text, "utf-8")
    return folder / "site.toml"


def cameras(server):
    return {camera["name"]: camera for camera in server.get("/status", headers=TOKEN).json()["cameras"]}


@pytest.fixture(scope="module")
def site(tmp_path_factory, scene):
    """A site with one good camera, and three that give no events for different reasons."""
    folder = tmp_path_factory.mktemp("site")
    (folder / "allow.csv").write_text(f"车牌号,备注\n{TEXT},张三\n", "gbk")
    (folder / "broken.mp4").write_bytes(b"no video")
    more = f"""report_left = true
        [cameras.dead]
        source = "rtsp://admin:${{PASSWORD}}@127.0.0.1:{free_port()}/gate?key=hunter2"
        [cameras.broken]
        source = "broken.mp4"
        [cameras.elsewhere]
        source = "gate.avi"
        zones = {{ corner = [0, 0, 20, 20] }}
        [lists]
        allow = "allow.csv"
        [[webhooks]]
        url = "http://user:hunter2@127.0.0.1:{free_port()}/hunter2"
        secret = "${{PASSWORD}}"
    """
    environment = {"PASSWORD": "hunter2", "EDGESIGHT_TOKEN": "open-sesame"}
    with Receiver() as receiver, serving("--site", write_site(folder, scene, receiver.url, more), env=environment) as s:
        wait_until(lambda: len(receiver.events()) == 2)
        wait_until(lambda: not {"connecting", "running"} & {camera["state"] for camera in cameras(s).values()})
        wait_until(lambda: s.get("/status", headers=TOKEN).json()["destinations"][1]["problem"])
        yield SimpleNamespace(server=s, receiver=receiver, folder=folder)


def test_the_webhook_gets_each_stage_with_its_camera_and_match(site):
    seen, left = site.receiver.events()
    assert (seen["camera"], seen["text"], seen["stage"], left["stage"]) == ("entry", TEXT, "seen", "left")
    assert seen["id"] == left["id"] and seen["event_id"] != left["event_id"]
    assert (seen["allowed"], left["allowed"]) == (True, False)
    assert seen["matches"] == [{"list": "allow", "match": "exact", "plate": TEXT, "note": "张三"}]


def test_each_camera_has_its_state_and_cause(site):
    states = cameras(site.server)
    assert [camera["state"] for camera in states.values()] == ["ended", "retrying", "failed", "ended"]
    assert "refused" in states["dead"]["cause"] and "no video" in states["broken"]["cause"]


def test_search_and_the_clean_snapshot(site, scene):
    def get(path):
        return site.server.get(path, headers=TOKEN)

    assert get("/events?plate=*7K?9Q&camera=entry").json() == {"events": site.receiver.events()[::-1], "more": False}
    assert get("/events?limit=1").json()["more"] and not get("/events?plate=ZZ").json()["events"]
    assert get("/events?format=csv").text.count(f"entry,{TEXT}") == 2
    path = site.receiver.events()[0]["snapshot"]
    snapshot = cv2.imdecode(np.frombuffer(get(path).content, np.uint8), cv2.IMREAD_COLOR)
    assert cv2.blur(cv2.absdiff(snapshot, scene), (9, 9)).max() < 30
    assert get(path.replace("snapshot", "plate")).content.startswith(b"\xff\xd8")
    assert get("/events/unknown/snapshot.jpg").status_code == 404
    for query in "text=B7", "camera=entry&camera=dead", "camera=nowhere", "since=yesterday", "limit=0":
        assert get(f"/events?{query}").status_code == 422
    assert "Traceback" not in site.server.log()


def test_all_that_is_the_sites_needs_the_token(site):
    snapshot = site.receiver.events()[0]["snapshot"]
    for path in "/events", "/events?format=csv", "/status", "/metrics", snapshot, snapshot.replace("snapshot", "plate"):
        assert site.server.get(path).status_code == 401
    assert [site.server.get(path).status_code for path in ("/", "/page/main.js", "/health")] == [200] * 3


def test_metrics(site):
    families = text_string_to_metric_families(site.server.get("/metrics", headers=TOKEN).text)
    values = {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}
    assert values["edgesight_camera_events_total", "entry"] == 2 and values["edgesight_camera_up", "dead"] == 0
    assert [value for key, value in values.items() if key[0] == "edgesight_destination_backlog"] == [0, 2]


def test_no_secret_is_shown_or_stored(site):
    shown = [site.server.get(path, headers=TOKEN).text for path in ("/status", "/events", "/metrics", "/openapi.json")]
    stored = [path.read_text("latin-1") for path in (site.folder / "events").iterdir()]
    assert "no picture from" in site.server.log() and "cannot connect" in site.server.log()
    for text in *shown, *stored, site.server.log():
        assert "hunter2" not in text and "open-sesame" not in text


def test_events_outlast_an_outage_and_a_kill(tmp_path, scene):
    with Receiver() as receiver:
        receiver.status_for = lambda _: 503
        path = write_site(tmp_path, scene, receiver.url)
        with serving("--site", path):  # which ends with SIGKILL
            wait_until(lambda: receiver.refused)
        (stored,) = find_events(tmp_path / "events")
        receiver.status_for = lambda _: 200
        with serving("--site", path) as server:
            wait_until(lambda: len(receiver.events()) == 2)  # the file is read again
            assert "another `serve`" in refusal("sdk", "serve", "--site", path, "--port", free_port(), timeout=60)
            server.process.terminate()
            assert server.process.wait(15) == 0 and "Traceback" not in server.log()
        assert receiver.events()[0] == stored


def test_mqtt_gets_what_a_killed_run_stored_and_learns_of_the_kill(tmp_path, scene):
    port = free_port()
    with Receiver() as receiver:
        path = write_site(tmp_path, scene, receiver.url, f'[mqtt]\nhost = "127.0.0.1"\nport = {port}')
        with serving("--site", path):
            wait_until(receiver.events)
        with broker(tmp_path, port), subscribed(port) as messages:
            with serving("--site", path):
                wait_until(lambda: published(messages) == [TEXT, TEXT])
            wait_until(lambda: ("edgesight/status", "offline") in messages)


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_a_store_that_cannot_grow_is_reported_and_events_still_arrive(tmp_path, scene):
    with Receiver() as receiver:
        path = write_site(tmp_path, scene, receiver.url)
        video = (tmp_path / "gate.avi").rename(tmp_path / "video.avi")
        os.mkfifo(tmp_path / "gate.avi")  # so that the car comes only once the limit is set
        with serving("--site", path) as server:
            unlimited = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
            resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (20_000, unlimited[1]))
            (tmp_path / "gate.avi").write_bytes(video.read_bytes())
            wait_until(receiver.events)
            assert server.get("/health").json()["status"] == "degraded" and "disk full" in server.log()
            resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, unlimited)
            wait_until(lambda: server.get("/health").json()["status"] == "ok")
            assert server.get("/events").json()["events"][0]["event_id"] == receiver.events()[0]["event_id"]


def test_a_busy_port_starts_no_camera(tmp_path, scene):
    with Receiver() as receiver, socket.create_server(("127.0.0.1", 0)) as taken:
        path = write_site(tmp_path, scene, receiver.url)
        result = run("sdk", "serve", "--site", path, "--port", taken.getsockname()[1], timeout=60)
    assert result.returncode != 0 and "in use" in result.stderr and not list(find_events(tmp_path / "events"))
