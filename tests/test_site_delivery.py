"""Webhooks against a real HTTP server, and MQTT against mosquitto."""

import hashlib
import hmac
import shutil
import ssl
import subprocess
import threading
import time
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import islice

import pytest

from benchmarks.site.receiver import Receiver
from sdk.service import delivery as delivery_module
from sdk.service.delivery import Delivery, DeliveryError
from sdk.service.mqtt import Mqtt
from sdk.service.retention import Limits
from sdk.service.site_file import MqttSettings, WebhookSettings
from sdk.service.store import EventStore
from sdk.service.webhook import Webhook
from tests.broker import broker, published, subscribed
from tests.commands import free_port, wait_until
from tests.serving import event


@contextmanager
def delivering(folder, destination):
    """Gives the delivery, and a function that adds an event."""
    with closing(EventStore(folder / "events", Limits(1e9, 1e9))) as store:
        progress = store.register([destination.key], ["entry", "exit"])
        delivered = {camera: sequence for (_, camera), sequence in progress.items()}
        delivery = Delivery(destination, store, delivered, lambda: {"heartbeat": True})

        def add(text, camera="entry"):
            store.add(event(text, camera), None)
            delivery.notify(camera)

        delivery.start()
        try:
            yield delivery, add
        finally:
            delivery.stop(time.monotonic() + 10)


def webhook(url, **settings):
    return Webhook(WebhookSettings(url=url, **settings), 1)


def texts(events):
    return [each["text"] for each in events]


@pytest.fixture
def receiver():
    with Receiver() as receiver:
        yield receiver


def test_a_post_is_signed_and_goes_through_no_proxy(tmp_path, receiver, monkeypatch):
    with Receiver() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        with delivering(tmp_path, webhook(receiver.url, secret="密钥", headers={"X-Key": "k"})) as (_, add):
            add("粤B12345")
    (post,) = receiver.posts
    assert (post.content["text"], post.content["camera"], post.headers["X-Key"]) == ("粤B12345", "entry", "k")
    signature = hmac.new("密钥".encode(), post.body, hashlib.sha256).hexdigest()
    assert post.headers["X-Edgesight-Signature"] == f"sha256={signature}"


def test_an_endless_answer_is_not_read_and_no_cookie_goes_back():
    cookies = []

    class Endless(BaseHTTPRequestHandler):
        def do_POST(self):
            cookies.append(self.headers["Cookie"])
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(200)
            self.send_header("Set-Cookie", "visit=1")
            self.end_headers()
            with suppress(ConnectionError):
                while True:
                    self.wfile.write(bytes(10_000))

    with HTTPServer(("127.0.0.1", 0), Endless) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        with closing(webhook(f"http://127.0.0.1:{server.server_port}/")) as destination:
            for text in "A1", "A2":
                destination.send_event(event(text))
        server.shutdown()
    assert cookies == [None, None]


def test_a_refused_event_holds_up_only_its_own_camera(tmp_path, receiver):
    receiver.status_for = lambda content: 400 if content["text"] == "A1" else 200
    with delivering(tmp_path, webhook(receiver.url + "?key=hunter2")) as (delivery, add):
        for text, camera in ("A1", "entry"), ("A2", "entry"), ("B1", "exit"):
            add(text, camera)
        wait_until(lambda: delivery.status()["delivered"] and delivery.status()["problem"])
        status = delivery.status()
        assert (texts(receiver.events()), status["backlog"], status["problem"]) == (["B1"], 2, "it answered 400")
        assert "hunter2" not in str(status)
        receiver.status_for = lambda _: 200
        wait_until(lambda: not delivery.status()["backlog"] and not delivery.status()["problem"])
    assert texts(receiver.events()) == ["B1", "A1", "A2"]


def test_the_next_run_sends_the_backlog_and_nothing_twice(tmp_path, receiver):
    with delivering(tmp_path, webhook(f"http://127.0.0.1:{free_port()}")) as (delivery, add):
        add("A1")
        wait_until(lambda: "cannot connect" in str(delivery.status()["problem"]))
    for text in "A2", "A3":
        with delivering(tmp_path, webhook(receiver.url)) as (_, add):
            add(text)
    assert texts(receiver.events()) == ["A1", "A2", "A3"]


