"""Making sense of what a user names as a video: a file, a pipe, a camera's number or an address."""

import os
import re
import stat
from typing import Literal

from sdk.errors import ImageError
from sdk.media.redaction import redact

Kind = Literal["file", "pipe", "device", "address"]


def kind_of(source: str) -> Kind:
    """What kind of source this is, without opening it. One that cannot exist is an `ImageError`."""
    if source == "-":
        return "pipe"
    if os.path.isfile(source):
        return "file"
    if source.isdecimal():
        return "device"
    if re.match(r"[A-Za-z][\w+.-]+://.", source):
        return "address"
    if os.path.exists(source) and stat.S_ISFIFO(os.stat(source).st_mode):
        return "pipe"
    if source.startswith("/dev/") and not os.path.isdir(source) and not source.startswith("/dev/shm/"):
        return "device"
    shown = "that source" if "@" in source else redact(source)  # it may be an address that lacks its rtsp://
    problem = f"{shown} is a folder" if os.path.isdir(source) else f"cannot find {shown}"
    raise ImageError(f"{problem}; expected a video file, a camera's number or an address such as rtsp://HOST/PATH")


def with_login_encoded(source: str) -> str:
    """An RTSP address whose password may hold / # or ? as it is typed, in the form that FFmpeg needs.

    An address that makes sense as it stands is left so, since a wrong guess would send the login to another host.
    """
    typed = re.fullmatch(r"(rtsps?://)([^/?#]*:[^/?#]*)([/?#][^@]*)@([^@]+)", source)
    if not typed:
        return source
    scheme, authority, rest_of_password, host_and_path = typed.groups()
    has_host_and_port = re.fullmatch(r"(.*@)?(\[.*\]|[^:@]+)(:\d+)?", authority)
    if has_host_and_port and not rest_of_password.startswith("#"):  # RTSP has no use for a fragment
        return source
    login = re.sub("[/?#@]", lambda character: f"%{ord(character[0]):02X}", authority + rest_of_password)
    return f"{scheme}{login}@{host_and_path}"
