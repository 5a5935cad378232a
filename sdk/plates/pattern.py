"""Finding plates of which only a part is known."""

import fnmatch
import re
import unicodedata

from sdk.errors import SdkError

_SEPARATORS = re.compile(r"[\s\-\u2010-\u2015·•・.:\u200b\ufeff]")
# Greek and Cyrillic plates use only the capitals that look Latin, and their owners type them on their own keyboards.
_GREEK_TO_LATIN = str.maketrans("ΑΒΕΖΗΙΚΜΝΟΡΤΥΧ", "ABEZHIKMNOPTYX")
_CYRILLIC_TO_LATIN = str.maketrans("АВЕКМНОРСТУХІ", "ABEKMHOPCTYXI")
_LOOK_ALIKES = str.maketrans("OI", "01")
_LONGEST_PATTERN = 32


def tidy(typed: str) -> str:
    """A plate as the reader spells it, from one as people type it: `粤b·１２345` gives `粤B12345`."""
    capitals = _SEPARATORS.sub("", unicodedata.normalize("NFKC", typed)).upper()
    return capitals.translate(_GREEK_TO_LATIN).translate(_CYRILLIC_TO_LATIN)


def search_key(text: str) -> str:
    """The form in which a search compares plates. Nobody can tell O from 0 or I from 1 on a passing car."""
    return tidy(text).translate(_LOOK_ALIKES)


class PlatePattern:
    """A partly known plate: `?` is one character and `*` any number. With neither, it may be any part of the text.

    >>> PlatePattern("*J3?A21").matches("粤J35A21")
    True
    """

    def __init__(self, pattern: str) -> None:
        key = search_key(pattern)
        if len(key) > _LONGEST_PATTERN:
            raise SdkError(f"the plate pattern has {len(key)} characters; expected at most {_LONGEST_PATTERN}")
        if not re.fullmatch(r"(?:[^\W_]|[*?])+", key):
            raise SdkError(f"the plate pattern is {pattern!r}; expected letters, digits, ? and *, such as *J3?A21")
        self.glob = f"*{key}*" if key.isalnum() else key  # over search keys, as fnmatch and SQLite's GLOB take it

    def matches(self, text: str) -> bool:
        """Whether a plate's text fits the pattern."""
        return fnmatch.fnmatchcase(search_key(text), self.glob)
