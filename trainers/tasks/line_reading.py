"""Reading a line with CTC, and the samples that teach it rows of digits."""

import string
import zlib
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import cv2
import matplotlib
import numpy as np
from numpy.random import Generator

from sdk.errors import DataError
from sdk.media.font import FONT_FILE
from sdk.media.listing import pictures_under
from sdk.media.pictures import load_image
from sdk.runtime.spec import ModelSpec
from sdk.text.format import UNREADABLE, TextFormat
from sdk.text.ink_line import PAPER, fit_ink_line
from sdk.text.reader import likeliest_line
from sdk.vision.confidence import Confidence
from trainers.datasets import folders, lines
from trainers.datasets.downloads import mnist_training_set
from trainers.synthesis.digit_rows import Picture, RowMaker, ScannedRow
from trainers.synthesis.hands import Font, Glyphs, by_character
from trainers.tasks import losses
from trainers.tasks.sampled import SampledTask
from trainers.tasks.task import Ops, Sample, Tensor, Verdict, stack

Item = TypeVar("Item")

_ALPHABET = string.digits + UNREADABLE
_HEIGHT = 40
_WIDTH = 208  # of a sample. The network is convolutional, so it reads longer rows too.
_LONGEST_TEXT = 24  # with a blank between each two, this still fits the network's steps
_HELD_OUT = 12  # one in this many of each source is for validation
_MOST_PHOTOS = 1500


class LineTask(SampledTask):
    """A line in, and a column of logits for each step along it out. A target is the symbols' indices, then -1."""

    def loss(self, ops: Ops, targets: Tensor, columns: Tensor) -> Tensor:
        each = losses.ctc(ops, targets, columns)
        return ops.mean(ops.minimum(each, 4 + 0.4 * each))  # a few labels are wrong, and should pull less

    @classmethod
    def judge(cls, spec: ModelSpec, outputs: list[np.ndarray], targets: np.ndarray) -> Verdict:
        """A picture that holds no readable line is right if it scores under a half."""
        read = [likeliest_line([each], spec, spec.text or TextFormat())[0] for each in outputs[0]]
        right = [
            line.text == truth if truth and UNREADABLE not in truth else line.score < 0.5
            for line, truth in zip(read, _texts(spec, targets), strict=True)
        ]
        doubts = [
            1 - line.score if is_right and line.score > 0.5 else line.score
            for line, is_right in zip(read, right, strict=True)
        ]
        return Verdict(np.array(right), [f"{line.text} {line.score:.2f}" for line in read], float(np.mean(doubts)))

    @classmethod
    def calibrate(cls, spec: ModelSpec, outputs: list[np.ndarray], targets: np.ndarray) -> ModelSpec:
        read = [likeliest_line([each], spec, spec.text or TextFormat()) for each in outputs[0]]
        cases = [
            (evidence, line.text == truth)
            for (line, evidence), truth in zip(read, _texts(spec, targets), strict=True)
            if line.score
        ]
        fitted = Confidence.fit([each for each, _ in cases], [each for _, each in cases], start={"read": 1.0})
        return replace(spec, confidence=dict(fitted.weights))


