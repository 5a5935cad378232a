"""The dates on which passes end, as spreadsheets write them."""

import re
import unicodedata
from datetime import date

_NO_END = re.compile(r"|-+|never|none|permanent|unlimited|长期|永久|长期有效", re.IGNORECASE)
_THREE_NUMBERS = re.compile(r"(\d{1,4})([-/.年]) ?(\d{1,2})[-/.月] ?(\d{1,4})[.日]?(?:[ T]\d{1,2}:[\d:]+(?: ?[AP]M)?)?")


def last_days(cells: list[str]) -> list[date | None]:
    """Each cell's day: `date.max` for no end, and None for one that is unreadable or could be two days.

    Excel writes 1/2/2027 with the day first in Paris and the month first in Chicago. The column's other dates settle
    that, if they fit only one order.
    """
    day_first = [_day_of(cell, month_first=False) for cell in cells]
    month_first = [_day_of(cell, month_first=True) for cell in cells]
    pairs = list(zip(day_first, month_first, strict=True))
    needs_day_first = any(one and not other for one, other in pairs)
    needs_month_first = any(other and not one for one, other in pairs)
    if needs_day_first != needs_month_first:
        return day_first if needs_day_first else month_first
    return [None if one and other and one != other else one or other for one, other in pairs]


def _day_of(cell: str, month_first: bool) -> date | None:
    text = unicodedata.normalize("NFKC", cell).strip()
    if _NO_END.fullmatch(text):
        return date.max
    found = _THREE_NUMBERS.fullmatch(text)
    if not found:
        return None
    first, separator, second, third = found.groups()
    if len(first) == 4:
        year, month, day = first, second, third
    elif len(third) != 4:  # 27/01/28 has three readings
        return None
    elif month_first and separator != ".":  # nobody writes the month first with dots
        month, day, year = first, second, third
    else:
        day, month, year = first, second, third
    try:
        return date(int(year), int(month), int(day))
    except ValueError:
        return None
