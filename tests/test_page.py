"""The page, in Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.models import SAMPLE
from tests.commands import free_port
from tests.drawn import TEXT, digit, save, write_video
from tests.serving import serving

TOKEN = "芝麻 sésame"
DROP = """([name, bytes]) => {
    const drag = new DataTransfer();
    if (bytes) drag.items.add(new File([new Uint8Array(bytes)], name)); else drag.setData("text/uri-list", name);
    return drag;
}"""
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if not chromium:
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    """A phone's screen. No script may fail, nothing may come from elsewhere, and nothing may be too wide."""
    page = browser.new_page(viewport={"width": 360, "height": 700})
    requested, errors = [], []
    page.on("request", lambda request: requested.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert not errors and all(url.startswith((requested[0], "data:", "blob:")) for url in requested)
    page.close()


@pytest.fixture(scope="module")
def plain():
    with serving() as server:
        yield str(server.base_url)


@pytest.fixture(scope="module")
def site(tmp_path_factory, scene):
    folder = tmp_path_factory.mktemp("site")
    write_video(folder / "gate.avi", [scene] * 12)
    (folder / "deny.csv").write_text(f"plate,note\n{TEXT},<b>unpaid</b>\n", "utf-8")
    (folder / "site.toml").write_text(f"""store = "events"
        lists.deny = "deny.csv"
        cameras.entry.source = "gate.avi"
        cameras.yard.source = "rtsp://127.0.0.1:{free_port()}/yard"
    """)
    with serving("--site", folder / "site.toml", "--token", TOKEN) as server:
        yield str(server.base_url)


def drop(page, name, content=None):
    page.dispatch_event(
        "#drop", "drop", {"dataTransfer": page.evaluate_handle(DROP, [name, content and list(content)])}
    )


def enter_token(page, token):
    page.fill("#token", token)
    page.press("#token", "Enter")


def test_a_result_stands_under_its_own_photos_name(page, plain):
    page.goto(plain)
    expect(page.locator("#drop")).to_be_visible()
    page.set_input_files("#file", {"name": "<b>.jpg", "mimeType": "image/jpeg", "buffer": b"no picture"})
    expect(page.locator("#results .error")).to_contain_text("not a picture")
    expect(page.locator("#photo-name")).to_have_text("<b>.jpg")
    drop(page, "car.jpg", SAMPLE.read_bytes())
    expect(page.locator("#results .sure")).to_contain_text(TEXT)
    expect(page.locator("#drawing")).to_have_js_property("naturalWidth", 1280)
    expect(page.locator("#photo-name")).to_have_text("car.jpg")
    expect(page.locator("#file")).to_have_value("")

    drop(page, "https://example.invalid/other-car.jpg")
    expect(page.locator("#results")).to_contain_text("link")
    expect(page.locator("#drawing")).to_be_hidden()


def test_choosing_the_same_file_reads_it_again(page, plain, tmp_path):
    page.goto(plain)
    page.select_option("#model", "classify/digits")
    for character in "4", "7":
        page.set_input_files("#file", save(tmp_path / "digit.png", digit(character)))
        expect(page.locator("#results .text")).to_contain_text(character)


def test_a_guess_looks_like_one_and_failures_are_in_plain_words(page, plain):
    page.goto(plain)
    expect(page.locator("#drop")).to_be_visible()
    guess = {"plates": [{"text": TEXT, "score": 0.02, "colour": "blue", "kind": "unknown"}], "drawing": ""}
    for answer, selector, words in [
        (lambda route: route.fulfill(json=guess), ".unsure", f"{TEXT}? only a guess"),
        (lambda route: route.abort(), ".error", "The server does not answer"),
        (lambda route: route.fulfill(status=502, body="<html>"), ".error", "status 502"),
    ]:
        page.route("**/preview/plates", answer, times=1)
        drop(page, "car.jpg", b"x")
        expect(page.locator(f"#results {selector}")).to_contain_text(words)


def test_a_missing_a_wrong_and_a_chinese_token(page, site):
    page.goto(site)
    page.click("text=Photo")
    page.set_input_files("#file", SAMPLE)
    expect(page.locator("#results")).to_have_text("Enter this server's token first.")
    enter_token(page, "错")
    expect(page.locator("#token-message")).to_have_text("That token is wrong.")
    enter_token(page, TOKEN)
    expect(page.locator("#results")).to_contain_text(TEXT)


def test_cameras_live_events_and_search(page, site):
    page.goto(site)
    enter_token(page, TOKEN)
    expect(page.locator("#cameras li").nth(1)).to_contain_text("yard retryingthe connection was refused")
    expect(page.locator("#events li")).to_contain_text("On the deny list: <b>unpaid</b>")
    page.click("#events img")
    expect(page.locator("#snapshot")).to_have_js_property("naturalWidth", 1280)
    page.click("text=Close")

    page.click("nav >> text=Search")
    page.reload()  # which keeps the view and the token
    expect(page.locator("#camera-choice option")).to_have_count(3)
    page.fill("[name=since]", "2020-01-01T00:00")
    for pattern, message in ("ZZ9", "No event matches."), ("A%", "expected letters"), ("*7k?9q", "1 event."):
        page.fill("[name=plate]", pattern)
        page.press("[name=plate]", "Enter")
        expect(page.locator("#search-message")).to_contain_text(message)
    expect(page.locator("#found")).to_contain_text(TEXT)
    with page.expect_download() as download:
        page.click("#download")
    assert TEXT in download.value.path().read_text("utf-8")