def test_pauses_double_up_to_ten_seconds():
    assert list(islice(delivery_module._pauses(), 7)) == [0.5, 1, 2, 4, 8, 10, 10]


def test_a_webhook_gets_heartbeats_if_it_asks(tmp_path, receiver):
    assert webhook(receiver.url).heartbeat_seconds is None
    with delivering(tmp_path, webhook(receiver.url, heartbeat_seconds=0.05)):
        wait_until(lambda: len(receiver.posts) > 1)
    assert (receiver.posts[0].content, receiver.posts[0].headers["X-Edgesight-Type"]) == (
        {"heartbeat": True},
        "heartbeat",
    )


def mqtt(port, **settings):
    return Mqtt(MqttSettings(host="127.0.0.1", port=port, **settings))


def test_mqtt_across_an_outage_of_the_broker(tmp_path):
    port = free_port()
    with delivering(tmp_path, mqtt(port)) as (delivery, add):
        with broker(tmp_path, port), subscribed(port) as before:
            add("A1")
            wait_until(lambda: published(before) and not delivery.status()["backlog"])
        add("A2")
        add("A3")
        wait_until(lambda: delivery.status()["problem"])
        with broker(tmp_path, port), subscribed(port) as after:
            wait_until(lambda: "A3" in published(after))
    assert list(dict.fromkeys(published(before + after))) == ["A1", "A2", "A3"]


@pytest.mark.parametrize("protocol", ["5", "3.1.1"])
def test_mqtt_has_a_heartbeat_and_a_status(tmp_path, protocol):
    port = free_port()
    with broker(tmp_path, port), subscribed(port) as messages:
        with delivering(tmp_path, mqtt(port, heartbeat_seconds=0.05, protocol=protocol)):
            wait_until(lambda: ("edgesight/heartbeat", '{"heartbeat": true}') in messages)
        wait_until(lambda: ("edgesight/status", "offline") in messages)
    assert messages[0] == ("edgesight/status", "online")


@pytest.mark.parametrize("refuses", ["connection", "message"])
def test_what_the_broker_refuses_is_kept_and_the_cause_named(tmp_path, refuses):
    port = free_port()
    (tmp_path / "acl").write_text("topic read #\n")
    settings = "allow_anonymous false" if refuses == "connection" else f"allow_anonymous true\nacl_file {tmp_path}/acl"
    with broker(tmp_path, port, settings), delivering(tmp_path, mqtt(port)) as (delivery, add):
        add("A1")
        wait_until(lambda: f"refused the {refuses}: Not authorized" in str(delivery.status()["problem"]), 30)
        assert delivery.status()["backlog"] == 1


@pytest.fixture
def certificate(tmp_path):
    """A self-signed one for 127.0.0.1, with its key in the same file."""
    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout - -out -"
    command = ["openssl", *request.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
    (tmp_path / "own.pem").write_bytes(subprocess.run(command, capture_output=True, check=True).stdout)
    return tmp_path / "own.pem"


def test_a_webhook_over_tls_goes_only_to_a_trusted_server(certificate):
    class SecureReceiver(Receiver):
        def server_activate(self):
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True)
            super().server_activate()

    with SecureReceiver() as receiver:
        settings = WebhookSettings(url=receiver.url.replace("http", "https"))
        with closing(Webhook(settings, 1)) as wary, pytest.raises(DeliveryError, match="certificate"):
            wary.send_event(event("A1"))
        with closing(Webhook(settings.model_copy(update={"ca_file": certificate}), 1)) as trusting:
            trusting.send_event(event("A2"))
    assert texts(receiver.events()) == ["A2"]


def test_mqtt_over_tls(tmp_path, certificate):
    port = free_port()
    settings = MqttSettings(host="127.0.0.1", port=port).model_copy(update={"ca_file": certificate})
    with (
        broker(tmp_path, port, f"allow_anonymous true\ncertfile {certificate}\nkeyfile {certificate}"),
        delivering(tmp_path, Mqtt(settings)) as (delivery, add),
    ):
        add("A1")
        wait_until(lambda: delivery.status()["delivered"] == 1, 30)
