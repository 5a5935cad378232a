"""The site file: what it may say, and reading it so that each mistake is named by its key.

No message here quotes a value, since any can be a secret.
"""

import difflib
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

import httpx
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, ValidationInfo

from sdk.errors import SdkError
from sdk.files import decode_text

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_BACKSLASH_ADVICE = "in double quotes, a backslash is an escape; put a Windows path in single quotes"
# What word processors, web pages and Chinese keyboards put into a file, and the advice for each.
_TYPING_SLIPS = {
    "[“”‘’]": "it has curly quotes; type straight ones",
    "[\u00a0\u3000]": "it has a non-breaking or full-width space; type a plain one",
    "[，＝［］【】]": "it has full-width punctuation; type that in ASCII",
    r"\\": _BACKSLASH_ADVICE,
}
_ADVICE_FOR_TYPE = {
    "missing": "this key is missing",
    "model_type": "expected a table, such as [cameras.entry] or [mqtt]",
    "dict_type": "expected a table, such as [cameras.entry] or [mqtt]",
    "float_type": "expected a number, with no quotes",
    "int_type": "expected a whole number, with no quotes",
    "bool_type": "expected true or false, with no quotes",
    "string_type": "expected text, in quotes",
}
_LOGIN_IN_ADDRESS = re.compile(r"[A-Za-z][\w+.-]*://([^/]*)@")


def _beside_site_file(value: object, info: ValidationInfo) -> Path:
    if not isinstance(value, str) or not value:
        raise ValueError("expected a path, in quotes")
    if re.search(r"[\x00-\x1f]", value):  # "D:\temp\new" holds a tab and a line break
        raise ValueError(_BACKSLASH_ADVICE)
    assert info.context is not None
    return Path(info.context["folder"], os.path.expanduser(value))


def _existing(path: Path) -> Path:
    if not path.is_file():
        raise ValueError("there is no such file; a relative path starts at the site file's folder")
    return path


def _source(value: object, info: ValidationInfo) -> str:
    source = str(value)
    if source.isdecimal() or "://" in source or source.startswith("/dev/"):
        return source
    path = _beside_site_file(value, info)
    if not os.path.exists(path):
        raise ValueError("there is no such file; expected rtsp://HOST/PATH, a camera's number or a video file")
    return str(path)


def _web_address(url: str) -> str:
    try:
        parsed = httpx.URL(url)
    except httpx.InvalidURL:
        parsed = httpx.URL()
    if parsed.scheme not in ("http", "https") or not parsed.host or (parsed.port or 0) > 65535:
        raise ValueError("expected an address such as http://HOST:PORT/PATH")
    return url


def _matching(pattern: str, expected: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"expected {expected}")
        return text

    return AfterValidator(check)


_Path = Annotated[Path, BeforeValidator(_beside_site_file)]
_File = Annotated[_Path, AfterValidator(_existing)]
_Secret = Annotated[str, Field(min_length=1)]
_Name = Annotated[str, _matching(r"\w[\w-]{0,63}", "a name of up to 64 letters, digits, _ and -")]
_HeaderValue = Annotated[str, _matching(r"[!-~]([ -~]*[!-~])?", "one line of ASCII, with no space at its ends")]
_Positive = Annotated[float, Field(gt=0)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False, hide_input_in_errors=True)

    def __repr_args__(self) -> list[tuple[str, Any]]:
        return []  # so that printing the settings shows no secret


class CameraSettings(_Table):
    """One `[cameras.NAME]`. The reader and the tracker check the values of their own options."""

    source: Annotated[str, BeforeValidator(_source)]
    region: str | None = None
    home_province: str | None = None
    roi: Annotated[list[float], Field(min_length=4, max_length=4), AfterValidator(tuple)] | None = None
    min_plate_width: float | None = None
    detector: _File | None = None
    refiner: _File | None = None
    recognizer: _File | None = None
    min_score: float | None = None
    zones: dict[str, list[Any]] | None = None
    forget_after: float | None = None
    scan_interval: float | None = None
    report_left: bool | None = None

    def given(self, *keys: str) -> dict[str, Any]:
        """Those of the keys that the file sets, with their values."""
        return {key: getattr(self, key) for key in keys if key in self.model_fields_set}


class WebhookSettings(_Table):
    """One `[[webhooks]]`."""

    url: Annotated[str, AfterValidator(_web_address)]
    secret: _Secret | None = None
    headers: dict[Annotated[str, _matching(r"[A-Za-z0-9_-]+", "a header's name")], _HeaderValue] = {}
    ca_file: _File | None = None
    timeout_seconds: _Positive = 10
    # Off unless asked for: a receiver that expects only events might open a barrier, or fail, on a heartbeat.
    heartbeat_seconds: _Positive | None = None