class DigitRowTask(LineTask):
    """Real rows, and many more made ones. docs/digit-rows.md says what the data folder holds."""

    spec = ModelSpec(
        "text-reader", _HEIGHT, None, "grey", "ink", tuple(_ALPHABET), padding=PAPER, text=TextFormat(_ALPHABET)
    )
    epoch_size = 64_000
    most_shows = 6

    def __init__(self, folder: Path) -> None:
        rows = [
            ScannedRow(_grey(line.path), line.text, line.boxes) for line in lines.read(folder / "digit-rows" / "train")
        ]
        if len(rows) < _HELD_OUT or not all(row.boxes and row.text.isdecimal() for row in rows):
            raise DataError(
                f"{folder / 'digit-rows' / 'train'} needs {_HELD_OUT} rows or more, with a box for each digit"
            )
        rows.sort(key=lambda row: zlib.crc32(row.text.encode()))  # cheques of one amount may be by one writer
        scans, fonts, photos = _scans(folder), _fonts(folder), _photos(folder)

        def maker(is_held: bool) -> RowMaker:
            glyphs = {character: _part(each, is_held) for character, each in scans.items()}
            return RowMaker(_part(rows, is_held), glyphs, fonts, _part(photos, is_held), (_WIDTH - 8) / _HEIGHT)

        self._maker, held = maker(is_held=False), maker(is_held=True)
        held_rows, rng = _part(rows, is_held=True), np.random.default_rng(0)
        pictures = [(row.grey, row.text) for row in held_rows] * 3
        makers = [held.real] * 5 + [held.written, held.collage] * 2 + [held.printed, held.lettered, held.no_row]
        pictures += [make(rng) for make in makers for _ in held_rows]
        self.validation = stack(map(_sample, pictures))

    def sample(self, rng: Generator) -> Sample:
        maker = self._maker
        shares = {
            maker.real: 12,
            maker.spliced: 11,
            maker.written: 31,
            maker.collage: 28,
            maker.printed: 7,
            maker.lettered: 6,
            maker.no_row: 5,
        }
        make = list(shares)[np.cumsum(list(shares.values())).searchsorted(100 * rng.random())]
        return _sample(make(rng))

    def repeat(self, sample: Sample, rng: Generator) -> Sample:
        slant, shift, squeeze, drop = rng.uniform(-1, 1, 4).tolist()
        across, down = 0.96 + 0.03 * squeeze, 0.96 - 0.04 * squeeze
        matrix = np.array([[across, 0.12 * slant, 2 + 2 * shift - 2.4 * slant], [0, down, 20 * (1 - down) + drop]])
        return cv2.warpAffine(sample[0], matrix, (_WIDTH, _HEIGHT), borderMode=cv2.BORDER_REPLICATE)[
            :, :, None
        ], sample[1]


def _part(items: list[Item], is_held: bool) -> list[Item]:
    count = len(items) // _HELD_OUT + 1
    return items[:count] if is_held else items[count:]


def _texts(spec: ModelSpec, targets: np.ndarray) -> list[str]:
    return ["".join(spec.labels[index] for index in target if index >= 0) for target in targets]


def _sample(picture: Picture) -> Sample:
    grey, text = picture
    line = fit_ink_line(grey, _HEIGHT, _WIDTH)
    image, target = np.full((_HEIGHT, _WIDTH, 1), PAPER, np.uint8), np.full(_LONGEST_TEXT, -1, np.int32)
    image[:, : line.shape[1]] = line
    target[: len(text)] = [_ALPHABET.index(character) for character in text]
    return image, target


def _grey(path: object) -> np.ndarray:
    return cv2.cvtColor(load_image(str(path)), cv2.COLOR_BGR2GRAY)


def _scans(folder: Path) -> Glyphs:
    """MNIST's digits, and the handwritten letters if they are there. Both are light on dark."""
    digits = mnist_training_set(folder / "mnist")
    scans = by_character((digits.labels[target] for target in digits.targets), map(np.asarray, digits.images))
    if (folder / "letters").is_dir():
        letters = folders.read(folder / "letters")
        scans |= by_character((letters.labels[target] for target in letters.targets), map(_grey, letters.images))
    return scans


def _fonts(folder: Path) -> list[Font]:
    """Those in the data folder, and the few that are installed with the trainers."""
    bundled = Path(matplotlib.get_data_path()) / "fonts" / "ttf"
    patterns = "DejaVu*.ttf", "STIXGeneral*.ttf", "cmr10.ttf", "cmss10.ttf", "cmtt10.ttf"
    paths = [path for each in patterns for path in sorted(bundled.glob(each)) if "Display" not in path.name]
    return [Font(path) for path in [FONT_FILE, *paths, *sorted((folder / "fonts" / "train").glob("*.[ot]tf"))]]


def _photos(folder: Path) -> list[np.ndarray]:
    place = folder / "cats" / "train"
    paths = (
        sorted(pictures_under(place), key=lambda path: zlib.crc32(Path(path).name.encode())) if place.is_dir() else []
    )
    return [_grey(path) for path in paths[:_MOST_PHOTOS]]
