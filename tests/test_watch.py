import json
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdk.media.redaction import redact
from sdk.media.video import VideoSource
from tests.commands import command, free_port, is_listening, refusal, run, succeed, wait_until
from tests.drawn import TEXT, save, write_video
from trainers.sample_scene import draw_scene

SYSTEM_PYTHON = "/usr/bin/python3"
PASSWORD = "s3cr3tword"


@pytest.fixture
def camera(tmp_path):
    probe = "import gi; gi.require_version('GstRtspServer', '1.0')"
    if not shutil.which(SYSTEM_PYTHON) or subprocess.run([SYSTEM_PYTHON, "-c", probe], capture_output=True).returncode:
        pytest.skip("needs GStreamer's RTSP server; .ci/run names the packages")
    port = free_port()

    @contextmanager
    def showing(text):
        picture = save(tmp_path / "frame.jpg", draw_scene(text))
        with subprocess.Popen(
            [SYSTEM_PYTHON, Path(__file__).with_name("rtsp_server.py"), str(port), picture, PASSWORD]
        ) as server:
            try:
                wait_until(lambda: is_listening(port))
                yield
            finally:
                server.kill()

    return f"rtsp://admin:{PASSWORD}@127.0.0.1:{port}/gate", showing


def test_a_file_gives_one_event_a_vehicle(tmp_path, scene):
    video = write_video(tmp_path / "门 口.avi", [scene] * 10 + [draw_scene("京A88K12")] * 2)
    printed = succeed("sdk", "watch", video, "--format", "jsonl", "--draw", tmp_path / "best")
    events = [json.loads(line) for line in printed.splitlines()]
    assert [(event["text"], event["first_time"]) for event in events] == [(TEXT, 0), ("京A88K12", pytest.approx(1))]
    assert all(Path(event["frame"]).exists() for event in events)


def test_what_is_no_whole_video_gives_one_line(tmp_path, scene):
    (tmp_path / "notes.mp4").write_text("no video")
    assert "no video" in refusal("sdk", "watch", tmp_path / "notes.mp4")
    assert "cannot find" in refusal("sdk", "watch", tmp_path / "missing.mp4")
    video = write_video(tmp_path / "cut.avi", [scene[:96, :128].copy()] * 200)
    video.write_bytes(video.read_bytes()[: video.stat().st_size // 3])
    assert "damaged" in refusal("sdk", "watch", video)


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
    program = """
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
    with showing(TEXT):
        printed = subprocess.check_output([command()[0], "-c", program, address], encoding="utf-8", timeout=120)
    assert f"{TEXT}  0.700" in printed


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
