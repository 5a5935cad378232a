"""Decoding through PyAV: a recording to its end whatever its damage, and a live stream with the least delay."""

import math
import os
import time
from collections.abc import Iterator
from typing import Any

import av
from av.container import InputContainer

from sdk.media.video_frame import VideoFrame

_USUAL_RATE = 25  # frames a second, where a stream names none
_MOST_READ_ERRORS = 100  # in a row, after which the rest of a recording is given up
_CLOCK_RESTART = 1.0  # seconds; time stamps that step back further are those of another recording, joined on
_END_TOLERANCE = 0.5  # seconds by which a whole recording may fall short of its header
_HOLE_BYTES, _HOLE_SECONDS = 1024, 0.25  # between two packets; both at once mean that the demuxer passed over damage
_SAME_DAMAGE = 1.0  # seconds between faults that are told as one
_MOST_PLACES_TOLD = 5
_TS_STARTS = b"\x47" * 4  # the sync bytes of the last few MPEG-TS packets
_TS_STRIDES = {188: 188, 192: 188, 204: 204}  # bytes between two of them, and from the last to the end of a whole file
_WAIT = 0.002  # seconds; a packet that takes longer to read had not arrived yet
_MOST_LATE, _MOST_UNRESTED = 1.0, 3.0  # seconds


def open_container(url: str, **options: Any) -> InputContainer:
    """Open a file or stream, whatever the encoding of its title."""
    try:
        return av.open(url, "r", metadata_errors="replace", **options)  # type: ignore[call-overload]
    except TypeError:  # newer PyAV has no such option, and needs none
        return av.open(url, "r", **options)


def video_stream(container: InputContainer) -> av.VideoStream | None:
    """The stream to read, if there is one that can be decoded."""
    if container.format.name == "tty":  # FFmpeg offers to film a text file
        return None
    stream = container.streams.best("video")
    return stream if isinstance(stream, av.VideoStream) and stream.codec_context is not None else None


def _seconds(ticks: int | None, time_base: Any) -> float:
    """A stamp or a duration; 0 if it is unknown. `time_base` is a fraction, whose own arithmetic is slow."""
    return ticks * time_base.numerator / time_base.denominator if ticks and time_base else 0.0


def _ends_inside_a_packet(path: str) -> bool:
    """Whether an MPEG-TS file was cut. It states no length, but its packets have one size and start with one byte."""
    with open(path, "rb") as file:
        file.seek(max(os.path.getsize(path) - (len(_TS_STARTS) + 1) * max(_TS_STRIDES), 0))
        tail = file.read()

    def has_packets(stride: int, last_length: int) -> bool:
        return tail[-last_length::-stride].startswith(_TS_STARTS)

    if any(has_packets(stride, length) for stride, length in _TS_STRIDES.items()):
        return False
    # A file that ends with anything else, such as a recorder's index or padding, is not known to be cut.
    return any(has_packets(stride, length) for stride in _TS_STRIDES for length in range(1, stride + 1))


