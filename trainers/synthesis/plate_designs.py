"""Every kind of plate: its text, colours and the places of its characters, in millimetres (GA 36-2018)."""

from dataclasses import dataclass

from numpy.random import Generator

from sdk.plates.grammar import DIGITS, ENERGY_LETTERS, LETTERS, PROVINCES, Layout

Slot = tuple[float, float, float, float, str]  # left, top, width, height, glyph style


@dataclass(frozen=True)
class Blank:
    size: tuple[int, int]
    slots: list[Slot]
    dot: tuple[float, float]
    layout: Layout = Layout.ONE_ROW


def _row(lefts: list[float], top: float, width: float, height: float, style: str) -> list[Slot]:
    return [(left, top, width, height, style) for left in lefts]


def _one_row(characters_before_dot: int) -> Blank:
    lefts = [15.0 + 57 * at + (22 if at >= characters_before_dot else 0) for at in range(7)]
    return Blank((440, 140), _row(lefts, 25, 45, 90, "140"), (20 + 57 * characters_before_dot, 70))


_ORDINARY = _one_row(2)
_NEW_ENERGY = Blank(
    (480, 140), _row([15.5, 69.5, *(161.5 + 52 * at for at in range(6))], 25, 43, 90, "green"), (137, 70)
)
_TWO_ROWS = Blank(
    (440, 220),
    _row([110, 250], 15, 80, 60, "220_up") + _row([27.5 + 80 * at for at in range(5)], 90, 65, 110, "220_down"),
    (220, 45),
    Layout.TWO_ROWS,
)
_MOTORCYCLE = Blank(
    (220, 140),
    _row([45, 125], 10, 50, 50, "220_up") + _row([15 + 40 * at for at in range(5)], 70, 30, 60, "220_down"),
    (110, 35),
    Layout.SMALL_TWO_ROWS,
)
_LOW_SPEED = Blank(  # only the outer size is the standard's
    (300, 165),
    _row([70, 170], 13, 60, 50, "220_up") + _row([17.5 + 55 * at for at in range(5)], 74, 45, 80, "220_down"),
    (150, 38),
    Layout.SMALL_TWO_ROWS,
)


@dataclass(frozen=True)
class Design:
    kind: str
    pattern: (
        str  # P province, L office letter, S serial, 9 digit, E energy letter, A letter; all else stands for itself
    )
    colour: str
    blank: Blank
    share: float  # of the rendered training plates

    def random_text(self, rng: Generator) -> str:
        serial = DIGITS * 3 + LETTERS
        choices = {
            "P": PROVINCES,
            "L": LETTERS + "AO",
            "S": serial,
            "9": DIGITS,
            "E": "DF" * 3 + ENERGY_LETTERS,
            "A": LETTERS,
        }
        text = ""
        for symbol, draw, repeat in zip(self.pattern, *rng.random((2, len(self.pattern))), strict=True):
            options = choices.get(symbol, symbol)
            doubled = repeat < 0.08 and symbol in "S9" and text and text[-1] in options
            text += text[-1] if doubled else options[int(draw * len(options))]
        return text


DESIGNS = (
    Design("small-car", "PLSSSSS", "blue", _ORDINARY, 20),
    Design("small-car", "PLSSSSS", "black", _ORDINARY, 1),
    Design("large-vehicle", "PLSSSSS", "yellow", _ORDINARY, 12),
    Design("large-vehicle", "PLSSSSS", "yellow", _TWO_ROWS, 11),
    Design("small-new-energy", "PLES9999", "green", _NEW_ENERGY, 15),
    Design("large-new-energy", "PL99999E", "yellow-green", _NEW_ENERGY, 5),
    Design("learner", "PLSSSS学", "yellow", _ORDINARY, 4),
    Design("trailer", "PLSSSS挂", "yellow", _TWO_ROWS, 5),
    Design("trailer", "PLSSSS挂", "yellow", _ORDINARY, 1),
    Design("police", "PLSSSS警", "white", _one_row(1), 4),
    Design("police", "PLSSSS警", "white", _ORDINARY, 1.5),
    Design("hong-kong", "粤ZSSSS港", "black", _ORDINARY, 2),
    Design("macau", "粤ZSSSS澳", "black", _ORDINARY, 2),
    Design("embassy", "999999使", "black", _one_row(3), 1.5),
    Design("embassy", "使999999", "black", _one_row(4), 1.5),
    Design("consulate", "P99999领", "black", _one_row(4), 1.5),
    Design("consulate", "PA9999领", "black", _ORDINARY, 1),
    Design("motorcycle", "PLSSSSS", "yellow", _MOTORCYCLE, 3),
    Design("motorcycle", "PLSSSSS", "blue", _MOTORCYCLE, 1.5),
    Design("motorcycle", "PLSSSSS", "yellow", _LOW_SPEED, 1.5),
    # Plates outside the grammar teach the network to read what is there, and not to bend it into a province.
    Design("unknown", "AA99999", "white", _ORDINARY, 2),
    Design("unknown", "SSSSSSS", "blue", _ORDINARY, 1),
    Design("unknown", "SSSSSSS", "yellow", _one_row(3), 1),
)
