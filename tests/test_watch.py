"""`watch`, and live cameras."""

import json
import os
import shutil
import signal
import socket
import subprocess
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdk import ImageError, PlateTracker
from sdk.media import video
from sdk.media.redaction import redact
from sdk.media.video import VideoSource
from sdk.media.video_names import with_login_encoded
from tests.commands import command, free_port, is_listening, refusal, run, succeed, wait_until
from tests.drawn import TEXT, save, write_video
from tests.filmed import encode, textured
from trainers.sample_scene import draw_scene

SYSTEM_PYTHON = "/usr/bin/python3"
PASSWORD = "s3cr3tword"
DOUBTFUL_WATCH = """
import dataclasses, os, signal, sys, sdk
from sdk.cli.main import main
predict, calls = sdk.PlateReader.predict, []
def doubtful(self, frame):
    calls.append(1)
    if len(calls) == 5:
        os.kill(os.getpid(), signal.SIGINT)
    return [dataclasses.replace(plate, score=0.7) for plate in predict(self, frame)]
sdk.PlateReader.predict = doubtful
sys.exit(main(["watch", sys.argv[1]]))
"""


@pytest.fixture
def camera(tmp_path):
    probe = "import gi; gi.require_version('GstRtspServer', '1.0')"
    if not shutil.which(SYSTEM_PYTHON) or subprocess.run([SYSTEM_PYTHON, "-c", probe], capture_output=True).returncode:
        pytest.skip("needs GStreamer's RTSP server; .ci/run names the packages")
    port = free_port()

    @contextmanager
    def showing(text, password=PASSWORD):
        picture = save(tmp_path / "frame.jpg", draw_scene(text))
        with subprocess.Popen(
            [SYSTEM_PYTHON, Path(__file__).with_name("rtsp_server.py"), str(port), picture, password]
        ) as server:
            try:
                wait_until(lambda: is_listening(port))
                yield
            finally:
                server.kill()

    return f"rtsp://admin:{PASSWORD}@127.0.0.1:{port}/gate", showing


def test_a_file_gives_one_event_a_vehicle(tmp_path, scene):
    clip = write_video(tmp_path / "门 口.avi", [scene] * 10 + [draw_scene("京A88K12")] * 2)
    printed = succeed("sdk", "watch", clip, "--format", "jsonl", "--draw", tmp_path / "best")
    events = [json.loads(line) for line in printed.splitlines()]
    assert [(event["text"], event["first_time"]) for event in events] == [(TEXT, 0), ("京A88K12", pytest.approx(1))]
    assert all(Path(event["frame"]).exists() for event in events)


def test_what_is_no_whole_video_gives_one_line(tmp_path, scene):
    (tmp_path / "notes.mp4").write_text("no video")
    assert "no video" in refusal("sdk", "watch", tmp_path / "notes.mp4")
    assert "cannot find" in refusal("sdk", "watch", tmp_path / "missing.mp4")


def test_the_cars_of_a_damaged_file_come_before_its_error(tmp_path, scene):
    clip = write_video(tmp_path / "cut.avi", [scene] * 30)
    clip.write_bytes(clip.read_bytes()[: clip.stat().st_size // 3])
    result = run("sdk", "watch", clip)
    assert result.returncode == 1 and TEXT in result.stdout
    assert result.stderr.startswith("error: ") and "damaged" in result.stderr and result.stderr.count("\n") == 1


def test_cars_are_found_after_the_size_changes_and_on_standard_input(tmp_path, scene):
    parts = encode(tmp_path / "a.ts", textured(5, (352, 288))), encode(tmp_path / "b.ts", [scene] * 5)
    content = b"".join(part.read_bytes() for part in parts)
    printed = subprocess.check_output(command("sdk", "watch", "-"), input=content, timeout=120).decode()
    assert printed.startswith("0.") and printed.count(TEXT) == 1


def test_the_flags_reach_the_tracker(tmp_path, scene):
    clip = encode(tmp_path / "a.mp4", [scene] * 5 + [0 * scene] * 25 + [scene] * 5)
    flags = "--left", "--forget-after", 2, "--zone", "far=0,0,99,99", "--zone", "gate=400,400,900,400,650,700"
    events = [json.loads(line) for line in succeed("sdk", "watch", clip, "--format", "jsonl", *flags).splitlines()]
    assert [(event["stage"], event["zone"]) for event in events] == [("seen", "gate"), ("left", "gate")] * 2
    assert "zones.gate" in refusal("sdk", "watch", clip, "--zone", "gate=9,9,0,0")
    assert "forget_after" in refusal("sdk", "watch", clip, "--forget-after", "nan")


def test_sigterm_ends_a_watch_whose_output_is_blocked(tmp_path, scene):
    clip = encode(tmp_path / "a.mp4", [scene] * 5)
    unread, output = os.pipe()
    os.set_blocking(output, False)
    with pytest.raises(BlockingIOError):
        while True:
            os.write(output, bytes(4096))
    os.set_blocking(output, True)
    with subprocess.Popen(command("sdk", "watch", clip, "--draw", tmp_path / "best"), stdout=output) as watcher:
        try:
            wait_until(lambda: any(tmp_path.glob("best/*.jpg")))
            watcher.terminate()
            assert watcher.wait(30) == 1
        finally:
            watcher.kill()
            os.close(unread)
            os.close(output)


@contextmanager
def receiving(address):
    source = VideoSource(address)
    thread = threading.Thread(target=lambda: all(source))
    thread.start()
    try:
        yield source
    finally:
        source.stop()
        thread.join()


def test_a_refused_login_is_named_and_not_tried_again_soon(camera, caplog):
    address, showing = camera
    with showing(TEXT), receiving(address.replace(PASSWORD, "wr0ngword")) as source:
        wait_until(lambda: source.cause)
        time.sleep(1.2)  # any other failure is tried again after half a second
        assert (source.state, source.reconnects) == ("retrying", 0) and "password" in source.cause
    assert "300 s" in caplog.text and "wr0ngword" not in caplog.text + source.cause + source.name
    assert source.state == "stopped"


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("admin:pa/s?s@cam/1?a=b", "admin:pa%2Fs%3Fs@cam/1?a=b"),
        ("admin:123#@cam:554", "admin:123%23@cam:554"),
        ("admin:p@s%20s#1@cam/1", "admin:p%40s%20s%231@cam/1"),
        ("cam:554/live?user=a@b", None),
        ("[::1]/live@1", None),
        ("admin:word@cam/live@1", None),
        ("admin:pa/ss@cam/live@1", None),
    ],
)
def test_a_password_is_encoded_only_where_its_host_is_beyond_doubt(typed, meant):
    assert with_login_encoded(f"rtsp://{typed}") == f"rtsp://{meant or typed}"


