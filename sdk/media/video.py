"""Frames from a file, a pipe, a camera or a stream. PyAV is imported only when one is read."""

import errno
import logging
import os
import queue
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Literal

import cv2

from sdk.errors import ImageError, SdkError
from sdk.media.redaction import redact
from sdk.media.video_frame import VideoFrame
from sdk.media.video_names import kind_of, with_login_encoded
from sdk.runtime.cores import usable_cores

if TYPE_CHECKING:
    import av

State = Literal["connecting", "running", "retrying", "ended", "failed", "stopped"]

_log = logging.getLogger(__name__)
_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 8.0  # seconds between attempts to reconnect
_PAUSE_AFTER_REFUSAL = 300.0  # cameras lock an account after a few wrong logins in a row
_OPEN_TIMEOUT, _READ_TIMEOUT = 10.0, 5.0
_NO_PICTURE_TIMEOUT = 30.0  # for a stream that sends packets, of which none decodes
_NO_ANSWER = "no answer in time"
_POLL = 0.1  # seconds within which a waiting thread sees that it was stopped
_MOST_THREADS = 4  # to decode a recording; each holds frames of its own
# TCP loses no packets, and a camera describes its stream, so half a second is enough to learn the rest.
_RTSP_OPTIONS = {"rtsp_flags": "prefer_tcp", "allowed_media_types": "video", "analyzeduration": "500000"}


class DamagedVideoError(ImageError):
    """Part of a recording could not be read. It is raised after all the frames that could."""


class _NoPicture(Exception):
    """Why a camera gives no frames just now."""


