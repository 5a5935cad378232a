import csv
import json
import subprocess

import pytest

from tests.commands import command, refusal, run, succeed, wait_until
from tests.drawn import TEXT, digit, save
from trainers.sample_scene import draw_scene


@pytest.fixture
def photos(tmp_path, scene):
    for name in "a/1.jpg", "a/1.png", "b/1.JPG", "=cmd|x;@y 车.jpg":
        save(tmp_path / "in" / name, scene)
    save(tmp_path / "in" / "b" / "empty road.jpg", scene[:100])
    for name in "b/broken.jpg", "notes.txt", "._1.jpg":
        (tmp_path / "in" / name).write_text("no picture")
    return tmp_path / "in"


def records(text):
    return [json.loads(line) for line in text.splitlines()]


def test_a_bad_file_is_a_row_and_the_run_goes_on(photos):
    result = run("sdk", "plates", ".", "--format", "jsonl", cwd=photos)
    rows = records(result.stdout)
    assert result.returncode == 1
    assert [row["path"][2:] for row in rows] == [
        "=cmd|x;@y 车.jpg",
        "a/1.jpg",
        "a/1.png",
        "b/1.JPG",
        "b/broken.jpg",
        "b/empty road.jpg",
    ]
    assert [row["plates"][0]["text"] for row in rows[:4]] == [TEXT] * 4
    assert "not a picture" in rows[4]["error"] and rows[5]["plates"] == []


def test_globs_and_standard_input_give_each_picture_once(photos):
    printed = succeed("sdk", "plates", "**/1.*", "-", "a", cwd=photos, input="b/empty road.jpg\r\n\r\na/1.jpg\r\n")
    assert [line.split("\t")[0] for line in printed.splitlines()] == [
        "a/1.jpg",
        "a/1.png",
        "b/1.JPG",
        "b/empty road.jpg",
    ]


def test_csv_is_safe_in_excel_and_overwrites_nothing_unasked(photos):
    succeed("sdk", "plates", "=cmd|x;@y 车.jpg", "--out", "out.csv", cwd=photos)
    assert (photos / "out.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    (row,) = csv.DictReader((photos / "out.csv").read_text("utf-8-sig").splitlines())
    assert (row["path"], row["text"]) == ("'=cmd|x;'@y 车.jpg", TEXT)
    assert "--overwrite" in refusal("sdk", "plates", "a", "--out", "out.csv", cwd=photos)


def test_drawings_never_collide_or_come_back_as_input(photos):
    for _ in range(2):
        run("sdk", "plates", photos, "--draw", photos / "drawn")
        assert len(list((photos / "drawn").glob("*.jpg"))) == 5
    assert "drawn/" not in run("sdk", "plates", ".", cwd=photos).stdout


def test_a_mistyped_path_spares_the_last_results(photos):
    (photos / "out.csv").write_text("last week's")
    assert "quotes" in refusal("sdk", "plates", "my", "photos", "--out", "out.csv", "--overwrite", cwd=photos)
    assert (photos / "out.csv").read_text() == "last week's"
    assert "out.csv" in refusal("sdk", "plates", "a", "--out", "out.xlsx", cwd=photos)


def test_a_glob_under_a_folder_with_brackets(tmp_path, scene):
    save(tmp_path / "[旧]" / "1.jpg", scene)
    assert TEXT in succeed("sdk", "plates", tmp_path / "[旧]" / "*.jpg")


def test_each_bad_argument_gives_one_line(photos):
    assert "No such file" in refusal("sdk", "plates", photos / "missing.jpg")
    assert "not a picture" in refusal("sdk", "plates", photos / "notes.txt")
    assert "damaged" in refusal("sdk", "plates", photos / "a", "--recognizer", photos / "notes.txt")
    assert "cuda" in refusal("sdk", "plates", photos / "a", "--device", "cuda")


def test_classify(tmp_path):
    path = save(tmp_path / "7.png", digit("7"))
    (row,) = records(succeed("sdk", "classify", "digits", path, "--format", "jsonl", "--draw", tmp_path / "drawn"))
    assert (row["label"], len(row["top"]), len(list((tmp_path / "drawn").glob("*.jpg")))) == ("7", 3, 1)


def test_a_killed_run_resumes_with_no_row_lost_or_doubled(tmp_path, scene):
    content = save(tmp_path / "car.jpg", scene[::2, ::2]).read_bytes()
    paths = [tmp_path / "in" / f"{number:04}.jpg" for number in range(700)]
    paths[0].parent.mkdir()
    for path in paths:
        path.write_bytes(content)
    out, journal = tmp_path / "out.jsonl", tmp_path / "out.jsonl.partial"
    arguments = "sdk", "plates", tmp_path / "in", "--out", out, "--workers", 2
    with subprocess.Popen(command(*arguments), stderr=subprocess.PIPE) as process:
        wait_until(lambda: journal.exists() and journal.stat().st_size > 10_000)
        process.kill()
        process.stderr.read()  # this ends only when the workers have left too
    assert not out.exists()
    journal.write_bytes(journal.read_bytes()[:-20])
    save(paths[0], draw_scene("京A88K12"))
    assert "other settings" in refusal(*arguments, "--min-score", 0.5)
    assert "resuming" in run(*arguments).stderr
    assert [(row["path"], row["plates"][0]["text"]) for row in records(out.read_text("utf-8"))] == [
        (str(path), "京A88K12" if path == paths[0] else TEXT) for path in paths
    ]
    assert not journal.exists()


def test_links_are_followed_once_and_globs_skip_clutter(tmp_path, scene):
    for name in "elsewhere/1.jpg", "in/2.jpg", "in/@eaDir/2.jpg":
        save(tmp_path / name, scene)
    (tmp_path / "in" / "linked").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "in" / "loop").symlink_to(tmp_path / "in")
    rows = records(succeed("sdk", "plates", "in", "in/[@l][ei]*", "--format", "jsonl", cwd=tmp_path))
    assert [row["path"] for row in rows] == ["in/2.jpg", "in/linked/1.jpg"]


def test_a_picture_outside_the_roi_is_an_error_row(photos):
    result = run(
        "sdk", "plates", "b/empty road.jpg", "a", "--roi", 300, 300, 1000, 720, "--format", "jsonl", cwd=photos
    )
    outside, *others = records(result.stdout)
    assert "roi" in outside["error"] and [row["plates"][0]["text"] for row in others] == [TEXT] * 2
