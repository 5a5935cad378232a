"""What the plates of Europe's countries say, and how they look. The series are common ones, and no full register.

A template is a plate's text with its marks. In it, `l` is one of the country's letters, `d` a digit, `x` either, and
`u` any letter of a district's code, which may have an accent; capitals and digits stand for themselves. `{1,3}` repeats
what is before it. The marks are a space, `-`, `.`, `@` for a coat of arms, `:` for two seals above each other, and `'`
for a small sticker.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from string import ascii_uppercase, digits

from numpy.random import Generator

MARKS = " -.@:'"
ACCENTED = "ÄÖÜČŠŽ"

_REPEAT = re.compile(r"(.)(?:\{(\d),(\d)\})?")


@dataclass(frozen=True)
class Design:
    """One country's plates."""

    code: str  # on the blue band
    share: float  # of the rendered plates; only the ratios count
    templates: str  # with ` | ` between them
    letters: str = ascii_uppercase
    districts: str = ascii_uppercase  # the letters of the symbol `u`
    paints: tuple[str, ...] = ("black on white",)
    band: float = 0.85  # how often it has the blue band at the left
    right_band: float = 0.02
    fe_schrift: float = 0.04  # how often it is set in Germany's typeface
    shape: tuple[float, float] = (4.2, 4.9)  # the range of a one-row plate's width over its height
    heading: float = 0.02  # how often it has small lettering above the text
    two_rows: float = 0.2

    @property
    def each_template(self) -> list[str]:
        """The templates, of which a repeated one is drawn more often."""
        return self.templates.split(" | ")

    @cached_property
    def series(self) -> list[list[str]]:
        """Each template, as the list of what its repeats can be spelt out to."""
        return [_spell_out(template) for template in self.each_template]

    @property
    def classes(self) -> dict[str, str]:
        """The characters that each symbol of a template stands for."""
        return {"l": self.letters, "u": self.districts, "d": digits, "x": self.letters + digits}

    def random_text(self, rng: Generator) -> str:
        """A text with its marks."""
        spellings = self.series[int(rng.integers(len(self.series)))]
        template = spellings[int(len(spellings) * rng.random() ** 0.7)]  # the longer ones are more common
        classes = self.classes | {"x": self.letters + 2 * digits}
        choices = [classes.get(symbol, symbol) for symbol in template]
        return "".join(each[int(at * len(each))] for each, at in zip(choices, rng.random(len(choices)), strict=True))


def without_marks(text: str) -> str:
    """The text as the reader gives it."""
    return "".join(character for character in text if character not in MARKS)


def _spell_out(template: str) -> list[str]:
    runs = [
        [symbol * count for count in range(int(least or 1), int(most or 1) + 1)]
        for symbol, least, most in _REPEAT.findall(template)
    ]
    return sorted(("".join(parts).strip() for parts in product(*runs)), key=len)


def _but(letters: str) -> str:
    return "".join(letter for letter in ascii_uppercase if letter not in letters)


_WHITE, _YELLOW = "black on white", "black on yellow"
_LIKE_LATIN = "ABCEHKMOPTXY"

