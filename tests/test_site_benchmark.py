"""`python -m benchmarks.site`, at its smallest. `cameras` is also the test of a site on live RTSP."""

import re
import subprocess

import pytest

from tests.commands import succeed


@pytest.fixture(scope="module")
def measure(tmp_path_factory):
    folder = tmp_path_factory.mktemp("benchmark")

    def table(*arguments):
        lines = succeed("benchmarks.site", "--folder", folder, *arguments).splitlines()[1:-1]
        return dict(re.split(r"\s{2,}", line, maxsplit=1) for line in lines)

    return table


def test_each_car_of_two_rtsp_cameras_reaches_the_webhook_once(measure):
    probe = "import gi; gi.require_version('GstRtspServer', '1.0')"
    if subprocess.run(["/usr/bin/env", "/usr/bin/python3", "-c", probe], capture_output=True).returncode:
        pytest.skip("needs GStreamer's RTSP server for the system's Python")
    result = measure("cameras", "--count", 2, "--height", 360, "--seconds", 10)
    assert result["cars, cars read rightly, events"] in ("2, 2, 2", "3, 3, 3")


def test_kills_lose_nothing(measure):
    result = measure("kills", "--count", 2)
    assert int(result["events stored"]) >= 3 and result["in order for each camera"] == "True"
    assert result["stored and never delivered"] == result["shown or delivered, and not in the store"] == "0"
    assert "disk full" in result["status while no file can grow"]


def test_search(measure):
    result = measure("search", "--count", 300)
    assert result["events, MB"].startswith("300,") and result["GET /events?"].endswith("100 events")
