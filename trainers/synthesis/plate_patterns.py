"""From plate designs to the text format that a model carries, and from a user's labels to a design."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from string import ascii_uppercase, digits

from sdk.errors import DataError
from sdk.plates.chinese import TWO_ROWS
from sdk.text.format import Pattern, Row, TextFormat
from trainers.datasets.plate_labels import tidy
from trainers.synthesis.european_designs import ACCENTED, DESIGNS, ODD_PAINTS, Design, without_marks

_LAYOUTS: dict[str, tuple[Row, ...]] = {TWO_ROWS: (Row((0.0, 0.0, 1.0, 0.56), 0.46), Row((0.0, 0.44, 1.0, 1.0), 0.54))}
_KIND = "ordinary"
# Labels do not say what plates look like, so they get every paint, and every shape from America's to Europe's.
_ANY_LOOK = Design("", 1, "", paints=ODD_PAINTS, band=0.2, heading=0.5, shape=(2.0, 4.8))
_SYMBOLS = "ldxu"
_ILLEGAL_PRIORS = 0.05, 0.5  # the least and the most
_ENOUGH_TO_SPOT_SLIPS = 100  # among so many different texts, a pattern seen once is more likely a typing slip


def text_format(designs: Sequence[Design], alphabet: str, illegal_prior: float) -> TextFormat:
    """The format whose legal texts are those that the designs can say."""
    regexes = dict.fromkeys(_regex(template, design) for design in designs for template in design.each_template)
    return TextFormat(alphabet, (Pattern(_KIND, "|".join(regexes)),), illegal_prior, _LAYOUTS)


def _regex(template: str, design: Design) -> str:
    pieces = []
    for symbol, repeat in re.findall(r"(.)(\{\d,\d\})?", without_marks(template)):
        characters = design.classes.get(symbol, symbol).replace(ascii_uppercase, "A-Z").replace(digits, "0-9")
        pieces.append(f"[{characters}]{repeat}")
    return "".join(pieces)


# Chosen texts are common in Europe, so one outside the series is only a little less likely.
EUROPEAN = text_format(DESIGNS, digits + ascii_uppercase + ACCENTED, illegal_prior=0.4)


def learn_country(
    texts: Sequence[str], alphabet: str | None = None, patterns: str | None = None
) -> tuple[Design, TextFormat]:
    """A country's design and format, from the texts of its plates and from what the user knows.

    `patterns` are templates with commas between them, such as "lll-dddd,llldldd".
    """
    texts = sorted(set(texts))
    alphabet = "".join(dict.fromkeys(tidy(alphabet))) if alphabet else _alphabet_of(texts)
    letters = "".join(character for character in alphabet if character not in digits)
    latin = "".join(letter for letter in letters if letter in ascii_uppercase)
    templates = _given_templates(patterns, alphabet) if patterns else _common_templates(texts)
    design = replace(_ANY_LOOK, templates=" | ".join(templates), letters=latin or letters, districts=letters)
    is_legal = text_format([design], alphabet, 1).is_legal
    strays = [text for text in texts if not is_legal(text)]
    if patterns and len(strays) > len(texts) / 2:
        raise DataError(
            f"most labels, such as {strays[0]}, fit none of the patterns {patterns!r}; "
            "write l for a letter, d for a digit and x for either, in lower case"
        )
    least, most = _ILLEGAL_PRIORS
    # Few labels say little about what is illegal, so some strays are reckoned with though none was seen.
    illegal_prior = min(max((len(strays) + 5) / len(texts), least), most)
    return design, text_format([design], alphabet, round(illegal_prior, 3))


def _alphabet_of(texts: list[str]) -> str:
    """One site sees few of a country's letters, so any Latin letter brings all, and rendered plates teach the rest."""
    seen = set("".join(texts))
    latin = ascii_uppercase if seen & set(ascii_uppercase) else ""
    return digits + latin + "".join(sorted(seen - set(digits + latin)))


def _common_templates(texts: list[str]) -> list[str]:
    counts = Counter("".join(map(_symbol_of, text)) for text in texts)
    fewest = 2 if len(texts) >= _ENOUGH_TO_SPOT_SLIPS else 1
    return [template for template, count in counts.most_common() if count >= fewest] or list(counts)


def _symbol_of(character: str) -> str:
    if character in digits:
        return "d"
    return "l" if character in ascii_uppercase else "u"


def _given_templates(patterns: str, alphabet: str) -> list[str]:
    templates = [template.strip() for template in re.split(r",(?!\d\})", patterns)]
    for template in templates:
        symbols = without_marks(re.sub(r"(?<=\w)\{[1-9],[1-9]\}", "", template))
        if not symbols or set(symbols) - set(_SYMBOLS + alphabet):
            raise DataError(
                f"{template!r} is no pattern; write l for a letter, d for a digit and x for either, as in lll-dddd"
            )
    return templates
