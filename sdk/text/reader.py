"""Reading a picture of one line: any CTC model, and the shipped one for rows of digits."""

import math
from collections.abc import Iterable

import numpy as np

from sdk.media.pictures import ImageLike, open_frame
from sdk.results import Line
from sdk.runtime.batching import picture_batches
from sdk.runtime.model import Model
from sdk.runtime.model_file import ModelPath
from sdk.runtime.spec import ModelSpec
from sdk.runtime.timing import stage
from sdk.text import ctc
from sdk.text.format import UNREADABLE, TextFormat
from sdk.text.ink_line import fit_ink_line, stretched, writing_in
from sdk.vision.confidence import Confidence, Evidence
from sdk.vision.fitting import fit_line, in_colour, resized
from sdk.vision.scores import logit, softmax

_NOTHING = Line("", 0.0, ())
_DOUBTFUL = 0.8  # handwriting that is read with less than this probability is read again,
_STRETCHES = 0.8, 1.25  # at these widths
_DECODED_HEIGHTS = 8  # a large picture is decoded at this many times the input's height, or finer


class TextReader:
    """Reads a picture of one line of text, with a CTC model file that `python -m export` wrote.

    `device` is "auto", "cpu" or an accelerator's name, and `threads` bounds the cores that it uses.

        line = TextReader("recognizer.onnx").predict("label.png")
        print(line.text, line.score)
    """

    def __init__(self, model: ModelPath, *, device: str = "auto", threads: int | None = None) -> None:
        self.model = Model(model, "text-reader", device=device, threads=threads)

    @property
    def device(self) -> str:
        """Where the model runs, such as "cpu" or "cuda"."""
        return self.model.device

    def predict(self, image: ImageLike) -> Line:
        """The line's text. A picture with none gives an empty text, with a score of 0."""
        pixels = self._input_of(image)
        return self._read(pixels, self._logits(pixels))

    def predict_batch(self, images: Iterable[ImageLike]) -> list[Line]:
        """What `predict` gives for each picture. They are read a few at a time, so any number fit in memory."""
        lines = []
        for batch in picture_batches(images, self.device):
            inputs = [self._input_of(image) for image in batch]
            logits: dict[int, np.ndarray] = {}
            # Padding would change the answers, so only inputs of one width run together.
            for shape in {each.shape for each in inputs}:
                alike = [index for index, each in enumerate(inputs) if each.shape == shape]
                logits.update(zip(alike, self.model.run(np.stack([inputs[index] for index in alike]))[0], strict=True))
            lines += [self._read(pixels, logits[index]) for index, pixels in enumerate(inputs)]
        return lines

    @stage("prepare")
    def _input_of(self, image: ImageLike) -> np.ndarray:
        spec, frame = self.model.spec, open_frame(image)
        height = spec.height or frame.height
        if spec.fit == "ink":
            return fit_ink_line(writing_in(frame, height), height)
        # A model that learnt from single pixels would see them blended by a coarser decoding.
        scale = 1.0 if spec.interpolation == "linear" else min(_DECODED_HEIGHTS * height / frame.height, 1.0)
        pixels = frame.pixels(scale)
        return fit_line(pixels, spec) if spec.fit == "line" else in_colour(resized(pixels, spec.size, spec), spec)

    def _logits(self, pixels: np.ndarray) -> np.ndarray:
        return self.model.run(pixels[None])[0][0]

    @stage("decode")
    def _read(self, pixels: np.ndarray, logits: np.ndarray) -> Line:
        spec = self.model.spec
        if spec.text is None:
            return best_path(logits, spec.labels)
        line, evidence = likeliest_line([logits], spec, spec.text)
        if spec.fit == "ink" and line.text and line.score < _DOUBTFUL:
            more = [self._logits(stretched(pixels, factor)) for factor in _STRETCHES]
            line, evidence = likeliest_line([logits, *more], spec, spec.text)
        if not spec.confidence or not line.score:
            return line
        return Line(line.text, Confidence(spec.confidence).score(evidence), line.char_scores)


class DigitReader(TextReader):
    """Reads a row of 1 to 20 digits, written or printed, touching or apart, on plain, ruled or patterned paper.

    It gives digits and no marks: "1,250.00" is read as "125000". A picture that is no row of digits scores low.

        line = DigitReader().predict("amount.png")
        print(line.text if line.score >= 0.9 else "not sure")
    """

    def __init__(self, *, device: str = "auto", threads: int | None = None) -> None:
        self.model = Model(None, "text-reader", default="digit-rows", device=device, threads=threads)


def likeliest_line(looks: list[np.ndarray], spec: ModelSpec, text_format: TextFormat) -> tuple[Line, Evidence]:
    """The best text under a format, scored by the network alone, and the evidence that a fitted score weighs.

    `looks` has the logits of one or more views of the line, which get an equal say.
    """
    texts: ctc.Texts = {}
    for logits in looks:
        for text, chance in ctc.likely_texts(softmax(logits), spec.labels).items():
            texts[text] = texts.get(text, 0.0) + chance / len(looks)
    text, chance = ctc.choose(texts, text_format)
    scored = zip(text, ctc.character_scores(text, texts), strict=True)
    readable = [(character, score) for character, score in scored if character != UNREADABLE]
    if not readable:
        return _NOTHING, {}
    characters, scores = zip(*readable, strict=True)
    chance = min(chance, 1.0)
    return Line(text_format.as_written("".join(characters)), chance, scores), {"read": logit(chance)}


def best_path(logits: np.ndarray, labels: tuple[str, ...]) -> Line:
    """Greedy decoding, for models with no format, whose alphabets can be too large to search.

    A character's score is its probability where it peaks, and the line's is their product.
    """
    chosen = logits.argmax(1).tolist()
    steps = [step for step, symbol in enumerate(chosen) if symbol < len(labels)]
    if not steps:
        return _NOTHING
    rows = logits[steps]  # the blank steps are most, and need no softmax
    rows -= rows[np.arange(len(steps)), [chosen[step] for step in steps]][:, None]
    chances = (1 / np.exp(rows, out=rows).sum(1)).tolist()
    symbols: list[str] = []
    scores: list[float] = []
    for step, chance in zip(steps, chances, strict=True):
        if step and chosen[step - 1] == chosen[step]:
            scores[-1] = max(scores[-1], chance)
        else:
            symbols.append(labels[chosen[step]])
            scores.append(chance)
    each_character = tuple(score for symbol, score in zip(symbols, scores, strict=True) for _ in symbol)
    return Line("".join(symbols), math.prod(scores), each_character)
