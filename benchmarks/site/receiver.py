"""A backend for webhooks, on loopback."""

import json
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


@dataclass
class Post:
    """One request that the receiver accepted."""

    arrived: float  # Unix time
    headers: Message
    body: bytes
    content: dict[str, Any]


class Receiver(ThreadingHTTPServer):
    """Keeps what is posted to `url`. Set `status_for` to refuse some; use it in a `with` block."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/plates"
        self.status_for: Callable[[dict[str, Any]], int] = lambda _: 204
        self.posts: list[Post] = []
        self.refused = 0
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def events(self, camera: str | None = None) -> list[dict[str, Any]]:
        """The accepted events, in the order of their arrival."""
        events = [post.content for post in list(self.posts) if "event_id" in post.content]
        return [event for event in events if camera in (None, event["camera"])]

    def handle_error(self, *_: object) -> None:
        """A sender that is killed breaks its connection, which is no news."""

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: Receiver

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        post = Post(time.time(), self.headers, body, json.loads(body))
        status = self.server.status_for(post.content)
        if status < 300:
            self.server.posts.append(post)
        else:
            self.server.refused += 1
        self.send_response(status)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_: object) -> None:
        pass
