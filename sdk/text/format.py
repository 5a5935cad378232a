"""What a line of text may say, and how it may be laid out. It is data, and travels in a model file's spec."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import Any

UNREADABLE = "\ufffd"  # a network's label for a character that is hidden, or not in its alphabet
ONE_ROW = "one-row"


@dataclass(frozen=True)
class Pattern:
    """A regular expression for the whole text, and the kind of thing that says it.

    `prior` weighs such a text against an equally likely one of the commonest pattern. Where `colours` or `layouts`
    are given, the kind comes only in those.
    """

    kind: str
    regex: str
    prior: float = 1.0
    colours: tuple[str, ...] = ()
    layouts: tuple[str, ...] = ()


@dataclass(frozen=True)
class Row:
    """A row of text: its left, top, right and bottom in shares of the whole, and its share of the unfolded line."""

    box: tuple[float, float, float, float]
    share: float


@dataclass(frozen=True)
class TextFormat:
    """The texts of one country's plates, or of any other family of lines. With no patterns, every text is legal.

    Attributes:
        alphabet: The characters that a network tells apart.
        patterns: The legal texts. They are a prior and not a wall.
        illegal_prior: The prior of a text that fits no pattern.
        layouts: For each layout of several rows, by name, its rows from the top.
        twins: Characters that are stamped with another's die, such as {"O": "0"}.
        spellings: Regular expressions and their replacements, which tell twins apart by their place in the text.
        regions: The characters that name a region, of which one may be common at a site.
    """

    alphabet: str = ""
    patterns: tuple[Pattern, ...] = ()
    illegal_prior: float = 0.05
    layouts: dict[str, tuple[Row, ...]] = field(default_factory=dict)
    twins: dict[str, str] = field(default_factory=dict)
    spellings: tuple[tuple[str, str], ...] = ()
    regions: str = ""

    def matching(self, text: str) -> list[Pattern]:
        """The patterns that the text fits, in their order."""
        return [pattern for regex, patterns in self._compiled if regex.fullmatch(text) for pattern in patterns]

    def is_legal(self, text: str) -> bool:
        """Whether the text fits a pattern, or there are none."""
        return not self.patterns or bool(self.matching(text))

    def prior(self, text: str) -> float:
        """The weight of a text before it is seen, from 0 to 1."""
        if UNREADABLE in text:
            return 0.0
        for regex, patterns in self._compiled:
            if regex.fullmatch(text):
                return patterns[0].prior
        return self.illegal_prior if self.patterns else 1.0

    def kind_of(self, text: str, colour: str = "unknown", layout: str = ONE_ROW) -> str:
        """The first kind that fits in every way, or else the last that fits the text."""
        kind = "unknown"
        for pattern in self.matching(text):
            kind = pattern.kind
            if colour in (pattern.colours or (colour,)) and layout in (pattern.layouts or (layout,)):
                break
        return kind

    def as_stamped(self, text: str) -> str:
        """The text in the network's alphabet."""
        return "".join(self.twins.get(character, character) for character in text)

    def as_written(self, stamped: str) -> str:
        """The text as people write it."""
        for regex, replacement in self._spellings:
            stamped = regex.sub(replacement, stamped)
        return stamped

    @cached_property
    def _compiled(self) -> list[tuple[re.Pattern[str], list[Pattern]]]:
        """Kinds that differ only in colour or layout share one expression, which is tried once."""
        return [(re.compile(regex), list(same)) for regex, same in groupby(self.patterns, lambda each: each.regex)]

    @cached_property
    def _spellings(self) -> list[tuple[re.Pattern[str], str]]:
        return [(re.compile(regex), replacement) for regex, replacement in self.spellings]

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "TextFormat":
        """The inverse of `dataclasses.asdict`, after a trip through JSON."""
        patterns = tuple(
            Pattern(**each | {"colours": tuple(each["colours"]), "layouts": tuple(each["layouts"])})
            for each in fields["patterns"]
        )
        layouts = {
            name: tuple(Row(tuple(row["box"]), row["share"]) for row in rows)
            for name, rows in fields["layouts"].items()
        }
        spellings = tuple(map(tuple, fields["spellings"]))
        restored: dict[str, Any] = {"patterns": patterns, "layouts": layouts, "spellings": spellings}
        return cls(**fields | restored)
