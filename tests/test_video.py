"""Reading recordings: whole ones whole, and damaged ones as far as they go."""

import functools
import http.server
import math
import os
import struct
import subprocess
import sys
import threading

import numpy as np
import pytest

from sdk import ImageError
from sdk.media import video_decoding
from sdk.media.video import DamagedVideoError, VideoSource
from tests.filmed import encode, overwrite, packet_places, textured

needs_posix = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's file names and pipes")


def times(path, **options):
    return [round(frame.time, 2) for frame in VideoSource(path, **options)]


def tenths(count):
    return [number / 10 for number in range(count)]


def read_damaged(path, threads=1):
    """The times that came, and the error that followed them."""
    found = []
    with pytest.raises(DamagedVideoError) as error:
        for frame in VideoSource(path, threads=threads):
            found.append(frame.time)
    return found, str(error.value)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.flv", "a.avi", "a.h264"])
def test_a_whole_file_gives_every_frame_with_its_time(tmp_path, name):
    source = VideoSource(encode(tmp_path / name, textured(20)))
    assert [round(frame.time, 2) for frame in source] == tenths(20)
    assert (source.state, source.cause, source.is_live, source.frames_decoded) == ("ended", None, False, 20)


@pytest.mark.parametrize("codec", ["libx264", "mjpeg", "ffv1"])
def test_colours_and_luma_are_those_of_the_picture(tmp_path, codec):
    picture = np.zeros((50, 70, 3), np.uint8)
    picture[:, :30], picture[:, 30:] = (200, 60, 20), (235, 235, 235)
    (frame,) = VideoSource(encode(tmp_path / "a.mkv", [picture], codec))
    assert np.abs(frame.pixels().astype(int) - picture)[:, np.r_[:24, 36:70]].max() < 8
    assert frame.luma().shape == (50, 70) and frame.luma()[:, :24].max() < 90 < 200 < frame.luma()[:, 36:].min()


def test_the_size_may_change_midway(tmp_path):
    parts = [encode(tmp_path / f"{size[0]}.ts", textured(20, size)) for size in [(352, 288), (640, 360)]]
    (tmp_path / "both.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    frames = list(VideoSource(tmp_path / "both.ts"))
    assert [frame.pixels().shape[:2] for frame in frames] == [(288, 352)] * 20 + [(360, 640)] * 20
    assert [round(frame.time, 2) for frame in frames] == tenths(40)


@pytest.mark.parametrize("threads", [1, 2])
def test_reading_goes_on_past_a_corrupt_packet(tmp_path, threads):
    path = encode(tmp_path / "a.mp4", textured(40))
    overwrite(path, packet_places(path)[12][0], b"\xff" * 64)
    found, message = read_damaged(path, threads)
    assert found[-1] == pytest.approx(3.9) and len(found) >= 37
    assert "from 1." in message


def test_a_hole_that_the_demuxer_passes_over_is_told(tmp_path):
    path = encode(tmp_path / "a.mkv", textured(60), cluster_time_limit="900")
    overwrite(path, packet_places(path)[21][0] - 8, bytes(64))
    found, message = read_damaged(path)
    assert found[-1] == pytest.approx(5.9) and len(found) < 60 and "from 2." in message


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi", "a.flv"])
def test_a_file_that_is_cut_short_gives_its_frames_and_says_so(tmp_path, name):
    path = encode(tmp_path / name, textured(80), **({"movflags": "faststart"} if name == "a.mp4" else {}))
    path.write_bytes(path.read_bytes()[: int(0.85 * path.stat().st_size)])
    found, message = read_damaged(path)
    assert len(found) > 60 and "it ends at 6." in message


@pytest.mark.parametrize("name", ["a.ts", "a.m2ts"])
def test_so_does_an_mpeg_ts_file_though_it_states_no_length(tmp_path, name):
    path = encode(tmp_path / name, textured(20))
    whole, between_frames = path.read_bytes(), packet_places(path)[15][0]
    for kept in 5, 100, 187:  # bytes of the next frame, which leave those before it unharmed
        path.write_bytes(whole[: between_frames + kept])
        found, message = read_damaged(path)
        assert len(found) == 15 and "cut off at 1.4 s" in message
    for content in whole, whole[100:], whole + bytes(1000):
        path.write_bytes(content)
        assert times(path)[-1] > 1


def test_an_mp4_without_its_index_names_the_cause(tmp_path):
    path = encode(tmp_path / "a.mp4", textured(20))
    path.write_bytes(path.read_bytes()[: int(0.85 * path.stat().st_size)])
    source = VideoSource(path)
    with pytest.raises(ImageError, match="index"):
        list(source)
    assert source.state == "failed" and "index" in source.cause


def test_a_clip_that_was_trimmed_without_encoding_is_whole(tmp_path):
    # Such a clip keeps the frames since the last keyframe, with stamps before its start.
    assert times(encode(tmp_path / "a.mp4", textured(60), keyframe_every=100, first_stamp=-45)) == tenths(15)


def test_sound_may_outlast_the_pictures(tmp_path):
    assert times(encode(tmp_path / "a.mkv", textured(10), sound_seconds=9)) == tenths(10)


def test_a_recording_may_start_between_keyframes(tmp_path):
    path = encode(tmp_path / "a.ts", textured(20))
    path.write_bytes(path.read_bytes()[packet_places(path)[2][0] :])
    assert len(times(path)) == 15


@needs_posix
@pytest.mark.parametrize("name", ["gate-08:00.mp4", os.fsdecode("门口.mp4".encode("gbk")), "100%d.mp4", "0"])
def test_any_name_will_do(tmp_path, monkeypatch, name):
    encode(tmp_path / "a.mp4", textured(3)).rename(tmp_path / name)
    monkeypatch.chdir(tmp_path)
    assert times(name) == tenths(3)


def test_a_title_need_not_be_utf8(tmp_path):
    path = encode(tmp_path / "a.mp4", textured(3))
    overwrite(path, path.read_bytes().rindex(b"Lavf"), "门口".encode("gbk"))
    assert times(path) == tenths(3)


@pytest.mark.parametrize(("matrix", "turns"), [((0, 1, -1, 0), -1), ((-1, 0, 0, -1), 2), ((0, -1, 1, 0), 1)])
def test_rotation_is_applied(tmp_path, matrix, turns):
    path = encode(tmp_path / "a.mp4", textured(1))
    (stored,) = VideoSource(path)
    a, b, c, d = (each << 16 for each in matrix)
    overwrite(path, path.read_bytes().index(b"tkhd") + 44, struct.pack(">5i", a, b, 0, c, d))
    (frame,) = VideoSource(path)
    assert (frame.pixels() == np.rot90(stored.pixels(), turns)).all()
    assert (frame.luma() == np.rot90(stored.luma(), turns)).all()
    assert (frame.height, frame.width) == frame.luma().shape


@needs_posix
def test_a_pipe_is_read_once_and_whole(tmp_path):
    content = encode(tmp_path / "a.ts", textured(30)).read_bytes()
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_bytes, args=(content,), daemon=True).start()
    assert times(tmp_path / "pipe") == tenths(30)