def test_a_password_may_be_typed_as_it_is(camera):
    address, showing = camera
    with showing(TEXT, "p@ss#1/?"), receiving(address.replace(PASSWORD, "p@ss#1/?")) as source:
        wait_until(lambda: source.frames_decoded or source.cause)
        assert source.state == "running" and "ss" not in source.name


def test_a_closed_port_and_a_wrong_path_are_named(camera):
    address, showing = camera
    with receiving(address.replace("/gate", "/elsewhere")) as source:
        wait_until(lambda: "refused" in (source.cause or ""))
        with showing(TEXT):
            wait_until(lambda: "path" in source.cause)


def test_a_camera_that_never_answers_is_named(monkeypatch):
    monkeypatch.setattr(video, "_OPEN_TIMEOUT", 0.3)
    silent = socket.create_server(("127.0.0.1", 0))
    with silent, receiving(f"rtsp://127.0.0.1:{silent.getsockname()[1]}/gate") as source:
        wait_until(lambda: source.cause)
        assert source.cause == "no answer in time"


def test_an_unknown_protocol_is_not_retried():
    with pytest.raises(ImageError, match="unknown protocol"):
        list(VideoSource("rstp://127.0.0.1/gate"))


def test_a_live_decoder_holds_back_no_frame(tmp_path):
    content = encode(tmp_path / "a.ts", textured(80)).read_bytes()
    server = socket.create_server(("127.0.0.1", 0))
    with server, receiving(f"tcp://127.0.0.1:{server.getsockname()[1]}") as source, server.accept()[0] as connection:
        connection.sendall(content)
        wait_until(lambda: source.frames_decoded >= 78 or source.cause)  # this container ends a frame late
        assert source.state == "running"


def test_a_vehicle_leaves_when_its_camera_dies_and_times_follow_the_system_clock(camera, reader):
    address, showing = camera
    source = VideoSource(address)
    source._epoch -= 1e6  # as if the system's clock had been set after the start
    events = PlateTracker(reader, report_left=True).follow(source)
    with showing(TEXT):
        seen = next(events)
    left = next(events)
    events.close()
    assert (seen.stage, left.stage, left.id) == ("seen", "left", seen.id)
    assert abs(left.last_time - time.time()) < 100


def test_a_stream_that_restarts_is_followed_and_its_password_kept(camera, tmp_path):
    address, showing = camera
    out, err = tmp_path / "out", tmp_path / "err"
    with out.open("w") as stdout, err.open("w") as stderr:
        watcher = subprocess.Popen(command("sdk", "watch", address, "--format", "jsonl"), stdout=stdout, stderr=stderr)
    try:
        for text in TEXT, "京A88K12":
            warnings = err.read_text().count("trying again")
            wait_until(lambda before=warnings: err.read_text().count("trying again") > before)
            with showing(text):
                wait_until(lambda text=text: text in out.read_text("utf-8"))
        watcher.send_signal(signal.SIGINT)
        assert watcher.wait(30) == 0
    finally:
        watcher.kill()
    assert len(out.read_text("utf-8").splitlines()) == 2
    assert PASSWORD not in out.read_text("utf-8") + err.read_text()


def test_ctrl_c_flushes_a_vehicle_that_was_never_sure(camera, tmp_path):
    address, showing = camera
    with showing(TEXT):
        printed = subprocess.check_output([command()[0], "-c", DOUBTFUL_WATCH, address], encoding="utf-8", timeout=120)
    (line,) = printed.splitlines()
    assert TEXT in line and 0.5 < float(line.split(TEXT)[1].split()[0]) <= 0.7


def test_a_slow_consumer_gets_the_newest_frame(camera):
    address, showing = camera
    with showing(TEXT):
        stream = iter(VideoSource(address))
        first = next(stream).time
        time.sleep(3)
        second = next(stream).time
        stream.close()
    assert second - first > 1  # the very next frame is 0.1 s later


@given(
    st.text("@:/#?& x", max_size=5),
    st.sampled_from(["rtsp://admin:{}@host/1", "http://host/a?pwd={}", "rtsp://host/user=a&password={}"]),
)
def test_no_password_survives_redaction(noise, address):
    password = f"QQ{noise if '@' in address else noise.replace(' ', '')}ZZ"
    shown = redact(f"cannot open {address.format(password)}")
    assert "QQ" not in shown and "ZZ" not in shown


def test_a_usage_error_does_not_echo_the_password():
    result = run("sdk", "watch", "a.mp4", f"rtsp://admin:{PASSWORD}@127.0.0.1/gate")
    assert result.returncode == 2 and PASSWORD not in result.stderr
