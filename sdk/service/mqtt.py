"""Events as MQTT messages."""

import json
import os
import ssl
import threading
from typing import Any

from paho.mqtt import client as paho
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from sdk.errors import SdkError
from sdk.service.database import Event
from sdk.service.delivery import LONGEST_PAUSE, DeliveryError
from sdk.service.site_file import MqttSettings

_PORT, _TLS_PORT = 1883, 8883
_KEEP_ALIVE_SECONDS = 15
_CONNECT_SECONDS, _CONFIRM_SECONDS = 2.0, 10.0


class Mqtt:
    """A `Destination` that publishes at QoS 1, under `TOPIC/events/CAMERA`, `TOPIC/heartbeat` and `TOPIC/status`."""

    key = "mqtt"

    def __init__(self, settings: MqttSettings) -> None:
        if settings.password and not settings.username:
            raise SdkError("a password needs a username")
        has_tls = settings.tls or settings.ca_file is not None
        self._host, self._port = settings.host, settings.port or (_TLS_PORT if has_tls else _PORT)
        self._topic = settings.topic.rstrip("/")
        self.name = f"MQTT ({self._host}:{self._port})"
        self.heartbeat_seconds: float | None = settings.heartbeat_seconds
        self._changed = threading.Condition()
        self._problem: str | None = "the broker has not answered yet"
        self._confirmations: dict[int, ReasonCode] = {}  # by message id, of which there are only 65,535

        protocol = paho.MQTTv5 if settings.protocol == "5" else paho.MQTTv311
        client = paho.Client(CallbackAPIVersion.VERSION2, f"edgesight{os.urandom(6).hex()}", protocol=protocol)
        if settings.username:
            client.username_pw_set(settings.username, settings.password)
        if has_tls:
            client.tls_set_context(ssl.create_default_context(cafile=settings.ca_file))
        client.will_set(f"{self._topic}/status", "offline", qos=1, retain=True)
        client.reconnect_delay_set(1, int(LONGEST_PAUSE))
        client.on_connect, client.on_connect_fail = self._on_connect, self._on_connect_fail
        client.on_disconnect, client.on_publish = self._on_disconnect, self._on_publish
        self._client = client

    def open(self) -> None:
        """Start the client's thread, which connects and reconnects."""
        self._client.connect_async(self._host, self._port, _KEEP_ALIVE_SECONDS)
        self._client.loop_start()

    def send_event(self, event: Event) -> None:
        """Publish an event, and wait for the broker's confirmation."""
        self._publish(f"events/{event['camera']}", event)

    def send_heartbeat(self, heartbeat: dict[str, Any]) -> None:
        """Publish a heartbeat."""
        self._publish("heartbeat", heartbeat)

    def close(self) -> None:
        """Say that we are offline, as the broker does for us after a crash, and disconnect."""
        if self._client.is_connected():
            message = self._client.publish(f"{self._topic}/status", "offline", qos=1, retain=True)
            with self._changed:
                self._changed.wait_for(lambda: message.mid in self._confirmations, 1)
        self._client.disconnect()

    def _publish(self, subtopic: str, content: dict[str, Any]) -> None:
        with self._changed:
            # While it is offline, the client would queue in memory what the store holds already.
            if not self._changed.wait_for(lambda: self._problem is None, _CONNECT_SECONDS):
                raise DeliveryError(self._problem)
            stale = dict(self._confirmations)  # of messages that nobody waited for, whose ids come round again
        message = self._client.publish(f"{self._topic}/{subtopic}", json.dumps(content, ensure_ascii=False), qos=1)
        with self._changed:

            def is_confirmed() -> bool:
                return self._confirmations.get(message.mid) is not stale.get(message.mid)

            if not self._changed.wait_for(is_confirmed, _CONFIRM_SECONDS):
                raise DeliveryError(self._problem or f"the broker confirmed nothing within {_CONFIRM_SECONDS:g} s")
            reason = self._confirmations.pop(message.mid)
        if reason.is_failure:
            raise DeliveryError(f"the broker refused the message: {reason}")

    def _set_problem(self, problem: str | None) -> None:
        with self._changed:
            self._problem = problem
            self._changed.notify_all()

    def _on_connect(self, client: paho.Client, _data: Any, _flags: Any, reason: ReasonCode, _properties: Any) -> None:
        if reason.is_failure:
            hint = '; set protocol = "3.1.1"' if reason == "Unsupported protocol version" else ""
            self._set_problem(f"the broker refused the connection: {reason}{hint}")
        else:
            client.publish(f"{self._topic}/status", "online", qos=1, retain=True)
            self._set_problem(None)

    def _on_connect_fail(self, *_: Any) -> None:
        self._set_problem("cannot connect; check the host, the port and any certificate")

    def _on_disconnect(self, *_: Any) -> None:
        self._set_problem(self._problem or "the connection broke")

    def _on_publish(
        self, _client: paho.Client, _data: Any, message_id: int, reason: ReasonCode, _properties: Any
    ) -> None:
        with self._changed:
            self._confirmations[message_id] = reason
            self._changed.notify_all()
