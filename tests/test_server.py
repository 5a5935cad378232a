import shutil
import socket
import subprocess
from contextlib import ExitStack, contextmanager

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.models import SAMPLE
from sdk.service.guard import MAX_BODY_BYTES, MAX_IN_FLIGHT
from tests.commands import command, free_port, is_listening, refusal, wait_until
from tests.drawn import TEXT, digit, save

PHOTO = SAMPLE.read_bytes()


@contextmanager
def serving(*options):
    port = free_port()
    with subprocess.Popen(command("sdk", "serve", "--port", port, *options)) as server:
        try:
            wait_until(lambda: is_listening(port))
            with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as client:
                yield client
        finally:
            server.kill()


@pytest.fixture(scope="module")
def client():
    with serving() as client:
        yield client


def test_uploads_raw_or_in_a_form(client, tmp_path):
    for response in client.post("/plates", content=PHOTO), client.post("/plates", files={"file": PHOTO}):
        assert response.json()["plates"][0]["text"] == TEXT
    answer = client.post("/classify/digits?top_k=2", content=save(tmp_path / "4.png", digit("4")).read_bytes()).json()
    assert (answer["label"], len(answer["top"])) == ("4", 2)


def test_health_and_openapi(client):
    assert client.get("/health").json()["status"] == "ok"
    assert {"/plates", "/classify/{name}", "/health"} == client.get("/openapi.json").json()["paths"].keys()


@pytest.mark.parametrize(
    ("path", "request_options", "status", "cause"),
    [
        ("/plates", {"content": b""}, 400, "empty"),
        ("/plates", {"content": str(SAMPLE)}, 400, "not a picture"),
        ("/plates", {"json": {"url": "http://127.0.0.1/car.jpg"}}, 400, "not a picture"),
        ("/plates", {"files": {"file": (None, "text")}}, 400, "no file"),
        ("/plates", {"content": b"x", "headers": {"content-type": "multipart/form-data; boundary=a"}}, 400, ""),
        ("/plates?min_score=0.9", {"content": PHOTO}, 422, "no parameters"),
        ("/classify/dogs", {"content": PHOTO}, 404, "digits"),
        ("/classify/cats?top_k=0", {"content": PHOTO}, 422, "top_k"),
        ("/plates", {"content": PHOTO, "headers": {"host": "rebound.example"}}, 403, "localhost"),
    ],
)
def test_bad_requests_name_their_cause(client, path, request_options, status, cause):
    response = client.post(path, **request_options)
    assert response.status_code == status and cause in response.text


def test_a_large_body_is_refused_with_or_without_a_length(client):
    assert client.post("/plates", content=bytes(MAX_BODY_BYTES + 1)).status_code == 413
    assert client.post("/plates", content=(bytes(10**6) for _ in range(MAX_BODY_BYTES // 10**6 + 1))).status_code == 413


def test_overload_is_shed_and_passes(client):
    with ExitStack() as stalled:
        count = 0
        while count < 2 * MAX_IN_FLIGHT and client.post("/plates", content=b"").status_code != 503:
            upload = stalled.enter_context(socket.create_connection(("127.0.0.1", client.base_url.port)))
            upload.sendall(b"POST /plates HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n")
            count += 1
        assert MAX_IN_FLIGHT - 1 <= count < 2 * MAX_IN_FLIGHT
        assert client.get("/health").status_code == 200
    wait_until(lambda: client.post("/plates", content=PHOTO).status_code == 200)


def test_any_other_address_needs_a_token():
    assert "token" in refusal("sdk", "serve", "--host", "0.0.0.0", timeout=60)
    with serving("--token", "open-sesame") as client:
        for token, status in ("", 401), ("Bearer wrong", 401), ("Bearer open-sesame", 200):
            assert client.post("/plates", content=PHOTO, headers={"authorization": token}).status_code == status


def test_the_page_in_a_browser(client, tmp_path):
    chromium = shutil.which("chromium")
    if not chromium:
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        requested = []
        page.on("request", lambda request: requested.append(request.url))
        page.goto(str(client.base_url))
        dropped = page.evaluate_handle(
            "bytes => { const drag = new DataTransfer(); "
            "drag.items.add(new File([new Uint8Array(bytes)], 'car.jpg')); return drag }",
            list(PHOTO),
        )
        page.dispatch_event("#drop", "drop", {"dataTransfer": dropped})
        expect(page.locator("#results")).to_contain_text(TEXT, timeout=60_000)
        expect(page.locator("#drawing")).to_have_js_property("naturalWidth", 1280)
        page.set_input_files("#file", {"name": "<b>.jpg", "mimeType": "image/jpeg", "buffer": b"no picture"})
        expect(page.locator(".error")).to_contain_text("not a picture", timeout=60_000)
    assert all(url.startswith((str(client.base_url), "data:")) for url in requested)
