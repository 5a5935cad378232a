import tracemalloc

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sdk import Plate, PlateTracker
from sdk.vision.geometry import rectangle

FRAME = np.zeros((4, 4, 3), np.uint8)


def seen(text, score=0.98, x=100, doubt=None):
    char_scores = tuple(0.5 if at == doubt else 1.0 for at in range(len(text)))
    return Plate(text, score, char_scores, "blue", "small-car", tuple(rectangle(x, 0, x + 90, 30)), (x, 0, x + 90, 30))


class Script:
    def __init__(self, frames):
        self.frames = iter(frames)

    def predict(self, _):
        return next(self.frames)


def follow(frames, step=0.1):
    """Each event's text, and the frame at which it came."""
    tracker = PlateTracker(Script(frames))
    events = [(event.text, at) for at in range(len(frames)) for event in tracker.update(FRAME, at * step)]
    return events + [(event.text, "flush") for event in tracker.flush()]


def test_the_event_comes_as_soon_as_the_text_is_sure_and_only_once():
    assert follow([[seen("京A12345")]] * 3000) == [("京A12345", 2)]


def test_a_waiting_car_is_not_repeated_after_someone_walks_past():
    assert len(follow([[seen("京A12345")]] * 10 + [[]] * 100 + [[seen("京A12345")]] * 10)) == 1


def test_a_car_that_comes_back_later_is_a_new_event():
    assert len(follow([[seen("京A12345")]] * 10 + [[]] * 300 + [[seen("京A12345")]] * 10)) == 2


def test_the_next_car_in_the_same_spot_is_not_swallowed():
    texts = ["京A12345", "沪C98K76", "沪C98K77"]
    assert [text for text, _ in follow([[seen(text)] for text in texts for _ in range(8)])] == texts


def test_a_few_confident_misreads_make_no_second_event():
    assert len(follow(([[seen("京A12345")]] * 5 + [[seen("京A12346")]] * 2) * 9)) == 1


def test_several_plates_at_once():
    frames = [[seen("京A12345", x=100 + 30 * at), seen("京A12346", x=400 - 30 * at)] for at in range(12)]
    assert sorted(follow(frames)) == [("京A12345", 2), ("京A12346", 2)]


def test_characters_are_fused_into_a_text_that_no_frame_gave():
    frames = [[seen("琼A12345", 0.6, doubt=0)], [seen("京A12845", 0.6, doubt=4)], [seen("京A1234S", 0.6, doubt=6)]]
    assert follow(frames) == [("京A12345", "flush")]


def test_doubtful_frames_never_add_up_to_a_sure_one():
    assert follow([[seen("皖A12345", 0.2)]] * 200) == []


def test_a_slow_stream_still_gives_one_event():
    assert follow([[seen("京A12345")]] * 6, step=3) == [("京A12345", 1)]


@given(st.lists(st.lists(st.floats(0.02, 0.99), max_size=1), max_size=60))
def test_one_car_never_gives_two_events(scores):
    assert len(follow([[seen("京A12345", score) for score in frame] for frame in scores])) <= 1


def test_the_best_frame_is_a_copy(reader, scene):
    tracker, buffer, events = PlateTracker(reader=reader), scene.copy(), []
    for at in range(4):
        buffer[:] = scene
        events += tracker.update(buffer, at / 10)
        buffer[:] = 0
    (event,) = events
    assert (event.best_frame == scene).all() and event.first_time == 0 and "best_frame" not in event.to_dict()


def test_a_corrected_clock_repeats_nothing_but_a_restarted_one_is_a_new_stream():
    for again, count in (99.3, 1), (0, 2):
        times = [start + 0.1 * step for start in (100, again) for step in range(4)]
        tracker = PlateTracker(Script([[seen("京A12345")]] * len(times)))
        assert sum(len(tracker.update(FRAME, time)) for time in times) == count


def test_plates_in_one_frame_share_its_copy():
    frame = np.zeros((1080, 1920, 3), np.uint8)
    tracker = PlateTracker(Script([[seen(f"京A123{at:02}", x=200 * at) for at in range(50)]]))
    tracemalloc.start()
    tracker.update(frame, 0)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert frame.nbytes <= held < 2 * frame.nbytes
