"""mosquitto, and a backend that subscribes to it."""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest
from paho.mqtt import client as paho

from tests.commands import is_listening, wait_until


@contextmanager
def broker(folder, port, settings="allow_anonymous true"):
    """Its sessions outlast a restart, as they must for a subscriber to miss nothing."""
    program = shutil.which("mosquitto", path=os.environ["PATH"] + ":/usr/sbin")
    if not program:
        pytest.skip("needs mosquitto")
    lines = f"listener {port} 127.0.0.1", "user root", "persistence true", f"persistence_location {folder}/", settings
    (folder / "mosquitto.conf").write_text("\n".join(lines) + "\n")
    with subprocess.Popen([program, "-c", folder / "mosquitto.conf"], stderr=subprocess.DEVNULL) as process:
        try:
            wait_until(lambda: is_listening(port))
            yield
        finally:
            process.terminate()


@contextmanager
def subscribed(port):
    """Gives the topics and payloads that have come."""
    messages, confirmations = [], []
    client = paho.Client(paho.CallbackAPIVersion.VERSION2, "backend", clean_session=False)
    client.on_message = lambda _client, _data, message: messages.append((message.topic, message.payload.decode()))
    client.on_subscribe = lambda *arguments: confirmations.append(arguments)
    client.connect("127.0.0.1", port)
    client.subscribe("edgesight/#", qos=1)
    client.loop_start()
    try:
        wait_until(lambda: confirmations)
        yield messages
    finally:
        client.disconnect()


def published(messages):
    """The texts of the entry camera's events."""
    return [json.loads(payload)["text"] for topic, payload in list(messages) if topic == "edgesight/events/entry"]
