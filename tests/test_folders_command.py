import csv
import json
import os
import shutil
import subprocess
import sys
from concurrent import futures

import cv2
import numpy as np
import pytest

from sdk.cli import workers
from sdk.cli.jobs import Job
from sdk.cli.journal import Journal
from sdk.runtime.model_file import SHIPPED
from sdk.text.reader import DigitReader
from sdk.vision.signs import SignDetector
from tests.commands import command, refusal, run, succeed, wait_until
from tests.drawn import TEXT, digit, save, write_video
from tests.test_detector import WIDE, model_file
from tests.test_images import png_header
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


def test_detect_gives_a_row_for_each_box(tmp_path):
    arguments = "sdk", "detect", model_file(tmp_path), save(tmp_path / "a.png", WIDE)
    rows = csv_rows(succeed(*arguments, "--format", "csv", "--min-score", 0.75, "--draw", tmp_path / "drawn"))
    assert [(row["label"], row["score"]) for row in rows] == [("dog", "0.9"), ("cat", "0.8")]
    assert [float(rows[1][edge]) for edge in ("x0", "y0", "x1", "y1")] == [25, 12.5, 75, 62.5]
    assert len(list((tmp_path / "drawn").glob("*.jpg"))) == 1
    assert succeed(*arguments, "--min-score", 1).endswith("\tnothing found\n")


def test_detect_signs_gives_what_python_gives(tmp_path):
    picture = np.full((400, 600, 3), 150, np.uint8)
    cv2.circle(picture, (300, 200), 40, (30, 30, 200), -1)
    cv2.rectangle(picture, (270, 192), (330, 208), (255, 255, 255), -1)
    path = save(tmp_path / "sign.png", picture)
    expected = [each.to_dict() for each in SignDetector(min_score=0.01).predict(path)]
    (record,) = records(succeed("sdk", "detect", "signs", path, "--format", "jsonl", "--min-score", 0.01))
    assert record["detections"] == expected != []


def test_read_digits_gives_what_python_gives(tmp_path):
    path = save(tmp_path / "42.png", np.hstack([digit("4"), digit("2")]))
    (record,) = records(succeed("sdk", "read", "digits", path, "--format", "jsonl", "--draw", tmp_path / "drawn"))
    assert record == {"path": str(path), **DigitReader().predict(path).to_dict()}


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


def csv_rows(text):
    return list(csv.DictReader(text.removeprefix("\ufeff").splitlines()))


def test_a_second_run_on_one_output_is_refused_even_through_a_link(photos):
    (photos / "link.csv").symlink_to(photos / "out.csv")
    with Journal(photos / "out.csv", {}, overwrite=False):
        header = (photos / "out.csv.partial").read_text()
        for out in "out.csv", "link.csv":
            assert "another run" in refusal("sdk", "plates", "a", "--out", out, "--overwrite", cwd=photos)
        assert (photos / "out.csv.partial").read_text() == header and header.count("\n") == 1


def test_a_run_does_not_resume_with_another_model_file(tmp_path):
    save(tmp_path / "7.png", digit("7"))
    shutil.copy(SHIPPED / "digits.onnx", tmp_path / "model.onnx")
    (tmp_path / "drawn").write_text("a file in the folder's place stops the run")
    arguments = "sdk", "classify", "model.onnx", "7.png", "--out", "out.csv", "--draw", "drawn"
    assert "drawn" in refusal(*arguments, cwd=tmp_path)
    shutil.copy(SHIPPED / "cifar.onnx", tmp_path / "model.onnx")
    assert "model files" in refusal(*arguments, cwd=tmp_path)


def test_no_photo_is_written_over(photos):
    shutil.copy(photos / "a" / "1.jpg", photos / "nameless")
    (photos / "link.csv").symlink_to(photos / "b" / "1.JPG")
    for out in "a/1.jpg", "b/1.JPG", "link.csv", "nameless":
        before = (photos / out).read_bytes()
        refusal("sdk", "plates", "a", "nameless", "--out", out, "--overwrite", cwd=photos)
        assert (photos / out).read_bytes() == before


def test_a_json_file_gets_json_and_keeps_its_permissions(photos):
    (photos / "r.json").touch(0o600)
    succeed("sdk", "plates", "a", "--out", "r.json", "--overwrite", cwd=photos)
    assert [row["plates"][0]["text"] for row in json.loads((photos / "r.json").read_bytes())] == [TEXT] * 2
    assert (photos / "r.json").stat().st_mode & 0o777 == 0o600


def test_pipes_and_huge_pictures_are_error_rows(photos):
    os.mkfifo(photos / "a" / "pipe.jpg")
    os.mkfifo(photos / "a" / "pipe.mp4")
    (photos / "a" / "huge.png").write_bytes(png_header(15_800, 15_800))
    result = run("sdk", "plates", "a", "--format", "jsonl", "--workers", 1, cwd=photos, timeout=60)
    *_, huge, pipe, video_pipe = records(result.stdout)
    assert "megapixels" in huge["error"] and "is a pipe" in pipe["error"] and "is a pipe" in video_pipe["error"]