class MqttSettings(_Table):
    """`[mqtt]`."""

    host: Annotated[str, _matching(r"[\w.-]+|[0-9A-Fa-f]*:[0-9A-Fa-f]*:[0-9A-Fa-f:.]*", "a host alone, with no port")]
    port: Annotated[int, Field(ge=1, le=65535)] | None = None
    topic: Annotated[str, _matching(r"[^#+$\x00][^#+\x00]{0,200}", "a topic with no wildcard")] = "edgesight"
    username: _Secret | None = None
    password: _Secret | None = None
    tls: bool = False
    ca_file: _File | None = None
    protocol: Literal["5", "3.1.1"] = "5"
    heartbeat_seconds: _Positive = 30


class ListSettings(_Table):
    """`[lists]`."""

    allow: _File | None = None
    deny: _File | None = None


class SiteSettings(_Table):
    """A whole site file."""

    store: _Path
    keep_days: _Positive = 30
    max_megabytes: Annotated[float, Field(ge=1)] = 2000
    cameras: dict[_Name, CameraSettings] = Field(min_length=1)
    webhooks: list[WebhookSettings] = []
    mqtt: MqttSettings | None = None
    lists: ListSettings = ListSettings()


_TABLES: dict[str, type[_Table]] = {
    "cameras": CameraSettings,
    "webhooks": WebhookSettings,
    "mqtt": MqttSettings,
    "lists": ListSettings,
}


def read_site_file(path: Path) -> SiteSettings:
    """The file's settings, with `${NAME}` taken from the environment and paths from the file's folder."""
    try:
        text = decode_text(path.read_bytes())
        document = tomllib.loads(text)
    except OSError as error:
        raise SdkError(f"cannot read the site file {path}: {error.strerror}") from None
    except tomllib.TOMLDecodeError as error:
        raise SdkError(f"{path} is not valid TOML: {error}{_typing_slip(text, error)}") from None
    with naming(str(path)):
        try:
            return SiteSettings.model_validate(_expand(document, ()), context={"folder": path.absolute().parent})
        except ValidationError as error:
            raise SdkError("; ".join(map(_describe, error.errors()))) from None


@contextmanager
def naming(key: str) -> Iterator[None]:
    """Put a key of the site file before the message of any error in the block."""
    try:
        yield
    except (SdkError, OSError) as error:
        raise SdkError(f"{key}: {error}") from None


def _typing_slip(text: str, error: Exception) -> str:
    """Advice on the line that a TOML error names, if that line shows a common slip."""
    number = re.search(r"at line (\d+)", str(error))
    line = text.split("\n")[int(number[1]) - 1 if number else -1]
    return next((f"; {advice}" for slip, advice in _TYPING_SLIPS.items() if re.search(slip, line)), "")


def _key(place: tuple[str | int, ...]) -> str:
    """Such as `webhooks[1].url`, counting from 1."""
    parts = [f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in place if part != "[key]"]
    return "".join(parts).removeprefix(".")


def _describe(mistake: Any) -> str:
    place = mistake["loc"]
    if mistake["type"] == "extra_forbidden":
        problem = _unknown_key(place)
    elif mistake["type"] == "list_type" and place == ("webhooks",):
        problem = "write each as [[webhooks]], with double brackets"
    elif mistake["type"] in _ADVICE_FOR_TYPE:
        problem = _ADVICE_FOR_TYPE[mistake["type"]]
    else:
        problem = mistake["msg"].removeprefix("Value error, ").replace("Input should be", "expected")
    return f"{_key(place)}: {problem}"


def _unknown_key(place: tuple[Any, ...]) -> str:
    is_in_table = len(place) > 1
    if is_in_table and place[-1] in SiteSettings.model_fields:
        return "this key belongs at the top of the file, before any table"
    if place[-1] in CameraSettings.model_fields:
        return "this key belongs in each camera's table, such as [cameras.entry]"
    known = list((_TABLES[place[0]] if is_in_table else SiteSettings).model_fields)
    close = difflib.get_close_matches(place[-1], known, 1)
    return f"unknown key (did you mean {close[0]}?)" if close else f"unknown key (there are {', '.join(known)})"


def _expand(value: Any, place: tuple[str | int, ...]) -> Any:
    if isinstance(value, dict):
        return {key: _expand(each, (*place, key)) for key, each in value.items()}
    if isinstance(value, list):
        return [_expand(each, (*place, index)) for index, each in enumerate(value)]
    if not isinstance(value, str):
        return value
    login = _LOGIN_IN_ADDRESS.match(value)

    def from_environment(variable: re.Match[str]) -> str:
        content = os.environ.get(variable[1])
        if not content:
            raise SdkError(f"{_key(place)}: the environment variable {variable[1]} is not set, or is empty")
        return _percent_encode(content) if login and variable.end() <= login.end(1) else content

    return _VARIABLE.sub(from_environment, value)


def _percent_encode(login: str) -> str:
    """A password's @, / or # would end the login early. The colon stays, so one variable can hold user:password."""
    return re.sub(rb"[^\w.~:-]", lambda byte: b"%%%02X" % byte[0][0], os.fsencode(login)).decode()
