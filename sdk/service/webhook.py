"""Events as HTTP POSTs."""

import hashlib
import hmac
import json
import re
import ssl
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import Any

import httpx

import sdk
from sdk.media.redaction import redact
from sdk.service.database import Event
from sdk.service.delivery import DeliveryError
from sdk.service.site_file import WebhookSettings

_MOST_ANSWER_BYTES = 65_536


class Webhook:
    """A `Destination` that takes one JSON object a POST, and confirms it with any 2xx."""

    def __init__(self, settings: WebhookSettings, number: int) -> None:
        self._settings = settings
        url = httpx.URL(settings.url)
        self.name = f"webhook {number} ({redact(settings.url)})"
        self.key = "webhook " + hashlib.sha256(url.scheme.encode() + url.netloc + url.raw_path).hexdigest()[:16]
        self.heartbeat_seconds = settings.heartbeat_seconds
        # Events go only where the site file says: through no proxy of the environment's, and after no redirect.
        self._client = httpx.Client(
            headers={"User-Agent": f"edgesight/{sdk.__version__}", **settings.headers},
            verify=ssl.create_default_context(cafile=settings.ca_file),
            timeout=settings.timeout_seconds,
            cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
            trust_env=False,
        )

    def open(self) -> None:
        """Nothing to do: the first POST connects."""

    def send_event(self, event: Event) -> None:
        """POST an event."""
        self._post(event, "event")

    def send_heartbeat(self, heartbeat: dict[str, Any]) -> None:
        """POST a heartbeat."""
        self._post(heartbeat, "heartbeat")

    def close(self) -> None:
        """Close the kept connections."""
        self._client.close()

    def _post(self, message: dict[str, Any], kind: str) -> None:
        body = json.dumps(message, ensure_ascii=False).encode()
        headers = {"Content-Type": "application/json", "X-Edgesight-Type": kind}
        if self._settings.secret:
            signature = hmac.new(self._settings.secret.encode(), body, hashlib.sha256).hexdigest()
            headers["X-Edgesight-Signature"] = f"sha256={signature}"
        try:
            with self._client.stream("POST", self._settings.url, content=body, headers=headers) as response:
                _discard_body(response)
        except httpx.TimeoutException:
            raise DeliveryError(f"no answer within {self._settings.timeout_seconds:g} s") from None
        except httpx.ConnectError as error:
            cause = re.sub(r"^\[.*?\] ", "", str(error))  # without its [Errno 111]
            raise DeliveryError(f"cannot connect: {redact(cause)}") from None
        except httpx.HTTPError:  # its text can quote what the receiver echoed
            raise DeliveryError("the connection broke, or what answers there is not HTTP") from None
        if response.is_redirect:
            raise DeliveryError(f"it redirects ({response.status_code}); put the final address in the site file")
        if not response.is_success:
            raise DeliveryError(f"it answered {response.status_code}")


def _discard_body(response: httpx.Response) -> None:
    """Only the status counts, but the connection can be used again only once the answer has been read to its end."""
    for _ in response.iter_raw():
        if response.num_bytes_downloaded > _MOST_ANSWER_BYTES:
            break