class Recording:
    """The frames of a file or pipe. Damage is passed over, and `damage` then says where it was."""

    def __init__(self, container: InputContainer, stream: av.VideoStream, threads: int) -> None:
        self._container, self._stream = container, stream
        stream.codec_context.thread_type = "AUTO"
        stream.codec_context.thread_count = threads
        self._time_base = stream.time_base
        self._interval = 1 / float(stream.guessed_rate or _USUAL_RATE)
        self._time = -self._interval  # of the latest frame
        self._offset: float | None = None  # from a frame's stamp to its time
        self._reached = 0.0  # the latest stamp of any stream, since sound can outlast the pictures
        self._damaged: list[list[float]] = []  # the start and end of each stretch
        self._is_in_damage = False

    def __iter__(self) -> Iterator[VideoFrame]:
        has_begun = False  # a recorder may start between two keyframes, which is no damage
        for packet in self._packets():
            has_begun = has_begun or packet is None or packet.is_keyframe
            try:
                decoded = self._stream.codec_context.decode(packet)
            except av.FFmpegError:
                if has_begun:
                    self._note_damage()
                continue
            for each in decoded:
                self._time = self._time_of(each)
                if self._is_in_damage:
                    self._damaged[-1][1], self._is_in_damage = self._time, False
                if each.is_corrupt and has_begun:
                    self._note_damage()
                yield VideoFrame(each, self._time)

    def damage(self, path: str | None) -> list[str]:
        """What could not be read, in words. Ask once the frames have run out; `path` is the file, if it is one."""
        told = [
            f"frames were lost or spoilt from {start:.1f} s to {end:.1f} s"
            for start, end in self._damaged[:_MOST_PLACES_TOLD]
        ]
        if len(self._damaged) > _MOST_PLACES_TOLD:
            told.append(f"so were others in {len(self._damaged) - _MOST_PLACES_TOLD} more places")
        missing = self._promised_end() - self._reached
        if missing > _END_TOLERANCE + self._interval:
            told.append(f"it ends at {self._time:.1f} s of {self._time + missing:.1f} s")
        elif path and self._container.format.name == "mpegts" and _ends_inside_a_packet(path):
            told.append(f"it is cut off at {self._time:.1f} s")
        return told

    def _packets(self) -> Iterator[av.Packet | None]:
        """The video's packets, then None, which drains the decoder."""
        errors = 0
        next_byte = math.inf
        can_hide_holes = "matroska" in self._container.format.name
        while errors < _MOST_READ_ERRORS:
            try:
                for packet in self._container.demux():
                    if not packet.size:
                        continue
                    errors, time_base = 0, packet.time_base
                    stamp = _seconds(packet.pts or packet.dts, time_base)
                    if can_hide_holes and packet.pos is not None:
                        if packet.pos - next_byte > _HOLE_BYTES and stamp - self._reached > _HOLE_SECONDS:
                            self._note_damage()
                        next_byte = packet.pos + packet.size
                    self._reached = max(self._reached, stamp + _seconds(packet.duration, time_base))
                    if packet.stream_index == self._stream.index:
                        if packet.is_corrupt and self._container.format.name != "mpegts":  # flagged at every join
                            self._note_damage()
                        yield packet
                break
            except av.FFmpegError:
                errors += 1
                self._note_damage()
            except IndexError:  # PyAV trips at the very end of a file in which a stream appeared midway
                break
        yield None

    def _time_of(self, decoded: av.VideoFrame) -> float:
        following = self._time + self._interval
        if decoded.pts is None or not self._time_base:  # raw streams have no stamps
            return following
        stamp = _seconds(decoded.pts, self._time_base)
        if self._offset is None:
            start = _seconds(self._stream.start_time, self._time_base)
            self._offset = -start if stamp - start > _CLOCK_RESTART else -stamp  # the first second may be lost
        if stamp + self._offset < self._time - _CLOCK_RESTART:
            self._offset = following - stamp
        return stamp + self._offset if stamp + self._offset > self._time else following

    def _note_damage(self) -> None:
        now = max(self._time, 0)
        if not self._damaged or now - self._damaged[-1][1] > _SAME_DAMAGE:
            self._damaged.append([now, now])
        self._damaged[-1][1] = now + self._interval
        self._is_in_damage = True  # until the next frame that decodes

    def _promised_end(self) -> float:
        """The last stamp that the header promises; 0 for formats in which FFmpeg only estimates it."""
        stream, formats = self._stream, self._container.format.name.split(",")
        if "mp4" in formats:
            return _seconds((stream.start_time or 0) + (stream.duration or 0), self._time_base)
        if "avi" in formats and stream.frames < 2**30:  # what a writer puts when it cannot know
            return _seconds(stream.frames, self._time_base)
        if "matroska" in formats or "flv" in formats:
            return (self._container.duration or 0) / av.time_base
        return 0.0


class Backlog:
    """Tells when a live stream's packets come faster than they are decoded."""

    def __init__(self) -> None:
        self._late = 0.0  # seconds by which decoding has fallen behind the stream's clock
        self._unrested = 0.0  # seconds since a packet last had to be waited for
        self._stamp: float | None = None

    def note(self, stamp: float | None, reading: float, decoding: float) -> None:
        """Take a packet's time stamp, and the seconds that went on reading it and on decoding the one before."""
        self._unrested = 0.0 if reading > _WAIT else self._unrested + reading + decoding
        if stamp is None:
            return
        if self._stamp is None or abs(stamp - self._stamp) > _CLOCK_RESTART:
            self._stamp = stamp
        # A slow read is the camera's delay, unless decoding is slow too: then the CPU is short.
        spent = decoding + min(reading, decoding)
        self._late = max(self._late + spent - max(stamp - self._stamp, 0), 0)
        self._stamp = max(self._stamp, stamp)

    @property
    def is_late(self) -> bool:
        """Whether the CPU has been too slow for the stream."""
        return self._late > _MOST_LATE

    @property
    def is_flooded(self) -> bool:
        """Whether the camera sends without a pause, whatever its stamps say."""
        return self._unrested > _MOST_UNRESTED


def live_frames(container: InputContainer, stream: av.VideoStream) -> Iterator[av.VideoFrame | None]:
    """A camera's frames as they come, with None for each packet that gives none."""
    stream.codec_context.thread_count = 1  # each further thread would hold back one frame
    backlog, is_skipping = Backlog(), False
    got_at = asked_at = time.monotonic()
    for packet in container.demux(stream):
        decoding, got_at = asked_at - got_at, time.monotonic()
        stamp = None if packet.pts is None else _seconds(packet.pts, packet.time_base)
        backlog.note(stamp, got_at - asked_at, decoding)
        # Packets can be dropped at any time, but decoding can resume only at a keyframe.
        is_skipping = backlog.is_late or (not packet.is_keyframe and (is_skipping or backlog.is_flooded))
        try:
            decoded = [] if is_skipping else packet.decode()
        except av.FFmpegError:  # a lost packet spoils the picture only until the next keyframe
            decoded = []
        yield from decoded
        if not decoded:
            yield None
        asked_at = time.monotonic()
