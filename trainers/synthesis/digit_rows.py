"""Making rows of digits, and pictures that are none, as grey pictures with their texts."""

import string
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from sdk.text.format import UNREADABLE
from trainers.synthesis import camera, hands, paper, pen
from trainers.synthesis.chance import pick
from trainers.synthesis.hands import Font, Glyphs, Hand

Picture = tuple[np.ndarray, str]

HEIGHT = 60  # of a made row, about that of a real one
_PLAIN_LETTERS = "KRWX"  # handwritten letters that no digit is like, even among digits
_WORD_LETTERS = "".join(sorted(set(string.ascii_uppercase) - set("OILSZGQB")))
_MOST_CHARACTERS = 14


@dataclass(frozen=True)
class ScannedRow:
    """A real row, with a box for each digit."""

    grey: np.ndarray
    text: str
    boxes: tuple[tuple[int, int, int, int], ...]

    def clear_cuts(self) -> list[tuple[int, int]]:
        """Where the row can be cut between two digits without harming either: the digits before, and x."""
        pairs = enumerate(zip(self.boxes, self.boxes[1:], strict=False), 1)
        return [(count, (left[2] + right[0]) // 2) for count, (left, right) in pairs if left[2] - right[0] <= 2]

    def glyphs(self) -> list[tuple[str, np.ndarray]]:
        """The digits that no neighbour reaches far into."""
        ink, found = hands.lift_ink(self.grey), []
        for index, (left, top, right, bottom) in enumerate(self.boxes):
            before = self.boxes[index - 1][2] - left if index else 0
            after = right - self.boxes[index + 1][0] if index + 1 < len(self.boxes) else 0
            glyph = ink[max(top - 1, 0) : bottom + 1, max(left - 1, 0) : right + 1]
            if max(before, after) < 0.25 * (right - left) and min(glyph.shape) > 3 and glyph.mean() > 15:
                found.append((self.text[index], glyph))
        return found


class RowMaker:
    """Each public method gives a picture no wider than `aspect` heights, but for whole real rows."""

    def __init__(
        self, rows: list[ScannedRow], scans: Glyphs, fonts: list[Font], photos: list[np.ndarray], aspect: float
    ) -> None:
        """`scans` holds small scans of the digits, and perhaps of capital letters."""
        self._rows, self._scans, self._fonts, self._photos, self._aspect = rows, scans, fonts, photos, aspect
        self._cut = hands.by_character(*zip(*(glyph for row in rows for glyph in row.glyphs()), strict=True))
        self._cuttable = [(row, cuts) for row in rows if (cuts := row.clear_cuts())]
        self._papers = paper.Papers(np.random.default_rng(0))

    def real(self, rng: Generator) -> Picture:
        """A real row, distorted."""
        row = pick(self._rows, rng)
        return self._aged(row.grey, rng), row.text

    def spliced(self, rng: Generator) -> Picture:
        """Runs of digits from several real rows, which keep the joins of their writers' pens."""
        pieces: list[np.ndarray] = []
        text, width = "", 0
        for _ in range(6):
            row, cuts = pick(self._cuttable, rng)
            ends = [(0, max(row.boxes[0][0] - 3, 0)), *cuts, (len(row.text), row.grey.shape[1])]
            (first, left), (last, right) = sorted(ends[at] for at in rng.permutation(len(ends))[:2])
            if right - left < 4:
                continue
            size = max(round((right - left) * HEIGHT / len(row.grey)), 1), HEIGHT
            if pieces and width + size[0] > self._aspect * HEIGHT:
                continue
            piece = cv2.resize(row.grey[:, left:right], size)
            pieces.append(cv2.convertScaleAbs(piece, alpha=190 / max(cv2.mean(piece)[0], 1)))
            text, width = text + row.text[first:last], width + size[0]
        return (self._aged(np.hstack(pieces), rng), text) if pieces else self.real(rng)

    def written(self, rng: Generator, text: str | None = None) -> Picture:
        """Handwritten characters, joined into a row."""
        scanned, drawn = hands.scanned_hand(self._scans, rng), hands.pen_hand(rng)

        def cut(character: str) -> np.ndarray:
            return pick(self._cut[character], rng) if character in self._cut else drawn(character)

        writers = pick([[scanned]] * 4 + [[cut]] * 2 + [[drawn]] * 3 + [[cut, cut, drawn, scanned]] * 2, rng)

        def hand(character: str) -> np.ndarray:
            if character in pen.MARKS:
                return drawn(character)
            return pick(writers, rng)(character) if character.isdigit() else scanned(character)

        return self._row(text or _number(rng, pen.MARKS), hand, rng, is_printed=False)

    def collage(self, rng: Generator) -> Picture:
        """A row whose every digit has a writer of its own, with that one's pen, slant and size."""

        def hand(character: str) -> np.ndarray:
            writer = hands.scanned_hand(self._scans, rng) if rng.random() < 0.75 else hands.pen_hand(rng)
            glyph = hands.slanted(writer(character), rng.normal(0.05, 0.22), 1.25 ** rng.uniform(-1, 1))
            spare = int(len(glyph) * max(rng.uniform(-1.2, 0.8), 0))
            above = int(spare * rng.random())
            return cv2.copyMakeBorder(glyph, above, spare - above, 0, 0, cv2.BORDER_CONSTANT, value=0)

        return self._row(_number(rng, ""), hand, rng, is_printed=False)

    def printed(self, rng: Generator) -> Picture:
        """A row in a font."""
        return self._row(_number(rng, hands.PRINTED_MARKS), pick(self._fonts, rng), rng, is_printed=True)

    def lettered(self, rng: Generator) -> Picture:
        """A word, or a number with a letter in it. Each letter is `UNREADABLE` in the text."""
        font, is_word = pick(self._fonts, rng), rng.random() < 0.5
        is_printed = rng.random() < 0.5 or not set(_WORD_LETTERS) <= set(self._scans)
        if is_printed and not font.has_letters:
            return self.printed(rng)
        letters = hands.PRINTED_LETTERS if is_printed else _WORD_LETTERS if is_word else _PLAIN_LETTERS
        characters = list(_number(rng, ""))
        if is_word and not is_printed:  # one letter alone must be beyond doubt
            characters = [pick(letters, rng) for _ in characters[1:]] + [pick(_PLAIN_LETTERS + "ACHMN", rng)]
            characters.reverse()
        elif is_word:
            characters = [pick(letters, rng) for _ in characters]
        else:
            characters[int(rng.integers(min(len(characters), 6)))] = pick(letters, rng)
        text = "".join(characters)
        return self._row(text, font, rng, is_printed=True) if is_printed else self.written(rng, text)

    def no_row(self, rng: Generator) -> Picture:
        """A photo, shapes, bare paper, or several rows above one another. The text is empty."""
        choice, width = rng.random(), int(HEIGHT * rng.uniform(0.7, self._aspect))
        if choice < 0.5 and self._photos:
            photo = pick(self._photos, rng)
            rows = max(int(len(photo) * rng.uniform(0.2, 1.1)), 1)
            photo = photo[int(rng.integers(max(len(photo) - rows, 0) + 1)) :][:rows]
            return self._aged(cv2.resize(photo, (min(HEIGHT * photo.shape[1] // len(photo) + 1, 400), HEIGHT)), rng), ""
        if choice < 0.68:
            return _photographed(_shapes(rng, width), rng), ""
        if choice < 0.8:
            return self._on_paper(np.zeros((HEIGHT, width), np.uint8), rng, 15, 45, []), ""
        ink = np.zeros((HEIGHT * int(rng.integers(2, 5)), 2 * width), np.uint8)
        hand: Hand = pick(self._fonts, rng) if rng.random() < 0.5 else hands.scanned_hand(self._scans, rng)
        for top in range(0, len(ink), HEIGHT):
            line = np.hstack([_scaled(hand(pick(string.digits, rng)), 50, 1) for _ in range(rng.integers(3, 12))])
            ink[top + 5 : top + 55, : line.shape[1]] = line[:, : ink.shape[1]]
        ink = cv2.resize(ink, (max(HEIGHT * ink.shape[1] // len(ink), 8), HEIGHT), interpolation=cv2.INTER_AREA)
        return self._on_paper(ink, rng, 15, 45, []), ""

    def _row(self, text: str, hand: Hand, rng: Generator, is_printed: bool) -> Picture:
        size = HEIGHT * (rng.uniform(0.5, 0.95) if rng.random() < 0.8 else rng.uniform(0.3, 0.6))
        top = (HEIGHT - size) * rng.beta(2, 2)
        layout = _Layout(rng, size, top, int(self._aspect * HEIGHT), is_printed)
        label = ""
        for index, character in enumerate(text):
            if character == " ":
                layout.skip()
                continue
            # Many writers make their last zeros small, and join them up.
            is_last_zero = index > 0 and not text[index:].strip("0.,-= ")
            if not layout.place(hand(character), is_mark=not character.isalnum(), is_last_zero=is_last_zero):
                break
            label += character if character.isdigit() else UNREADABLE if character.isalpha() else ""
        ink = _warped(layout.finished(), rng, 0.25 if is_printed else 1.0, border=cv2.BORDER_CONSTANT)
        grey = self._on_paper(ink, rng, top, top + size, layout.cell_edges)
        left, top, width, height = cv2.boundingRect(cv2.compare(ink, 100, cv2.CMP_GT))
        if rng.random() < 0.15 and height > 0.4 * HEIGHT:  # cut to the ink
            grey = grey[top : top + height, left : left + width]
        return grey, label

    def _on_paper(self, ink: np.ndarray, rng: Generator, top: float, bottom: float, cells: list[int]) -> np.ndarray:
        darkness = rng.uniform(0.45, 1)
        strength = darkness * rng.uniform(0.1, 0.55) if rng.random() < 0.55 else 0.0
        sheet = self._papers.piece(rng, len(ink), ink.shape[1], strength)
        if cells or rng.random() < 0.35:
            paper.rule(sheet, rng, top, bottom, cells)
        if rng.random() < 0.4:  # a pen presses unevenly
            pressure = rng.integers(110, 256, (5, ink.shape[1] // 12 + 2), np.uint8)
            ink = cv2.multiply(ink, cv2.resize(pressure, ink.shape[::-1]), scale=1 / 230)
        return _photographed(
            cv2.multiply(sheet, cv2.convertScaleAbs(ink, alpha=-darkness, beta=255), scale=1 / 255), rng, bottom - top
        )

    def _aged(self, grey: np.ndarray, rng: Generator) -> np.ndarray:
        """A real picture with other margins, slant, strokes and paper."""
        margins = (rng.uniform(-0.4, 0.3, 4).clip(0) * len(grey)).astype(int).tolist()
        grey = cv2.copyMakeBorder(grey, *margins, cv2.BORDER_CONSTANT, value=cv2.mean(grey)[0] + 8)
        grey = cv2.resize(grey, (max(round(grey.shape[1] * HEIGHT / len(grey) * 1.3 ** rng.uniform(-1, 1)), 8), HEIGHT))
        grey = _warped(grey, rng, 1.0, border=cv2.BORDER_REPLICATE)
        choice = rng.random()
        if choice < 0.3:
            change = cv2.erode if choice < 0.2 else cv2.dilate
            grey = cv2.addWeighted(change(grey, np.ones((2, 2), np.uint8)), 0.75, grey, 0.25, 0)
        if rng.random() < 0.3:
            sheet = self._papers.piece(rng, len(grey), grey.shape[1], rng.uniform(0, 0.25))
            if rng.random() < 0.4:
                paper.rule(sheet, rng, 0.2 * HEIGHT, 0.8 * HEIGHT, [])
            grey = cv2.multiply(grey, sheet, scale=1 / 255)
        return _photographed(grey, rng)


class _Layout:
    """Puts glyphs side by side in one writer's manner, until the row is full."""

    def __init__(self, rng: Generator, size: float, top: float, width: int, is_printed: bool) -> None:
        self._rng, self._size, self._top, self._is_printed = rng, size, top, is_printed
        self._ink = np.zeros((HEIGHT, width), np.uint8)
        self._x = self._right = int(rng.uniform(0.12, 0.5) * size)
        self._stretch = 1.45 ** rng.uniform(-1, 1)
        self._unevenness = 0.0 if is_printed else rng.uniform(0, 1)
        closest = -0.06 if is_printed else -0.16
        self._gap = size * (rng.uniform(closest, 0.15) if rng.random() < 0.65 else rng.uniform(0.1, 0.6))
        self._is_crowded = not is_printed and self._gap < 0 and rng.random() < 0.6  # even its ones touch
        self._joins = 0.0 if is_printed or rng.random() < 0.7 else rng.uniform(0.2, 1)
        self._zero_size = 1.0 if is_printed or rng.random() < 0.7 else rng.uniform(0.5, 0.9)
        self._has_cells = self._gap > 0.3 * size and size < 0.62 * HEIGHT and rng.random() < 0.5
        self._pen_lifted: tuple[int, int] | None = None
        self.cell_edges: list[int] = []

    def skip(self) -> None:
        self._x += int(0.5 * self._size)

    def place(self, glyph: np.ndarray, is_mark: bool, is_last_zero: bool) -> bool:
        """False if there is no room left."""
        scale, drop, gap = (self._rng.standard_normal(3) * self._unevenness * (0.11, 0.06, 0.07)).tolist()
        if self._is_printed:
            height = round(self._size * Font.FRAME)
        else:
            height = min(round(self._size * (1 + scale) * (self._zero_size if is_last_zero else 1)), HEIGHT)
        glyph = _scaled(glyph, max(height, 6), self._stretch * (1 + gap))
        top = round(self._top + (self._size - len(glyph)) / 2 + drop * self._size)
        if not self._is_printed:
            top = min(max(top, -2), HEIGHT - len(glyph) + 2)
        glyph, top = glyph[max(-top, 0) : HEIGHT - top], max(top, 0)
        width = glyph.shape[1]
        # A narrow "1" or a dot would be lost inside its neighbour.
        is_narrow = is_mark or (width < 0.35 * self._size and not self._is_crowded)
        if self._is_crowded:
            self._x = max(self._x, self._right - width // 3)
        left = max(self._x, self._right + (not self._is_printed)) if is_narrow else self._x
        if left + width > self._ink.shape[1] - 0.12 * self._size:
            return False
        place = self._ink[top : top + len(glyph), left : left + width]
        np.maximum(place, glyph, out=place)
        if not is_mark and self._joins:
            self._join(glyph, left, top, is_last_zero)
        step = round(self._gap + gap * self._size)
        self._right = left + width
        self._x = self._right + max(step, int(not self._is_printed) if is_narrow else -width // 4)
        if self._has_cells:
            self.cell_edges += [self._right + step // 2] if self.cell_edges else [left - step // 2, self._x - step // 2]
        return True

    def _join(self, glyph: np.ndarray, left: int, top: int, is_last_zero: bool) -> None:
        """Draw the line that a pen leaves when it is not lifted between two digits."""
        high = len(glyph) // 8
        arrival = left + int(glyph[high].argmax()), top + high
        if self._pen_lifted and self._gap < 0.3 * self._size and self._rng.random() < self._joins:
            cv2.line(self._ink, self._pen_lifted, arrival, int(self._rng.integers(120, 256)), 1, cv2.LINE_AA)
        row = high if is_last_zero or self._rng.random() < 0.6 else len(glyph) // 2
        self._pen_lifted = left + glyph.shape[1] - 1 - int(glyph[row, ::-1].argmax()), top + row

    def finished(self) -> np.ndarray:
        return self._ink[:, : self._right + int(self._rng.uniform(0.12, 0.6) * self._size)]


def _number(rng: Generator, marks: str) -> str:
    """Digits with marks among them, as amounts, dates and serial numbers have."""
    count = int(rng.integers(1, 4) if rng.random() < 0.12 else rng.integers(4, _MOST_CHARACTERS + 1))
    digits = [string.digits[each] for each in rng.integers(10, size=count)]
    for index in range(1, count):
        if rng.random() < 0.07:
            digits[index] = digits[index - 1]
    if rng.random() < 0.15:
        digits = digits[: rng.integers(1, 4)] + ["0"] * int(rng.integers(1, 5))
    if marks and rng.random() < 0.5:
        for _ in range(rng.integers(1, 3)):
            digits.insert(rng.integers(1, len(digits) + 1), pick(marks.replace("=", "") + "... ", rng))
        if "=" in marks and rng.random() < 0.4:
            digits = [*digits[:6], pick([".-", "-", "=", ".", ".="], rng)]
    if "$" in marks and rng.random() < 0.08:
        digits.insert(0, pick("$-", rng))
    return "".join(digits)


def _shapes(rng: Generator, width: int) -> np.ndarray:
    """Flat and striped blocks, as on machines, buildings and screens. None is as thin as a stroke."""
    picture = np.full((HEIGHT, width), rng.integers(256), np.uint8)
    for _ in range(rng.integers(1, 9)):
        centre = rng.uniform(0, width), rng.uniform(0, HEIGHT)
        size, degrees = rng.uniform(0.35, 1.5, 2) * HEIGHT, rng.normal(0, pick([0, 3, 30], rng))
        corners = cv2.boxPoints((centre, size.tolist(), degrees)).astype(np.int32)
        cv2.fillConvexPoly(picture, corners, int(rng.integers(256)), cv2.LINE_AA)
        if rng.random() < 0.2:
            (left, top), (right, bottom) = corners.min(0).clip(0), corners.max(0).clip(0)
            picture[top : bottom : rng.integers(3, 9), left:right] = rng.integers(256)
    return picture


def _scaled(glyph: np.ndarray, height: int, stretch: float) -> np.ndarray:
    width = min(max(round(glyph.shape[1] * height / len(glyph) * stretch), 2), 2 * height)
    return cv2.resize(glyph, (width, height))


def _warped(grey: np.ndarray, rng: Generator, strength: float, border: int) -> np.ndarray:
    """Slant, tilt and a smooth, uneven bending."""
    height, width = grey.shape
    rows, columns = 5, width // 14 + 2
    # Resizing puts a coarse cell's value at its centre, so the coarse map holds the centres' places.
    x = (np.arange(columns, dtype=np.float32) + 0.5) * width / columns - 0.5
    y = (np.arange(rows, dtype=np.float32)[:, None] + 0.5) * height / rows - 0.5
    shifts = rng.standard_normal((rows, columns, 2), np.float32) * (strength * rng.uniform(0, 2.2))
    shifts[..., 0] += (y - height / 2) * rng.normal(0.05, 0.2) * strength
    shifts[..., 1] += (x - width / 2) * rng.normal(0, 4) / max(width, 100)
    places = cv2.resize(shifts, (width, height), interpolation=cv2.INTER_CUBIC)
    places[..., 0] += np.arange(width, dtype=np.float32)
    places[..., 1] += np.arange(height, dtype=np.float32)[:, None]
    return cv2.remap(grey, places, None, cv2.INTER_LINEAR, borderMode=border)


def _photographed(grey: np.ndarray, rng: Generator, digit_height: float = 0.5 * HEIGHT) -> np.ndarray:
    """What a scanner or a phone does to a row."""
    draws = rng.random(6)
    if draws[0] < 0.2:
        light = cv2.resize(rng.integers(130, 256, (2, 4), np.uint8), grey.shape[::-1])
        grey = cv2.multiply(grey, light, scale=1 / 255)
    if draws[1] < 0.2:
        grey = cv2.GaussianBlur(grey, (5, 5), rng.uniform(0.015, 0.045) * digit_height)
    elif draws[1] < 0.38:  # too few pixels
        scale = min(rng.uniform(12, 24) / digit_height, 1)
        small = cv2.resize(cv2.blur(grey, (2, 2)), (max(round(grey.shape[1] * scale), 2), round(len(grey) * scale)))
        grey = cv2.resize(
            small, grey.shape[::-1], interpolation=cv2.INTER_NEAREST if draws[2] < 0.2 else cv2.INTER_LINEAR
        )
    if draws[3] < 0.35:
        grey = camera.noise(grey, rng, rng.uniform(1, 9))
    if draws[4] < 0.08:
        grey = camera.jpeg(grey, rng)[..., 0]
    return 255 - grey if draws[5] < 0.05 else grey
