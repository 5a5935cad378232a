import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdk import SdkError
from sdk.plates.pattern import PlatePattern, search_key, tidy


@pytest.mark.parametrize(
    "pattern", ["*J3?A01", "粤J35A01", "?j35a01", "＊Ｊ３？Ａ01", "粤J·35A 01", "35A", "*AOI", "*"]
)
def test_a_plate_is_found_however_it_is_typed(pattern):
    assert PlatePattern(pattern).matches("粤J35A01")


@pytest.mark.parametrize(
    ("typed", "text"), [("ικυ-1234", "IKY1234"), ("СВ 1234 НР", "CB1234HP"), ("W:123AB", "W123AB")]
)
def test_so_is_one_typed_in_greek_or_cyrillic_letters(typed, text):
    assert tidy(typed) == text and PlatePattern(typed).matches(text)


@pytest.mark.parametrize("pattern", ["J3?A01", "*J3?A0", "*J3??A01", "京J35A01", "35B"])
def test_other_plates_are_not(pattern):
    assert not PlatePattern(pattern).matches("粤J35A01")


@pytest.mark.parametrize("pattern", ["", " ", "[AB]*", "A%", "A_1", "A\x00", "*A" * 40])
def test_what_is_no_pattern_is_refused(pattern):
    with pytest.raises(SdkError, match="plate pattern"):
        PlatePattern(pattern)


@given(st.text("粤aO01*?", min_size=1, max_size=5), st.text("粤AO0I1", max_size=5))
def test_sqlite_finds_the_same_plates(typed, text):
    pattern = PlatePattern(typed)
    with closing(sqlite3.connect(":memory:")) as database:
        (found,) = database.execute("SELECT ? GLOB ?", (search_key(text), pattern.glob)).fetchone()
    assert found == pattern.matches(text)
