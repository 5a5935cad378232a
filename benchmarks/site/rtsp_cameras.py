"""Loop an H.264 clip as several RTSP cameras, without encoding. It runs under the system's Python, for GStreamer.

    rtsp_cameras.py PORT CLIP RATE START...

Camera N is at /N. It sends the clip's first frame at its START, in Unix time, and again after each round.
"""

import re
import sys
import time
from pathlib import Path
from typing import Any

_FRAME_START = b"(?=\x00\x00\x00\x01\x09)"  # an access unit delimiter
_PIPELINE = (
    "( appsrc name=source is-live=true do-timestamp=true format=time "
    "caps=video/x-h264,stream-format=byte-stream,alignment=au ! h264parse ! rtph264pay name=pay0 config-interval=-1 )"
)


def main(port: str, clip: str, rate: float, starts: list[float]) -> None:
    """Serve until killed."""
    import gi

    gi.require_version("Gst", "1.0")
    gi.require_version("GstRtspServer", "1.0")
    from gi.repository import GLib, Gst, GstRtspServer

    frames = re.split(_FRAME_START, Path(clip).read_bytes())[1:]

    def send(source: Any, start: float, number: int) -> None:
        """Send one frame, and set a timer for the next."""
        if source.emit("push-buffer", Gst.Buffer.new_wrapped(frames[number % len(frames)])) == Gst.FlowReturn.OK:
            wait = start + (number + 1) / rate - time.time()
            GLib.timeout_add(max(round(wait * 1000), 0), send, source, start, number + 1)

    def begin(_factory: Any, media: Any, start: float) -> None:
        source = media.get_element().get_by_name("source")
        GLib.timeout_add(200, lambda: send(source, start, int((time.time() - start) * rate)))

    Gst.init(None)
    server = GstRtspServer.RTSPServer(address="127.0.0.1", service=port)
    server.get_thread_pool().set_max_threads(len(starts))  # each client waits for a key frame as it connects
    for camera, start in enumerate(starts):
        factory = GstRtspServer.RTSPMediaFactory()
        factory.set_launch(_PIPELINE)
        factory.connect("media-configure", begin, start)
        server.get_mount_points().add_factory(f"/{camera}", factory)
    server.attach(None)
    GLib.MainLoop().run()


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], float(sys.argv[3]), [float(start) for start in sys.argv[4:]])
