import io
import shutil
import socket
import threading
from contextlib import ExitStack

import cv2
import numpy as np
import pytest
from PIL import Image

from benchmarks.models import SAMPLE
from export.pipeline import export
from export.request import Request
from sdk import SdkError
from sdk.runtime.model import Model
from sdk.runtime.model_file import SHIPPED
from sdk.service.catalogue import Catalogue
from sdk.service.guard import MAX_BODY_BYTES, MAX_IN_FLIGHT
from sdk.service.pixel_budget import PixelBudget
from tests.commands import refusal, wait_until
from tests.drawn import TEXT, digit, save
from tests.networks import colour_reader
from tests.serving import serving
from tests.test_detector import model_file

PHOTO = SAMPLE.read_bytes()


def stalled_upload(port):
    upload = socket.create_connection(("127.0.0.1", port))
    upload.sendall(b"POST /plates HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n")
    return upload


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
    assert {"/plates", "/classify/{name}", "/detect/{name}", "/read/{name}", "/health"} == client.get(
        "/openapi.json"
    ).json()["paths"].keys()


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
            stalled.enter_context(stalled_upload(client.port))
            count += 1
        assert MAX_IN_FLIGHT - 1 <= count < 2 * MAX_IN_FLIGHT
        assert client.get("/health").status_code == 200
    wait_until(lambda: client.post("/plates", content=PHOTO).status_code == 200)


def test_any_other_address_needs_a_token():
    assert "token" in refusal("sdk", "serve", "--host", "0.0.0.0", timeout=60)


def test_the_token_is_exact_and_its_scheme_is_in_any_case():
    with serving("--token", "芝麻-Sesame") as client:
        for header in "Bearer 芝麻-Sesame", "bearer 芝麻-Sesame", "BEARER  芝麻-Sesame":
            assert client.post("/plates", content=PHOTO, headers={"authorization": header.encode()}).status_code == 200
        for header in "", "Bearer", "Bearer 芝麻-sesame", "Basic 芝麻-Sesame":
            assert client.post("/plates", content=PHOTO, headers={"authorization": header.encode()}).status_code == 401


def test_with_no_token_other_pages_are_refused(client):
    for origin in "https://shop.example", "null", "http://127.0.0.1:1":
        assert client.post("/plates", content=PHOTO, headers={"origin": origin}).status_code == 403
    own = f"http://127.0.0.1:{client.port}"
    assert client.post("/plates", content=PHOTO, headers={"origin": own}).status_code == 200


def test_sigterm_ends_it_while_an_upload_stalls():
    with serving() as client, stalled_upload(client.port):
        client.get("/health")  # by now the upload is in hand
        client.process.terminate()
        assert client.process.wait(15) == 0
        assert "Traceback" not in client.log()


def test_web_concurrency_is_ignored():
    with serving(env={"WEB_CONCURRENCY": "2"}) as client:
        assert client.get("/health").status_code == 200


def test_a_small_file_of_too_many_pixels_is_refused(client):
    file = io.BytesIO()
    Image.new("1", (12_000, 12_000)).save(file, "PNG")
    response = client.post("/plates", content=file.getvalue())
    assert response.status_code == 413 and "144 megapixels" in response.text


def test_pictures_wait_for_room_among_the_pixels_in_hand():
    budget, entered = PixelBudget(100), threading.Event()

    def second_picture():
        with budget.hold(50):
            entered.set()

    with budget.hold(30), budget.hold(30):
        threading.Thread(target=second_picture).start()
        assert not entered.wait(0.2)
    assert entered.wait(30)


def test_a_users_file_is_served_by_its_kind_and_name(tmp_path):
    detector = model_file(tmp_path).rename(tmp_path / "pets.onnx")
    classifier = shutil.copy(SHIPPED / "digits.onnx", tmp_path / "mine.onnx")
    export(Request(colour_reader(tmp_path / "ctc.onnx", metadata={"character": "b\ng\nr"}), tmp_path / "颜色.onnx"))
    red_then_blue = save(tmp_path / "line.png", np.uint8([[(0, 0, 255)] * 64 + [(255, 0, 0)] * 64] * 32)).read_bytes()
    with serving("--model", detector, "--model", classifier, "--model", tmp_path / "颜色.onnx") as client:
        assert client.post("/read/颜色", content=red_then_blue).json()["text"] == "rb"
        assert client.post("/preview/read/颜色", content=red_then_blue).json()["drawing"]
        assert client.post("/detect/pets", content=PHOTO).json()["detections"][0]["label"] == "dog"
        assert client.post("/preview/detect/pets", content=PHOTO).json()["drawing"]
        assert client.post("/classify/pets", content=PHOTO).status_code == 404
        assert client.post("/classify/mine", content=PHOTO).status_code == 200
        assert "pets" in client.get("/health").json()["detectors"]


def test_a_file_that_cannot_be_served_stops_the_start():
    for name, cause in ("digits", "taken"), ("plate-refiner", "part of the plate reader"), ("none", "cannot read"):
        with pytest.raises(SdkError, match=cause):
            Catalogue([SHIPPED / f"{name}.onnx"])


def test_a_model_is_loaded_when_it_is_first_used_and_once(monkeypatch):
    loaded, load = [], Model.__init__
    monkeypatch.setattr(Model, "__init__", lambda *given, **more: loaded.append(load(*given, **more)))
    catalogue = Catalogue()
    assert "digits" in catalogue.names("classify") and not loaded
    assert catalogue.predictor("classify", "digits") is catalogue.predictor("classify", "digits")
    assert len(loaded) == 1


def test_signs_are_found_and_drawn(client, tmp_path):
    street = cv2.circle(np.full((480, 640, 3), 150, np.uint8), (300, 200), 30, (30, 30, 200), -1, cv2.LINE_AA)
    street[195:206, 278:323] = 240
    picture = save(tmp_path / "street.png", street).read_bytes()
    assert client.post("/detect/signs", content=picture).json()["detections"][0]["label"] == "no-entry"
    assert client.post("/preview/detect/signs", content=picture).json()["drawing"]


def test_a_row_of_digits_is_read_and_drawn(client, tmp_path):
    picture = save(tmp_path / "row.png", 255 - np.hstack([digit(each)[:, 4:24] for each in "4072"])).read_bytes()
    assert client.post("/read/digits", content=picture).json()["text"] == "4072"
    assert client.post("/preview/read/digits", content=picture).json()["drawing"]