def test_each_page_of_a_tiff_is_a_row(tmp_path, scene):
    cv2.imwritemulti(str(tmp_path / "scan.tif"), [scene[:100], scene])
    rows = csv_rows(succeed("sdk", "plates", tmp_path, "--format", "csv", "--draw", tmp_path / "drawn"))
    assert [(row["page"], row["text"]) for row in rows] == [("1", ""), ("2", TEXT)]
    assert len(list((tmp_path / "drawn").glob("*.jpg"))) == 2


def test_a_videos_vehicles_are_rows_with_their_times(photos, scene):
    road = cv2.resize(scene[:100], scene.shape[1::-1])
    write_video(photos / "a" / "gate.avi", [road] * 25 + [scene] * 10)
    (photos / "a" / "torn.mp4").write_text("no video")
    result = run("sdk", "plates", "a", "--format", "csv", "--workers", 2, "--draw", "drawn", cwd=photos)
    photo, _, vehicle, torn = csv_rows(result.stdout)
    assert (photo["first_time"], vehicle["path"], vehicle["text"]) == ("", "a/gate.avi", TEXT)
    assert 0.5 < float(vehicle["first_time"]) < float(vehicle["last_time"])
    assert torn["error"] and result.returncode == 1
    assert len(list((photos / "drawn").glob("gate*.jpg"))) == 1
    assert "videos passed over: 2" in run("sdk", "classify", "digits", "a", cwd=photos).stderr


def test_a_pattern_keeps_the_plates_that_fit_and_the_errors(photos):
    save(photos / "b" / "other.jpg", draw_scene("京A88K12"))
    result = run("sdk", "plates", "b", "--plate", "*a8?k12", "--format", "jsonl", "--draw", "drawn", cwd=photos)
    assert [row["path"] for row in records(result.stdout)] == ["b/broken.jpg", "b/other.jpg"]
    assert len(list((photos / "drawn").glob("*.jpg"))) == 1


@pytest.mark.parametrize("encoding", ["gbk", "utf-16", "utf-8-sig"])
def test_a_list_may_be_as_windows_writes_it(tmp_path, scene, encoding):
    save(tmp_path / "停车场" / "车 1.jpg", scene)
    listed = '"停车场/车 1.jpg"\r\n'.encode(encoding)
    printed = subprocess.check_output(command("sdk", "plates", "-"), input=listed, cwd=tmp_path)
    assert printed.decode().startswith(f"停车场/车 1.jpg\t{TEXT}")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems take no such name")
def test_a_list_may_name_files_whose_own_names_are_gbk(tmp_path, scene):
    name = "车.jpg".encode("gbk")
    save(tmp_path / "a.jpg", scene).rename(tmp_path / os.fsdecode(name))
    assert TEXT in subprocess.check_output(command("sdk", "plates", "-"), input=name, cwd=tmp_path).decode()


def test_windows_gets_no_more_processes_than_it_allows(monkeypatch):
    def stop_at_the_pool(size, *_):
        raise LookupError(size)

    monkeypatch.setattr(futures, "ProcessPoolExecutor", stop_at_the_pool)
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(LookupError, match="^61$"):
        next(workers.run_here(Job(str, "cpu", None), ["a.jpg"] * 500, 128))


def test_a_cluster_loses_a_worker_and_no_row(tmp_path, scene):
    distributed = pytest.importorskip("distributed")
    content = save(tmp_path / "car.jpg", scene[::2, ::2]).read_bytes()
    names = [f"in/{number:04}.jpg" for number in range(600)]
    (tmp_path / "in").mkdir()
    for name in names:
        (tmp_path / name).write_bytes(content)
    journal = tmp_path / "out.jsonl.partial"
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address="127.0.0.1:0") as cluster:
        arguments = "sdk", "plates", "in", "--out", "out.jsonl", "--cluster", cluster.scheduler_address
        with subprocess.Popen(command(*arguments), cwd=tmp_path) as process:
            wait_until(lambda: journal.exists() and journal.stat().st_size > 5000)
            os.kill(cluster.workers[0].pid, 9)
            assert journal.read_bytes().count(b"\n") < len(names)
    assert process.returncode == 0
    rows = records((tmp_path / "out.jsonl").read_text("utf-8"))
    assert [(row["path"], row["plates"][0]["text"]) for row in rows] == [(name, TEXT) for name in names]


def test_a_malformed_cluster_address_gives_one_line(photos):
    pytest.importorskip("distributed")
    assert "scheme" in refusal("sdk", "plates", photos, "--cluster", "nonsense://127.0.0.1:1", timeout=15)
