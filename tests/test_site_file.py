import re

import pytest

from sdk import PlateReader, SdkError
from sdk.service.site import Site
from sdk.service.site_file import read_site_file
from tests.commands import ROOT

SOURCE = "rtsp://admin:hunter2@127.0.0.1:9/gate"
LEAST = f"""store = "events"          # a folder

[[webhooks]]
url = "http://127.0.0.1:9000/plates"

[cameras.entry]
source = "{SOURCE}"
"""


def written(folder, text, encoding="utf-8"):
    (folder / "site.toml").write_bytes(text.encode(encoding))
    return folder / "site.toml"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_a_file_from_notepad_is_read_with_paths_from_its_folder(tmp_path, encoding):
    (tmp_path / "东门.mp4").touch()
    text = LEAST + '[cameras."东门"]\nsource = "东门.mp4"\nhome_province = "粤"\nroi = [0, 0, 640, 360.5]\n'
    settings = read_site_file(written(tmp_path, text.replace("\n", "\r\n"), encoding))
    camera = settings.cameras["东门"]
    assert (settings.store, camera.source) == (tmp_path / "events", str(tmp_path / "东门.mp4"))
    assert camera.given("home_province", "roi", "region") == {"home_province": "粤", "roi": (0, 0, 640, 360.5)}
    assert "hunter2" not in repr(settings)


def test_secrets_come_from_the_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("PASSWORD", "p@ss/w#rd 100%")
    monkeypatch.setenv("HOST", "127.0.0.1:9")
    text = LEAST.replace("hunter2@127.0.0.1:9", "${PASSWORD}@${HOST}").replace("url =", 'secret = "${PASSWORD}"\nurl =')
    settings = read_site_file(written(tmp_path, text))
    assert settings.cameras["entry"].source == "rtsp://admin:p%40ss%2Fw%23rd%20100%25@127.0.0.1:9/gate"
    assert settings.webhooks[0].secret == "p@ss/w#rd 100%"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LEAST + "min_scor = 0.9", "cameras.entry.min_scor: unknown key (did you mean min_score?)"),
        (LEAST + 'min_score = "hunter2"', "cameras.entry.min_score: expected a number, with no quotes"),
        (LEAST + "region = “eu”", "line 8, column 10); it has curly quotes"),
        (LEAST + "min_score =\u00a00.9", "non-breaking"),
        (LEAST.replace('"events"', r'"D:\temp\new"'), "store: in double quotes, a backslash"),
        (LEAST.replace('"events"', r'"C:\Users\me"'), "put a Windows path in single quotes"),
        ('region = "eu"\n' + LEAST, "region: this key belongs in each camera's table"),
        (LEAST + "min_score = 90", "cameras.entry: min_score"),
        (LEAST + 'region = "mars"', "cameras.entry: region"),
        (LEAST + 'home_province = "X"', "cameras.entry: home_province"),
        (LEAST + "roi = [1, 2, 3]", "cameras.entry.roi: "),
        (LEAST + "zones = { lane = [1, 2] }", "cameras.entry: zones"),
        (LEAST + "keep_days = 3", "cameras.entry.keep_days: this key belongs at the top"),
        ("keep_days = 0\n" + LEAST, "keep_days: expected greater than 0"),
        (LEAST.replace("store =", "# "), "store: this key is missing"),
        (LEAST.replace('"events"', '"site.toml"'), "store: "),
        (LEAST.replace("[[webhooks]]", "[webhooks]"), "webhooks: write each as [[webhooks]]"),
        (LEAST.replace("http://", "u:hunter2@"), "webhooks[1].url: expected an address"),
        (LEAST.replace("url =", 'headers = { Key = "hunter2\\n" }\nurl ='), "webhooks[1].headers.Key: "),
        (LEAST.replace("url =", 'ca_file = "site.toml"\nurl ='), "webhooks[1]: "),
        (LEAST + '[[webhooks]]\nurl = "http://127.0.0.1:9000/plates"', "webhooks[2]: an earlier webhook"),
        (LEAST.replace("rtsp://", ""), "cameras.entry.source: there is no such file"),
        (LEAST.replace("admin", "${NOT_SET}"), "cameras.entry.source: the environment variable NOT_SET"),
        (LEAST.replace("cameras.entry", 'cameras."a/b"'), "cameras.a/b: expected a name"),
        (LEAST.replace("cameras.entry", "cameras"), "cameras.source: expected a table"),
        (LEAST.replace(f'"{SOURCE}"', SOURCE), "line 7"),
        (LEAST + '[mqtt]\nhost = "127.0.0.1:1883"', "mqtt.host: "),
        (LEAST + '[mqtt]\nhost = "127.0.0.1"\npassword = "hunter2"', "mqtt: a password needs a username"),
        (LEAST + '[lists]\nallow = "missing.csv"', "lists.allow: there is no such file"),
    ],
    ids=lambda value: "" if "\n" in value else value,
)
def test_a_mistake_is_named_by_its_key_before_anything_starts(tmp_path, reader, text, message):
    with pytest.raises(SdkError) as raised:
        Site(written(tmp_path, text), lambda **options: PlateReader(**options) if options else reader, 0.02)
    assert message in str(raised.value) and "site.toml" in str(raised.value)
    assert "hunter2" not in str(raised.value)
    assert not (tmp_path / "events").exists()


def test_the_site_files_of_the_docs_are_valid(tmp_path, monkeypatch):
    for name in "WEBHOOK_SECRET", "CAMERA_PASSWORD":
        monkeypatch.setenv(name, "hunter2")
    for name in "residents.csv", "barred.csv", "白名单.csv":
        (tmp_path / name).touch()
    pages = "".join((ROOT / "docs" / name).read_text("utf-8") for name in ("service.md", "quickstart.zh.md"))
    examples = re.findall(r"```toml\n(.*?)```", pages, re.S)
    assert [len(read_site_file(written(tmp_path, text)).cameras) for text in examples] == [1, 2, 2]
