"""The tracker with the real reader: where and when it looks, and what it makes of real clips."""

import cv2
import numpy as np
import pytest

from benchmarks.videos import Clip, read_clips, score_every_start, score_full_rate
from sdk import PlateReader, PlateTracker, Reading
from sdk.media.video import DamagedVideoError
from sdk.plates.tracking import vehicles_in
from sdk.vision.motion import MotionDetector, Patch
from tests.drawn import CORNERS, TEXT
from tests.filmed import encode
from trainers import event_score
from trainers.sample_scene import draw_scene

RATE = 25
GRAIN = np.random.default_rng(0).normal(0, 6, (420, 640, 3)).round().astype(np.int8)


@pytest.fixture(scope="module")
def car(scene):
    return cv2.resize(scene, (640, 360), interpolation=cv2.INTER_AREA)


def shot(picture, number, light=1.0, shift=0.0):
    """The picture as a noisy camera shows it in this frame."""
    moved = cv2.warpAffine(picture, np.float32([[1, 0, shift], [0, 1, 0]]), (640, 360), borderValue=(90, 90, 90))
    return cv2.add(cv2.convertScaleAbs(moved, alpha=light), GRAIN[7 * number % 60 :][:360], dtype=cv2.CV_8U)


def run(tracker, frames, rate=RATE):
    return [event for at, frame in enumerate(frames) for event in tracker.update(frame, at / rate)] + tracker.flush()


class Watched:
    """A reader that notes where it is asked to look, and can be made to see nothing."""

    def __init__(self, reader):
        self.reader, self.boxes, self.is_blind = reader, [], False

    def predict(self, image, *, within=None):
        self.boxes.append(within)
        return [] if self.is_blind else self.reader.predict(image, within=within)


def test_an_idle_scene_is_read_only_now_and_then(reader, car):
    tracker = PlateTracker(reader)
    assert run(tracker, (shot(car, at, shift=900) for at in range(5 * RATE))) == []
    assert (tracker.frames_seen, tracker.frames_read) == (5 * RATE, 3)


def test_a_car_that_stands_there_from_the_start_is_found_and_then_left_alone(reader, car):
    tracker = PlateTracker(reader, report_left=True)
    seen, left = run(tracker, (shot(car, at) for at in range(5 * RATE)))
    assert (seen.text, seen.last_time) == (TEXT, 2 / RATE) and left.last_time >= 4.7
    assert tracker.frames_read <= 6


def test_a_car_that_creeps_in_at_night_is_found(reader, car):
    frames = (shot(car, at, light=0.3, shift=max(320 - at / 2, 220)) for at in range(10 * RATE))
    events = run(PlateTracker(reader), frames)
    assert len({event.id for event in events}) == 1 and events[-1].text == TEXT
    assert all(event.text == TEXT for event in events if event.score >= 0.9)


def test_only_the_part_that_moves_is_read(reader, car):
    watched, empty = Watched(reader), np.full((720, 1280, 3), 90, np.uint8)
    arrived = empty.copy()
    arrived[500:620, 900:1140] = car[200:320, 200:440]
    (event,) = run(PlateTracker(watched), [empty] * 10 + [arrived] * 10)
    assert event.text == TEXT and event.first_time <= 10 / RATE + 0.2
    assert watched.boxes[0] is None and all(box[0] > 780 and box[1] > 380 for box in watched.boxes[1:])


def test_a_parked_car_that_can_seldom_be_read_is_one_vehicle(reader, car):
    watched = Watched(reader)
    tracker, events = PlateTracker(watched), []
    for at in range(200):  # at one frame a second; it is legible for five of each 50, and sometimes hidden
        watched.is_blind = at % 50 >= 5
        events += tracker.update(shot(car, at, light=0.4, shift=900 if 60 <= at < 65 else 0), at)
    assert len({event.id for event in events + tracker.flush()}) == 1


def test_slow_change_adds_up_and_noise_does_not(car):
    still, creeping = MotionDetector(), MotionDetector()
    assert [still.changed(shot(car, at, light=0.2)) for at in range(30)] == [(0, 0, 640, 360)] + [None] * 29
    assert any([creeping.changed(shot(car, at, light=0.2, shift=at / 10)) for at in range(30)][1:])


