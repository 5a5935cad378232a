"""The `detector` recipe, from a folder of drawn shapes to a file that `Detector` opens."""

import cv2
import numpy as np
import pytest

from benchmarks.detection import score_detector
from sdk.errors import DataError
from sdk.vision.detector import Detector
from tests.commands import run, succeed
from trainers.datasets.boxes import BoxedPicture
from trainers.synthesis.box_scenes import IGNORED
from trainers.tasks.box_detection import BoxDetectionTask, input_size

COLOURS = (0, 0, 230), (230, 60, 0)


def write_shapes(folder, counts, seed=0):
    """A YOLO folder of red and blue blocks, one in each half of a picture."""
    rng = np.random.default_rng(seed)
    for split, count in counts.items():
        for part in "images", "labels":
            (folder / part / split).mkdir(parents=True)
        for number in range(count):
            image, lines = rng.integers(90, 140, (128, 192, 3), np.uint8), []
            for half in 0, 96:
                index, (width, height) = rng.integers(2), rng.integers(30, 60, 2)
                left, top = half + rng.integers(96 - width), rng.integers(128 - height)
                image[top : top + height, left : left + width] = COLOURS[index]
                lines.append(
                    f"{index} {(left + width / 2) / 192} {(top + height / 2) / 128} {width / 192} {height / 128}"
                )
            cv2.imwrite(str(folder / "images" / split / f"{number}.png"), image)
            (folder / "labels" / split / f"{number}.txt").write_text("\n".join(lines))
    (folder / "classes.txt").write_text("red\nblue\ngreen\n")
    return folder


def test_a_trained_file_finds_the_shapes(tmp_path):
    data = write_shapes(tmp_path / "shapes", {"train": 40, "test": 12})
    training = run("trainers", "detector", "--data", data, "--out", tmp_path / "run", "--size", 96, "--epochs", 3)
    assert training.returncode == 0, training.stderr
    assert "the class 'green' has no box" in training.stderr
    assert cv2.imread(str(tmp_path / "run" / "predictions.jpg")).shape[1] == 4 * 480
    assert "% AP on the validation pictures" in succeed("export", tmp_path / "run", "--out", tmp_path / "shapes.onnx")
    detector = Detector(tmp_path / "shapes.onnx")
    assert detector.labels == ("red", "blue", "green")
    result = score_detector(detector, data)
    assert (result["pictures"], result["of"]) == (12, 24)
    assert result["AP50"] > 0.9 and result["found"] >= 22 and result["sure_and_wrong"] == 0


@pytest.mark.parametrize("mirror", [False, True])
def test_augmented_boxes_lie_on_their_objects(tmp_path, mirror):
    task, rng = BoxDetectionTask(write_shapes(tmp_path, {"train": 10}), mirror=mirror), np.random.default_rng(0)
    for image, target in (task.sample(rng) for _ in range(40)):
        colour, covered = image.astype(int), np.zeros(image.shape[:2], bool)
        redness = colour[..., 0] - colour[..., 2]  # the input is RGB
        for *box, index in target[target[:, 2] > 0]:
            left, top, right, bottom = np.round(np.multiply(box, task.spec.size * 2)).astype(int)
            covered[max(top - 2, 0) : bottom + 2, max(left - 2, 0) : right + 2] = True
            if index != IGNORED:
                inside = redness[top + 2 : bottom - 2, left + 2 : right - 2]
                assert (inside * (1 - 2 * index) > 40).all()
        assert (np.abs(redness[~covered]) < 110).all()


def test_the_test_split_is_left_alone(tmp_path):
    with pytest.raises(DataError, match="outside any test split"):
        BoxDetectionTask(write_shapes(tmp_path, {"train": 1, "test": 9}))


@pytest.mark.parametrize(
    ("picture", "side", "size"),
    [((1000, 1000), 500, (224, 224)), ((1920, 1080), 60, (640, 352)), ((4000, 4000), 20, (640, 640))],
)
def test_the_input_size_follows_the_boxes(tmp_path, caplog, picture, side, size):
    boxed = BoxedPicture(tmp_path, picture, np.float32([[0, 0, side, side]]), np.zeros(1), np.zeros(1, bool), None)
    assert input_size([boxed]) == size
    assert ("raise --size" in caplog.text) == (side == 20)