@needs_posix
def test_a_silent_pipe_can_be_stopped(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    source = VideoSource(tmp_path / "pipe")
    threading.Timer(0.3, source.stop).start()
    assert list(source) == [] and source.state == "stopped"
    (tmp_path / "pipe").write_bytes(b"")  # lets the receiving thread go


def test_a_file_on_a_web_server_is_a_recording(tmp_path):
    encode(tmp_path / "a.mp4", textured(30), movflags="faststart")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            assert times(f"http://127.0.0.1:{server.server_port}/a.mp4") == tenths(30)
        finally:
            server.shutdown()


@pytest.mark.parametrize(("name", "content"), [("a.mp4", ""), ("a.avi", "no video"), ("a.txt", "notes\n" * 500)])
def test_what_is_no_video_is_refused(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    with pytest.raises(ImageError, match="no video"):
        times(tmp_path / name)


def test_a_missing_file_or_a_folder_is_refused_at_once(tmp_path):
    for path, message in (tmp_path / "a.mp4", "cannot find"), (tmp_path, "is a folder"):
        with pytest.raises(ImageError, match=message):
            VideoSource(path)


def test_pyav_is_imported_only_to_read_a_video():
    program = "import sys, sdk, sdk.cli.main, sdk.media.video; assert 'av' not in sys.modules"
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_live_decoder_that_is_flooded_takes_only_keyframes(tmp_path, monkeypatch):
    path = encode(tmp_path / "a.ts", textured(20))
    monkeypatch.setattr(video_decoding, "_WAIT", math.inf)  # every packet has arrived already
    for most, count in (math.inf, 20), (-1, 4):
        monkeypatch.setattr(video_decoding, "_MOST_UNRESTED", most)
        with video_decoding.open_container(str(path)) as container:
            frames = video_decoding.live_frames(container, container.streams.video[0])
            assert sum(frame is not None for frame in frames) == count


@pytest.mark.parametrize(
    ("reading", "decoding", "is_late", "is_flooded"),
    [(0.035, 0.005, False, False), (0.2, 0.005, False, False), (0.01, 0.04, True, False), (0, 0.01, False, True)],
    ids=["healthy", "slow camera", "starved CPU", "flood"],
)
def test_a_backlog_is_told_from_a_slow_camera(reading, decoding, is_late, is_flooded):
    backlog = video_decoding.Backlog()
    for number in range(500):
        backlog.note(number / 25, reading, decoding)
    assert (backlog.is_late, backlog.is_flooded) == (is_late, is_flooded)
    for number in range(500, 650):  # packets that are dropped take no time
        backlog.note(number / 25, 0.04, 0)
    assert not backlog.is_late and not backlog.is_flooded