class VideoSource:
    """The frames of a video file, a pipe (`-` is standard input), a camera's number or a stream's address.

        for frame in VideoSource("gate.mp4"):
            print(frame.time, reader.predict(frame))

    A recording gives every frame. If some were damaged, it gives the rest and then raises `DamagedVideoError`.
    A live source gives its newest frame, and reconnects until it is stopped.

    Iterate once, in one thread. Any thread may call `stop()`, and read `state`, `cause` and the counters.
    `threads` decode a recording; a live stream always takes one.
    """

    def __init__(self, source: str | os.PathLike[str], *, threads: int | None = None) -> None:
        self._source = with_login_encoded(os.fspath(source).removeprefix("file://"))
        self._kind = kind_of(self._source)
        self._threads = threads or min(usable_cores(), _MOST_THREADS)
        self._stop = threading.Event()
        self._waiting: queue.Queue[VideoFrame] = queue.Queue(1)
        self._error: Exception | None = None
        self._epoch = time.time() - time.monotonic()
        self.name = redact(self._source) if self._kind == "address" else self._source
        self.is_live = self._kind in ("device", "address")
        self.state: State = "connecting"
        self.cause: str | None = None  # of `retrying` or `failed`; it never holds a password
        self.damage: list[str] = []
        self.frames_decoded = self.frames_dropped = self.reconnects = 0
        self.last_frame_at: float | None = None  # Unix time

    def __iter__(self) -> Iterator[VideoFrame]:
        return (frame for frame in self.poll() if frame is not None)

    def poll(self) -> Iterator[VideoFrame | None]:
        """The frames, and None ten times a second while none comes."""
        try:
            yield from self._read_local() if self._kind == "file" else self._read_in_background()
            if not self._stop.is_set():
                self.state = "ended"
        except Exception as error:
            self.state = "ended" if self.damage else "failed"
            self.cause = str(error) if isinstance(error, SdkError) else type(error).__name__
            raise
        finally:
            self.stop()
            if self.state not in ("ended", "failed"):
                self.state = "stopped"

    def stop(self) -> None:
        """End the iteration soon, even while a camera or pipe is silent."""
        self._stop.set()

    def now(self) -> float:
        """The clock of live frames. It starts at Unix time, and keeps its pace when the system's clock is set."""
        return self._epoch + time.monotonic()

    def _read_in_background(self) -> Iterator[VideoFrame | None]:
        receiver = threading.Thread(target=self._receive, name=f"video {self.name}", daemon=True)
        receiver.start()
        try:
            while not self._stop.is_set() and (receiver.is_alive() or not self._waiting.empty()):
                try:
                    frame = self._waiting.get(timeout=_POLL)
                except queue.Empty:
                    frame = None
                yield frame
        finally:
            if receiver.is_alive():
                self.stop()
                receiver.join(5 * _POLL)  # one that is waiting for the network ends at its timeout
        if self._error:
            raise self._error

    def _receive(self) -> None:
        try:
            for frame in self._read_live() if self.is_live else self._read_local():
                if self.is_live:
                    with suppress(queue.Empty):
                        self._waiting.get_nowait()
                        self.frames_dropped += 1
                while not self._stop.is_set():
                    with suppress(queue.Full):
                        self._waiting.put(frame, timeout=_POLL)
                        break
        except Exception as error:  # the iterating thread raises it
            self._error = error

    def _count(self, frame: VideoFrame) -> VideoFrame:
        self.frames_decoded += 1
        self.last_frame_at = time.time()
        if not self._stop.is_set():
            self.state, self.cause = "running", None
        return frame

    def _read_local(self) -> Iterator[VideoFrame]:
        import av

        from sdk.media.video_decoding import open_container

        try:
            # Without its prefix, FFmpeg would take the start of gate-08:00.mp4 for a protocol.
            container = open_container("pipe:0" if self._source == "-" else f"file:{self._source}")
        except av.FFmpegError as error:
            if error.errno in (errno.EACCES, errno.ENOENT):
                raise ImageError(f"cannot read {self.name}: {error.strerror}") from None
            is_mp4 = self._kind == "pipe" or self._source.lower().endswith((".mp4", ".mov", ".m4v"))
            hint = "; an MP4 whose index is at its end cannot be read cut short, or from a pipe" if is_mp4 else ""
            raise ImageError(f"{self.name} is no video that can be decoded{hint}") from None
        with container:
            yield from self._read_recording(container)

    def _read_recording(self, container: "av.container.InputContainer") -> Iterator[VideoFrame]:
        from sdk.media.video_decoding import Recording, video_stream

        stream = video_stream(container)
        if stream is None:
            raise ImageError(f"{self.name} has no video that can be decoded")
        recording = Recording(container, stream, self._threads)
        for frame in recording:
            if self._stop.is_set():
                return
            yield self._count(frame)
        if not self.frames_decoded:
            hint = "; an MP4 whose index is at its end cannot be read from a pipe" if self._kind == "pipe" else ""
            raise ImageError(f"{self.name} is no video that can be decoded: it gave no frame{hint}")
        self.damage = recording.damage(self._source if self._kind == "file" else None)
        if self.damage:
            raise DamagedVideoError(f"{self.name} is damaged: {'; '.join(self.damage)}. The rest was read")

    def _read_live(self) -> Iterator[VideoFrame]:
        import av

        pause = _FIRST_PAUSE
        while not self._stop.is_set():
            try:
                for frame in self._read_device() if self._kind == "device" else self._read_address():
                    pause = _FIRST_PAUSE
                    yield frame
                return
            except av.error.ProtocolNotFoundError:
                raise ImageError(f"cannot open {self.name}: unknown protocol; expected one such as rtsp://") from None
            except (av.error.HTTPUnauthorizedError, av.error.HTTPForbiddenError):
                cause, wait = "the camera refused the login; check the user and password", _PAUSE_AFTER_REFUSAL
            except (av.FFmpegError, _NoPicture) as error:
                cause, wait = _cause_of(error), pause
            if self._stop.is_set():
                return
            self.state, self.cause = "retrying", cause
            _log.warning("no picture from %s: %s; trying again in %g s", self.name, cause, wait)
            if not self._stop.wait(wait):
                self.reconnects += 1
                pause = min(2 * pause, _LONGEST_PAUSE)

    def _connect(self) -> "av.container.InputContainer":
        import av

        from sdk.media.video_decoding import open_container

        options = _RTSP_OPTIONS if self._source.startswith("rtsp") else {}
        began = self.now()
        try:
            return open_container(self._source, container_options=options, timeout=(_OPEN_TIMEOUT, _READ_TIMEOUT))
        except av.error.InvalidDataError:  # RTSP calls silence invalid too
            is_silent = self.now() - began >= _OPEN_TIMEOUT
            raise _NoPicture(_NO_ANSWER if is_silent else "what answers there is no video stream") from None

    def _read_address(self) -> Iterator[VideoFrame]:
        from sdk.media.video_decoding import live_frames, video_stream

        with self._connect() as container:
            if self._source.startswith("http") and container.duration:  # a file on a web server
                self.is_live = False
                yield from self._read_recording(container)
                return
            stream = video_stream(container)
            if stream is None:
                raise _NoPicture("the stream has no video that can be decoded")
            pictured_at = self.now()
            for decoded in live_frames(container, stream):
                if self._stop.is_set():
                    return
                if decoded is not None:
                    pictured_at = self.now()
                    yield self._count(VideoFrame(decoded, pictured_at))
                elif self.now() - pictured_at > _NO_PICTURE_TIMEOUT:
                    raise _NoPicture("the stream cannot be decoded; it may be encrypted")
                elif self.state == "running":
                    self.frames_dropped += 1
        raise _NoPicture("the stream ended")

    def _read_device(self) -> Iterator[VideoFrame]:
        import av

        capture = cv2.VideoCapture(int(self._source) if self._source.isdecimal() else self._source)
        try:
            if not capture.isOpened() and not self.frames_decoded:
                raise ImageError(f"cannot open camera {self.name}; is it plugged in, and free?")
            while not self._stop.is_set():
                pixels = capture.read()[1]
                if pixels is None:
                    raise _NoPicture("the camera is unplugged or in use")
                yield self._count(VideoFrame(av.VideoFrame.from_ndarray(pixels, "bgr24"), self.now()))
        finally:
            capture.release()


def _cause_of(error: Exception) -> str:
    """A failure to get pictures, in words. PyAV's own message is not used, since it quotes the address."""
    import av

    if isinstance(error, _NoPicture):
        return str(error)
    if isinstance(error, av.error.HTTPNotFoundError):
        return "the camera has no stream at that path"
    if isinstance(error, ConnectionRefusedError):
        return "the connection was refused; check the host and port"
    if isinstance(error, av.error.ExitError | TimeoutError):
        return _NO_ANSWER
    if getattr(error, "errno", None) == errno.EIO:
        return "the host's name is unknown, or the connection broke"
    return redact(str(getattr(error, "strerror", None) or type(error).__name__))