DESIGNS = (
    Design(
        "D", 12, "u{1,2}:l{1,2} d{1,4} | uuu:l d{1,4} | uuu:ll d{1,3} | u{1,2}:l{1,2} d{2,3}E | u:ll d{2,4}H",
        districts=ascii_uppercase + "ÄÖÜ", fe_schrift=0.8,
    ),
    Design("D", 1, "u{1,3}:0d{4,5} | u{1,2}:d{3,5}", paints=(_WHITE, "red on white"), right_band=0.5, fe_schrift=0.8),
    Design(
        "GB", 9, "lldd lll | lldd lll | lldd lll | lldd lll | ld{1,3} lll | lll d{1,3}l | uuu d{1,4} | d{1,3} l{2,3}",
        _but("IQ"), paints=(_WHITE, _YELLOW), band=0.3, fe_schrift=0,
    ),
    Design("F", 7, "ll-ddd-ll | ll-ddd-ll | d{3,4} ll dd | ddd lll dd", _but("IOU"), right_band=0.65),
    Design("I", 6, "ll'dddll | ll dddll | ll ddddd", _but("IOQU"), right_band=0.85),
    Design("E", 5, "dddd lll | dddd lll | u{1,2}-dddd-ll", _but("AEIOQU")),
    Design("PL", 8, "uu'ddddd | uu'ddddl | uu'dddll | uu'dlxdd | uuu'ddddd | uuu'xxxx | uuu'dddxx", _but("BDIOQZ")),
    Design(
        "NL", 5, "dd-lll-d | d-lll-dd | ll-ddd-l | l-ddd-ll | dd-ll-ll | ll-ll-dd | ll-dd-ll | lll-dd-l | dd-dd-ll",
        _but("CIOQ"), paints=(_YELLOW,),
    ),
    Design("B", 4, "d-lll-ddd | d-lll-ddd | lll-ddd | lll.ddd", paints=("red on white",), band=0.7),
    Design("CZ", 5, "dld:dddd | dll:dddd | dld dddd | lll dd-dd | ll dd-dd", _but("GOQW")),
    Design("SK", 4, "ll@dddll | ll@dddll | ll-dddll", _but("QW")),
    Design("A", 4, "l{1,2}@d{2,4} l{1,2} | l{1,2}@d{1,3} lll | l@ddddd l | l{1,2}@l{2,4} d", _but("Q")),
    Design("CH", 2, "ll.ddd ddd | ll.dd ddd | ll dddd | @ll.ddd ddd@", band=0),
    Design("H", 2, "lll-ddd | ll@ll-ddd"),
    Design("RO", 2.5, "ll dd lll | B d{2,3} lll | ll'dd lll", _but("Q")),
    Design("BG", 1.5, "l{1,2} dddd ll", _LIKE_LATIN),
    Design("GR", 1.5, "lll-dddd | lll:dddd", "ABEZHIKMNOPTYX"),
    Design("P", 2, "dd.dd.ll | dd.ll.dd | ll.dd.dd | ll dd ll", right_band=0.5),
    Design("S", 2.5, "lll ddd | lll@ddd | lll ddl", _but("IQV")),
    Design("FIN", 1.5, "l{2,3}-ddd"),
    Design("N", 1.5, "ll ddddd | ll'ddddd", _but("IOQ"), paints=(_WHITE,) * 5 + ("black on green",)),
    Design("DK", 1.5, "ll dd ddd", _but("IQ"), paints=(_WHITE, _WHITE, _YELLOW)),
    Design("IRL", 1.5, "d{2,3}-l-d{2,5} | dd-ll-d{2,5}", "CDEGHKLMNOSTWXY", heading=0.8),
    Design("HR", 2, "uu@d{3,4}-l{1,2}", _but("QWXY"), ascii_uppercase + "ČŠŽ", band=0.4),
    Design("SLO", 1.5, "ll@ll-ddd | ll@xx-xxx | ll@dd-lll", _but("Q")),
    Design("SRB", 1, "uu@d{3,4}-ll", _but("Q"), ascii_uppercase + "ČŠŽ"),
    Design("LT", 1, "lll ddd | lll:ddd"),
    Design("LV", 1, "ll-d{2,4} | ll'dddd"),
    Design("EST", 1, "ddd lll"),
    Design("L", 0.7, "ll dddd | d{4,5}", paints=(_YELLOW,)),
    Design("M", 0.7, "lll ddd", fe_schrift=0.8),
    Design("BIH", 0.5, "ldd-l-ddd", "AEJKMOT", fe_schrift=0.6),
    Design("UA", 1, "ll dddd ll", _LIKE_LATIN + "I"),
    Design("TR", 1, "dd l{1,2} dddd | dd l{2,3} d{2,3}", _but("QWX")),
)  # fmt: skip

# Chosen texts, export and trade plates, and series that the table lacks. They also keep the network from leaning on
# the patterns, and make its weights a fair start for any other country.
ODD_PAINTS = (
    "white on black", "white on black", "yellow on blue", "white on blue", "white on red", "red on white",
    "green on white", "blue on white", "black on blue", "black on green", "black on red",
    _YELLOW, _YELLOW, _WHITE, _WHITE, _WHITE, _WHITE,
)  # fmt: skip
OTHERS = (
    Design("EU", 8, "x{3,8} | x{1,4} x{2,4} | l{4,7} | x{1,3}-x{2,5} | x{1,3}@x{2,5}", paints=ODD_PAINTS, band=0.6,
           right_band=0.15, fe_schrift=0.2),
    Design("EU", 8, "lll-dddd | lll.dddd | x{2,3} x{3,4} | x{5,7}", paints=ODD_PAINTS, band=0.1, shape=(2.0, 3.4),
           heading=0.85, fe_schrift=0.1, two_rows=0.05),
)  # fmt: skip
