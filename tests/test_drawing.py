import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdk import draw
from sdk.results import Detection, Line, Plate

GREY = 99


def corners_of(x0, y0, x1, y1):
    return (x0, y0), (x1, y0), (x1, y1), (x0, y1)


def plate_at(*box):
    return Plate("粤B7K29Q", 0.99, (1.0,) * 7, "blue", "small-car", corners_of(*box), box)


def white_pixels(drawing):
    return int((drawing > 230).all(axis=2).sum())


@given(st.lists(st.tuples(st.integers(0, 200), st.integers(0, 90)), min_size=1, max_size=4))
def test_no_caption_covers_a_plate(places):
    plates = [plate_at(left, top, left + 100, top + 30) for left, top in places]
    drawing = draw(np.full((120, 300, 3), GREY, np.uint8), plates)
    assert white_pixels(drawing) > 0
    for left, top in places:
        assert white_pixels(drawing[top : top + 30, left : left + 100]) == 0


def test_a_plate_at_the_top_edge_has_its_caption_below():
    picture = np.full((360, 640, 3), GREY, np.uint8)
    drawing = draw(picture, [plate_at(200, 2, 340, 46)])
    assert drawing.shape == picture.shape and (picture == GREY).all()
    assert (drawing[8:40, 206:334] == GREY).all() and white_pixels(drawing[46:]) > 0


@pytest.mark.parametrize("box", [(50, 50, 90, 90), (0, 0, 300, 120)])
def test_a_detection_is_captioned_with_its_label(box):
    picture = np.full((120, 300, 3), GREY, np.uint8)
    short, long = (draw(picture, [Detection(corners_of(*box), box, 0.5, label)]) for label in ("a", "road works"))
    assert long.shape == picture.shape and white_pixels(long) > white_pixels(short) > 0


def test_a_line_is_captioned_below_its_picture():
    drawing = draw(np.full((40, 400, 3), GREY, np.uint8), Line("0123", 0.95, (1.0,) * 4))
    assert (drawing[:40] == GREY).all() and white_pixels(drawing[40:]) > 0
