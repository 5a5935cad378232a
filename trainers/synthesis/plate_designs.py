"""Every kind of Chinese plate: its text, colours and the places of its characters, in millimetres (GA 36-2018)."""

from dataclasses import dataclass

from numpy.random import Generator

from sdk.plates.chinese import DIGITS, ENERGY_LETTERS, LETTERS, PROVINCES, SMALL_TWO_ROWS, TWO_ROWS
from sdk.text.format import ONE_ROW

Slot = tuple[float, float, float, float, str]  # left, top, width, height, glyph style


@dataclass(frozen=True)
class Blank:
    """A plate's size, its characters' places and its dot's."""

    size: tuple[int, int]
    slots: list[Slot]
    dot: tuple[float, float]
    layout: str = ONE_ROW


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
    TWO_ROWS,
)
_MOTORCYCLE = Blank(
    (220, 140),
    _row([45, 125], 10, 50, 50, "220_up") + _row([15 + 40 * at for at in range(5)], 70, 30, 60, "220_down"),
    (110, 35),
    SMALL_TWO_ROWS,
)
_LOW_SPEED = Blank(  # only the outer size is the standard's
    (300, 165),
    _row([70, 170], 13, 60, 50, "220_up") + _row([17.5 + 55 * at for at in range(5)], 74, 45, 80, "220_down"),
    (150, 38),
    SMALL_TWO_ROWS,
)
# Plates outside the standard, whose sizes are guessed from photos.
_ARMED_POLICE = Blank(
    (440, 140),
    _row([14, 62], 25, 42, 90, "140")
    + _row([110, 138], 55, 24, 60, "140")
    + _row([185 + 49 * at for at in range(5)], 25, 42, 90, "140"),
    (173, 70),
)
_EIGHT_CHARACTERS = Blank((440, 140), _row([14, 64, *(134 + 49 * at for at in range(6))], 25, 42, 90, "140"), (120, 70))
_TRACTOR = Blank(
    (300, 165), _row([55, 145, 195], 13, 45, 50, "220_up") + _LOW_SPEED.slots[2:], (122, 38), SMALL_TWO_ROWS
)
_E_BIKE = Blank(
    (220, 140),
    _MOTORCYCLE.slots[:2] + _row([12 + 33 * at for at in range(6)], 70, 27, 60, "220_down"),
    (110, 8),
    SMALL_TWO_ROWS,
)

_OTHER_FIRSTS = "军空海北沈兰济南广成民航临农电东西中华"
_OTHER_LASTS = "试超临应急消边通森金电水农"
# The commonest Chinese characters, which the bundled font has.
_ANY_HANZI = "".join(bytes([row, cell]).decode("gb2312") for row in range(0xB0, 0xD7) for cell in range(0xA1, 0xFF, 7))
_CHOICES = {
    "P": PROVINCES,
    "L": LETTERS * 3 + "AAAQQDO",  # Q and D are easily taken for the rare O
    "(": "QQQQDDOCG",
    ")": "00000QD8",
    "S": DIGITS * 3 + LETTERS,
    "9": DIGITS,
    "E": "DF" * 6 + ENERGY_LETTERS * 2 + "PLMNRSTW",
    "F": "DF" * 3 + ENERGY_LETTERS,
    "A": LETTERS,
    "M": "VKHBSLJNGCZEYTR",
    "<": _OTHER_FIRSTS * 30 + _ANY_HANZI,
    ">": _OTHER_LASTS * 50 + _ANY_HANZI,
}


@dataclass(frozen=True)
class Design:
    """A kind of plate, and its share of the rendered ones.

    In `pattern`, P is a province, L an office letter, S a serial's character, 9 a digit, F an energy letter, E mostly
    that, A any letter and M a military one; < and > are Chinese characters that no standard plate begins or ends
    with, and ( and ) round ones that are easily confused. All else stands for itself.
    """

    kind: str
    pattern: str
    colour: str
    blank: Blank
    share: float

    def random_text(self, rng: Generator) -> str:
        """A text of this design. Doubled characters are made more common, since CTC finds them hard."""
        text = ""
        for symbol, draw, repeat in zip(self.pattern, *rng.random((2, len(self.pattern))), strict=True):
            options = _CHOICES.get(symbol, symbol)
            doubled = repeat < 0.08 and symbol in "S9" and text and text[-1] in options
            text += text[-1] if doubled else options[int(draw * len(options))]
        return text.replace("O", "Q") if self.kind in ("large-vehicle", "motorcycle") else text


DESIGNS = (
    Design("small-car", "PLSSSSS", "blue", _ORDINARY, 20),
    Design("small-car", "PLSSSSS", "black", _ORDINARY, 4),
    Design("large-vehicle", "PLSSSSS", "yellow", _ORDINARY, 14),
    Design("large-vehicle", "PLSSSSS", "yellow", _TWO_ROWS, 11),
    Design("small-new-energy", "PLES9999", "green", _NEW_ENERGY, 15),
    Design("large-new-energy", "PL99999F", "yellow-green", _NEW_ENERGY, 5),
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
    # Real plates with the office O mostly go on with a 0, so a network would take any round letter before a 0 for O.
    Design("large-vehicle", "P()SSSS", "yellow", _ORDINARY, 6),
    Design("small-car", "P()SSSS", "blue", _ORDINARY, 4),
    Design("military", "MA99999", "white", _ORDINARY, 3),
    # Plates outside the grammar teach the network to read what is there, and not to bend it into a province.
    Design("unknown", "SSSSSSS", "blue", _ORDINARY, 1),
    Design("unknown", "SSSSSSS", "yellow", _one_row(3), 1),
    Design("unknown", "<A99999", "white", _ORDINARY, 5),
    Design("unknown", "<LSSSSS", "blue", _ORDINARY, 0.7),
    Design("unknown", "PLSSSS>", "yellow", _ORDINARY, 1.3),
    Design("unknown", "PLSSSS>", "yellow", _TWO_ROWS, 0.7),
    Design("unknown", "PLSSSS>", "blue", _ORDINARY, 0.6),
    Design("unknown", "PLSSSS>", "white", _ORDINARY, 0.6),
    Design("unknown", "PA9999>>", "white", _EIGHT_CHARACTERS, 0.4),
    Design("unknown", "<<A9999", "dark-green", _ORDINARY, 0.7),
    Design("unknown", "WJ99S9999", "white", _ARMED_POLICE, 1.2),
    Design("unknown", "WJP9999S", "white", _EIGHT_CHARACTERS, 0.7),
    Design("unknown", "P99S9999", "dark-green", _TRACTOR, 1),
    Design("unknown", "<<S99999", "white", _E_BIKE, 0.5),
    Design("unknown", "<<S99999", "dark-green", _E_BIKE, 0.4),
    Design("unknown", "<<S99999", "blue", _E_BIKE, 0.3),
)
