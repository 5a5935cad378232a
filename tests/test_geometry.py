from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdk.media.frame import ArrayFrame
from sdk.media.resizing import resize
from sdk.plates.detector import PlateDetector, PlateSearch, narrowest_sought
from sdk.vision import geometry, grid, rectify, suppression
from sdk.vision.detections import Detections
from sdk.vision.pyramid import plan_pyramid
from trainers.tasks.plate_finding import SCAN, SPEC

poses = st.tuples(
    *[st.floats(0, 500)] * 2, st.floats(2.5, 6), st.floats(1.5, 5), st.floats(-1, 1), st.floats(-0.4, 0.4)
).map(lambda values: np.array([*values[:5], values[4] + values[5]]))
sizes = st.integers(1, 900)
detector = cache(PlateDetector)


@given(poses)
def test_a_pose_survives_its_quad(pose):
    assert geometry.to_pose(geometry.from_pose(pose)) == pytest.approx(pose, abs=1e-3)


@given(poses, st.integers(0, 40), st.integers(0, 40))
def test_a_pose_survives_the_grid(pose, row, column):
    place = np.array([row * 41 + column]), (41, 41), SCAN
    assert grid.decode_poses(grid.encode_poses(pose, *place), *place)[0] == pytest.approx(pose, abs=1e-6)


@given(poses, st.floats(0.1, 0.9))
def test_a_region_has_its_share_of_the_area(pose, share):
    quad = geometry.from_pose(pose)
    part = geometry.region(quad, 0.05, 0.02, 0.05 + share, 0.98)
    assert geometry.overlap(quad, part) == pytest.approx(1, abs=0.01)
    assert geometry.overlap(quad, part, by_union=True) == pytest.approx(0.96 * share, abs=0.01)


@given(st.lists(poses, min_size=1, max_size=8))
def test_distinct_keeps_the_first_and_no_twins(some):
    quads = [geometry.from_pose(pose) for pose in some]
    kept = suppression.distinct(quads + [quad + np.float32(0.1) for quad in quads], 0.5)
    assert kept[0] == 0
    assert not {index + len(quads) for index in kept} & set(kept)


@given(st.floats(0, 0.9))
def test_the_share_outside_the_picture(share):
    quad = geometry.rectangle(-100 * share, 10, 100 - 100 * share, 40)
    assert geometry.share_outside(quad, 200, 200) == pytest.approx(share, abs=1e-4)


@given(st.lists(poses, min_size=1, max_size=8), st.sampled_from(["suppress_by_boxes", "suppress_by_quads"]))
def test_suppression_keeps_the_best_first_and_drops_its_twin(some, method):
    quads = geometry.poses_to_quads(np.array(some))
    scores = np.linspace(0.1, 0.9, 2 * len(quads), dtype=np.float32)
    kept = getattr(suppression, method)(Detections.of_one_class([*quads, *quads + 0.1], scores), 0.5)
    assert kept.scores.tolist() == sorted(kept.scores, reverse=True) and kept.scores[0] == scores[-1]
    assert set(kept.scores) <= set(scores[len(quads) :])


@given(poses, st.floats(0.5, 2))
def test_projecting_follows_perspective(pose, near_end):
    quad = geometry.from_pose(pose)
    quad[[0, 3]] = quad[[0, 3]].mean(0) + (quad[[0, 3]] - quad[[0, 3]].mean(0)) * near_end
    assert geometry.project(geometry.UNIT_SQUARE, quad) == pytest.approx(quad, abs=0.05)
    (x, y), (across, down) = geometry.project(np.float32([[0.5, 0.5]]), quad)[0] - quad[0], quad[2] - quad[0]
    assert abs(x * down - y * across) / np.hypot(across, down) < 0.05  # the middle lies on the diagonal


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
    pyramid = plan_pyramid(width, height, SCAN.narrowest / narrowest_sought(width, height), SCAN)
    assert all(side % SCAN.stride == 0 for side in pyramid.size)
    assert min(width, 3 * height) / pyramid.zooms[-1].min() <= 1.3 * SCAN.widest or min(width, height) < 20


@given(st.integers(600, 1500), st.integers(600, 1500), st.floats(0.1, 0.6), st.floats(0.1, 0.6), st.floats(0.2, 0.9))
def test_each_level_leads_back_to_the_picture(width, height, across, down, scale):
    image = np.zeros((height, width, 3), np.uint8)
    left, top = int(across * width), int(down * height)
    image[top : top + height // 3, left : left + width // 3] = 255
    pyramid = plan_pyramid(width, height, scale, SCAN)
    packed, expected = pyramid.pack(image, SPEC), geometry.rectangle(left, top, left + width // 3, top + height // 3)
    for (x, y, level_width, level_height), zoom in zip(pyramid.places, pyramid.zooms, strict=True):
        rows, columns = np.nonzero(packed[y : y + level_height, x : x + level_width, 0] > 127)
        quad = geometry.rectangle(columns.min(), rows.min(), columns.max() + 1, rows.max() + 1) + (x, y)
        (found,) = pyramid.to_picture(quad[None], pyramid.levels_at(quad.mean(0)[None]))
        assert np.abs(found - expected).max() < 1.5 * zoom.max()


@given(st.integers(1, 65_535), st.integers(1, 3800), st.none() | st.floats(1, 500))
def test_no_scan_is_unbounded(width, height, min_plate_width):
    frame = ArrayFrame(np.broadcast_to(np.uint8(0), (height, width, 3)))
    scan = detector().scan_of(PlateSearch(frame, narrowest_sought(width, height, min_plate_width)))
    assert width * height * scan.scale**2 <= 3001**2
