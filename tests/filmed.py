"""Videos that the tests encode for themselves."""

from fractions import Fraction

import av
import cv2
import numpy as np

RATE = 10


def encode(path, frames, codec="libx264", *, keyframe_every=5, sound_seconds=0, first_stamp=0, **container_options):
    """Write BGR frames at ten a second; the path's ending chooses the container."""
    with av.open(f"file:{path}", "w", container_options=container_options) as container:
        options = {"preset": "ultrafast", "sc_threshold": "0"} if codec == "libx264" else {}
        video = container.add_stream(codec, RATE, options={"g": str(keyframe_every), **options})
        video.codec_context.height, video.codec_context.width = frames[0].shape[:2]
        video.codec_context.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        sound = container.add_stream("pcm_s16le", 8000, layout="mono") if sound_seconds else None
        for number, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "bgr24")
            frame.pts, frame.time_base = first_stamp + number, Fraction(1, RATE)
            container.mux(video.encode(frame))
        container.mux(video.encode())
        for second in range(sound_seconds):
            silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.int16), "s16", "mono")
            silence.sample_rate, silence.pts = 8000, 8000 * second
            container.mux(sound.encode(silence))
    return path


def textured(count, size=(160, 120)):
    """Frames that all differ, so that each takes a like share of the file."""
    rng = np.random.default_rng(0)
    return [cv2.resize(rng.integers(0, 256, (12, 16, 3), np.uint8), size) for _ in range(count)]


def packet_places(path):
    """The position and size in the file of each video packet."""
    with av.open(str(path)) as container:
        return [(packet.pos, packet.size) for packet in container.demux(video=0) if packet.size]


def overwrite(path, position, replacement):
    content = bytearray(path.read_bytes())
    content[position : position + len(replacement)] = replacement
    path.write_bytes(content)