def test_a_patch_is_known_in_any_light_and_a_blank_one_never(car):
    box = np.ravel(CORNERS[::2]) / 2
    patch = Patch(shot(car, 0), box)
    assert patch.likeness(shot(car, 1, light=0.2)) > 0.8 and patch.likeness(shot(car, 1, shift=150)) < 0.3
    assert patch.likeness(car[:9, :9]) == Patch(0 * car, box).likeness(0 * car) == 0


def test_a_car_that_is_parked_in_the_dark_is_one_vehicle(reader, car):
    tracker, small = PlateTracker(reader), cv2.resize(car, None, fx=0.65, fy=0.65, interpolation=cv2.INTER_AREA)
    lights = [0.5] * 5 + [0.07] * 300 + [0.5] * 5
    events = run(tracker, (shot(small, at, light) for at, light in enumerate(lights)), rate=1)
    assert [event.text for event in events] == [TEXT]


def test_a_users_recogniser_may_give_any_text(car):
    class Foreign:
        def predict(self, _):
            return Reading("AB12CDE", 0.99, (0.99,) * 7)

    (event,) = run(PlateTracker(PlateReader(recognizer=Foreign())), [car] * 5)
    assert event.text == "AB12CDE" and event.score >= 0.9


def test_the_best_frame_is_a_copy(reader, scene):
    tracker, buffer, events = PlateTracker(reader=reader), scene.copy(), []
    for at in range(4):
        buffer[:] = scene
        events += tracker.update(buffer, at / 10)
        buffer[:] = 0
    (event,) = events
    assert (event.best_frame == scene).all() and event.first_time == 0 and "best_frame" not in event.to_dict()


def test_a_file_gives_one_final_event_a_vehicle_even_if_it_is_damaged(reader, car, tmp_path):
    path = encode(tmp_path / "a.mkv", [car] * 5 + [0 * car] * 50 + [car] * 60)
    (event,) = vehicles_in(path, reader)
    assert (event.id, event.text, event.first_time) == ("1", TEXT, 0) and event.last_time > 11
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    events = vehicles_in(path, reader)
    assert next(events).text == TEXT
    with pytest.raises(DamagedVideoError):
        next(events)


def test_the_benchmark_counts_a_wrong_sure_event(reader, car, tmp_path):
    path = encode(tmp_path / "a.mp4", [car] * 12)
    for text, is_right in (TEXT, True), ("京A12345", False):
        clip = Clip(path, frozenset([text]))
        assert score_full_rate(clip, reader)["once and right"] == is_right
        assert all(bool(row["wrong and sure"]) != is_right for row in score_every_start(clip, reader))


def test_the_fitted_score_trusts_good_reads_more(reader, scene):
    rng, vehicle = np.random.default_rng(0), event_score.Vehicle(scene, np.float32(CORNERS), TEXT)
    moments = [moment for _ in range(30) for moment in event_score.moments_of(vehicle, reader, rng)]
    confidence = event_score.fit(moments)
    assert len(moments) > 30 and confidence.weights["best_odds"] + confidence.weights["mean_odds"] > 0
    assert "sure in sight" in event_score.reliability(moments, confidence)


def test_every_vehicle_of_the_real_clips_comes_once_and_right(reader, real_data):
    if not (real_data / "video").is_dir():
        pytest.skip("needs the folder of real clips, video/")
    for clip in read_clips(real_data / "video"):
        row = score_full_rate(clip, reader)
        assert (row["once and right"], row["wrong and sure"], row["others"]) == (len(clip.texts), 0, ""), row
        assert row["of those sure"] == len(clip.texts), row


@pytest.mark.parametrize("gap", [0, 12, 60])
def test_the_next_car_may_look_the_same_but_for_one_character(reader, car, gap):
    other = TEXT[:-1] + "5"
    twin = cv2.resize(draw_scene(other), (640, 360), interpolation=cv2.INTER_AREA)
    pictures = [car] * 20 + [0 * car] * gap + [twin] * 60
    events = run(PlateTracker(reader), (shot(picture, at) for at, picture in enumerate(pictures)))
    assert [(event.stage, event.text) for event in events] == [("seen", TEXT), ("seen", other)]
