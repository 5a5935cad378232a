import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdk.media.resizing import resize
from sdk.plates import grid, pyramid, rectify
from sdk.vision import geometry

poses = st.tuples(
    *[st.floats(0, 500)] * 2, st.floats(2.5, 6), st.floats(1.5, 5), st.floats(-1, 1), st.floats(-0.4, 0.4)
).map(lambda values: np.array([*values[:5], values[4] + values[5]]))
sizes = st.integers(1, 900)


@given(poses)
def test_a_pose_survives_its_quad(pose):
    assert geometry.to_pose(geometry.from_pose(pose)) == pytest.approx(pose, abs=1e-3)


@given(poses, st.integers(0, 40), st.integers(0, 40))
def test_a_pose_survives_the_grid(pose, row, column):
    assert grid.decode_pose(grid.encode_pose(pose, row, column), row, column) == pytest.approx(pose, abs=1e-6)


@given(poses, st.floats(0.1, 0.9))
def test_a_region_has_its_share_of_the_area(pose, share):
    quad = geometry.from_pose(pose)
    part = geometry.region(quad, 0.05, 0.02, 0.05 + share, 0.98)
    assert geometry.overlap(quad, part) == pytest.approx(1, abs=0.01)
    assert geometry.overlap(quad, part, by_union=True) == pytest.approx(0.96 * share, abs=0.01)


@given(st.lists(poses, min_size=1, max_size=8))
def test_distinct_keeps_the_first_and_no_twins(some):
    quads = [geometry.from_pose(pose) for pose in some]
    kept = geometry.distinct(quads + [quad + np.float32(0.1) for quad in quads], 0.5)
    assert kept[0] == 0
    assert not {index + len(quads) for index in kept} & set(kept)


@given(st.floats(0, 0.9))
def test_the_share_outside_the_picture(share):
    quad = geometry.rectangle(-100 * share, 10, 100 - 100 * share, 40)
    assert geometry.share_outside(quad, np.zeros((200, 200))) == pytest.approx(share, abs=1e-4)


@given(st.integers(0, 30), st.integers(0, 30), st.sampled_from([1, 2, 4]))
def test_warping_an_upright_quad_is_cropping_and_averaging(left, top, factor):
    image = np.random.default_rng(0).integers(256, size=(80, 120, 3), dtype=np.uint8)
    view = rectify.warp(image, geometry.rectangle(left, top, left + 16 * factor, top + 8 * factor), (16, 8))
    expected = image[top : top + 8 * factor, left : left + 16 * factor].reshape(8, factor, 16, factor, 3).mean((1, 3))
    assert np.abs(view - expected).max() <= 1.5


def test_a_warp_in_several_bands_has_no_seams():
    image = np.random.default_rng(0).integers(256, size=(300, 400, 3), dtype=np.uint8)
    assert np.array_equal(rectify.warp(image, geometry.frame_of(image), (400, 300)), image)


@given(sizes, sizes, sizes, sizes)
def test_resizing_keeps_a_gradient_in_place(width, height, new_width, new_height):
    def gradient(rows, columns):
        return np.tile(((np.arange(rows) + 0.5) * 255 / rows).astype(np.uint8)[:, None, None], (1, columns, 3))

    resized = resize(gradient(height, width), (new_width, new_height))
    assert np.abs(resized.astype(int) - gradient(new_height, new_width)).max() <= 3 + 255 / min(height, new_height)


@given(st.integers(1, 3000), st.integers(1, 2000))
def test_the_pyramid_reaches_a_plate_as_large_as_the_photo(width, height):
    levels = pyramid.levels(np.zeros((height, width, 3), np.uint8), pyramid.scan_scales((height, width))[0])
    assert all(side % grid.STRIDE == 0 for level, _ in levels for side in level.shape[:2])
    assert min(width, 3 * height) / levels[-1][1].min() <= 1.3 * grid.WIDEST or min(width, height) < 20


@given(st.integers(1, 65_535), st.integers(1, 3800), st.none() | st.floats(1, 500))
def test_no_scan_is_unbounded(width, height, min_plate_width):
    assert all(width * height * scale**2 <= 3001**2 for scale in pyramid.scan_scales((height, width), min_plate_width))
