"""The tracker's rules, on scripted reads."""

import json
import tracemalloc
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdk import Plate, PlateTracker, SdkError
from sdk.media.frame import ArrayFrame
from sdk.vision.confidence import Confidence
from sdk.vision.geometry import rectangle
from sdk.vision.tracker import Tracker
from sdk.vision.tracker_votes import difference

FRAME = ArrayFrame(np.zeros((400, 1000, 3), np.uint8))
CAR, NEIGHBOUR = "京A12345", "京A12346"


def read(text=CAR, score=0.98, x=100, y=100, width=90, doubt=None):
    char_scores = tuple(0.5 if at == doubt else 1.0 for at in range(len(text)))
    box = x, y, x + width, y + width / 3
    return Plate(text, score, char_scores, "blue", "small-car", tuple(map(tuple, rectangle(*box).tolist())), box)


def standing(count, *arguments, **options):
    return [[read(*arguments, **options)]] * count


def nothing(count):
    return [[]] * count


def approach(text=CAR, score=0.98, count=12, **options):
    return [[read(text, score, 100 + 10 * at, 20 + 25 * at, 70 + 5 * at, **options)] for at in range(count)]


class Script:
    def __init__(self, frames):
        self.frames = iter(frames)

    def predict(self, _):
        return next(self.frames)


def timed_events(frames, step=0.1, **options):
    """Each event, and the frame at which it came."""
    tracker = PlateTracker(Script(frames), **options)
    events = [(event, at) for at in range(len(frames)) for event in tracker.update(FRAME, at * step)]
    return events + [(event, "flush") for event in tracker.flush()]


def events_of(frames, step=0.1, **options):
    return [event for event, _ in timed_events(frames, step, **options)]


def follow(frames, step=0.1):
    return [(event.text, at) for event, at in timed_events(frames, step)]


def story(frames, step=0.1, **options):
    """Each event's vehicle number, stage and text, and whether it would open a barrier."""
    events = events_of(frames, step, **options)
    return [(int(event.id.rpartition("-")[2]), event.stage, event.text, event.score >= 0.9) for event in events]


def test_the_event_comes_as_soon_as_the_text_is_sure_and_only_once():
    assert follow(standing(1000)) == [(CAR, 2)]


def test_a_slow_stream_still_gives_one_event():
    assert follow(standing(6), step=3) == [(CAR, 1)]


def test_a_doubtful_car_that_waits_is_reported_after_two_seconds():
    for score in 0.7, 0.3:
        ((event, at),) = timed_events(standing(100, score=score))
        assert (event.stage, at) == ("seen", 20) and event.score <= score


def test_a_doubtful_text_that_becomes_sure_is_corrected():
    for first in CAR, NEIGHBOUR:
        frames = standing(30, first, 0.6, doubt=6) + standing(20)
        assert story(frames) == [(1, "seen", first, False), (1, "corrected", CAR, True)]


def test_a_better_view_corrects_a_sure_text():
    frames = approach(NEIGHBOUR)[:4] + approach()[4:]
    assert story(frames) == [(1, "seen", NEIGHBOUR, True), (1, "corrected", CAR, True)]


def test_a_worse_view_does_not():
    assert story((approach(NEIGHBOUR)[:6] + approach()[6:])[::-1]) == [(1, "seen", CAR, True)]


@pytest.mark.parametrize("count", [10, 60])
def test_a_plate_that_creeps_in_is_not_sure_until_it_is_whole(count):
    frames = standing(count, "京A1234C", 0.999, x=910) + [[read(x=905 - 3 * at)] for at in range(15)]
    assert [(number, text) for number, _, text, is_sure in story(frames) if is_sure] == [(1, CAR)]


@pytest.mark.parametrize("count", [3, 60])
def test_a_tiny_plate_is_not_sure_until_it_is_nearer(count):
    frames = standing(count, NEIGHBOUR, 0.999, width=45) + [[read(width=48 + 3 * at)] for at in range(15)]
    assert [(number, text) for number, _, text, is_sure in story(frames) if is_sure] == [(1, CAR)]


def test_half_a_plate_at_the_top_edge_is_no_vehicle_of_its_own():
    assert story(standing(3, "吉DE11AA", 0.6, y=0) + approach()) == [(1, "seen", CAR, True)]


@pytest.mark.parametrize("score", [0.98, 0.7])
@pytest.mark.parametrize("gap", [0, 5, 40])
def test_the_next_car_may_differ_in_one_character(score, gap):
    frames = approach() + nothing(gap) + approach(NEIGHBOUR, score, doubt=0)
    assert story(frames) == [(1, "seen", CAR, True), (2, "seen", NEIGHBOUR, score > 0.9)]


def test_so_may_one_that_follows_a_doubtful_car():
    frames = approach(score=0.7, doubt=6) + nothing(20) + approach(NEIGHBOUR)
    assert story(frames) == [(1, "seen", CAR, False), (2, "seen", NEIGHBOUR, True)]


def test_the_next_car_in_the_same_spot_is_not_swallowed():
    texts = [CAR, "沪C98K76", "沪C98K77"]
    frames = [frame for text in texts for frame in standing(8, text)]
    assert story(frames) == [(number, "seen", text, True) for number, text in enumerate(texts, 1)]
    assert story(standing(8) + nothing(5) + standing(8, NEIGHBOUR, 0.7))[1] == (2, "seen", NEIGHBOUR, False)


def test_a_few_confident_misreads_make_no_second_event():
    assert len(follow((standing(5) + standing(2, NEIGHBOUR)) * 9)) == 1


def test_a_waiting_car_is_not_repeated_after_someone_walks_past():
    assert len(follow(standing(10) + nothing(100) + standing(10))) == 1


def test_a_car_that_comes_back_later_is_a_new_vehicle():
    assert len(follow(standing(10) + nothing(300) + standing(10))) == 2
    backs_off = standing(10) + nothing(120) + standing(10)
    assert story(backs_off, forget_after=10) == [(1, "seen", CAR, True), (2, "seen", CAR, True)]


def test_several_plates_at_once():
    frames = [[read(x=100 + 30 * at), read(NEIGHBOUR, x=400 - 30 * at)] for at in range(12)]
    assert sorted(follow(frames)) == [(CAR, 2), (NEIGHBOUR, 2)]


def test_characters_are_fused_into_a_text_that_no_frame_gave():
    frames = [[read("琼A12345", 0.6, doubt=0)], [read("京A12845", 0.6, doubt=4)], [read("京A1234S", 0.6, doubt=6)]]
    assert follow(frames) == [(CAR, "flush")]


def test_doubtful_frames_never_add_up_to_a_sure_one():
    assert follow(standing(200, score=0.2)) == []
    assert story(standing(200, score=0.89)) == [(1, "seen", CAR, False)]


def test_one_sure_read_is_reported_but_opens_no_barrier():
    for frames in standing(1, score=0.999), standing(1, score=0.999) + standing(2, score=0.6):
        assert story(frames) == [(1, "seen", CAR, False)]


def test_the_best_frame_and_the_times_go_on_improving():
    (seen, _), (left, at) = timed_events(approach() + nothing(50), report_left=True)
    assert (seen.stage, seen.frames, seen.plate) == ("seen", 3, approach()[2][0])
    assert (left.stage, left.id, left.frames, left.plate) == ("left", seen.id, 12, approach()[-1][0])
    assert (left.first_time, left.last_time, left.best_time) == pytest.approx((0, 1.1, 1.1)) and 40 < at < 44
    assert left.score >= seen.score and json.loads(json.dumps(left.to_dict()))["direction"] == "approaching"


@pytest.mark.parametrize(
    ("direction", "across", "down", "growth"),
    [
        ("approaching", 0, 9, 5),
        ("receding", 0, -9, -4),
        ("leftward", -30, 5, 0),
        ("rightward", 30, 5, 0),
        ("upward", 0, -20, 0),
        ("downward", 0, 20, 0),
        ("unknown", 1, 1, 0),
    ],
)
def test_direction(direction, across, down, growth):
    frames = [[read(x=400 + across * at, y=180 + down * at, width=100 + growth * at)] for at in range(8)]
    assert events_of(frames, report_left=True)[-1].direction == direction


def test_only_vehicles_that_enter_a_zone_are_reported_and_only_then():
    zones = {"gate": (100, 200, 400, 400), "exit": [(900, 0), (1000, 0), (1000, 100)]}
    frames = [[*frame, read("沪C98K76", x=700)] for frame in approach()]
    ((event, at),) = timed_events(frames, zones=zones)
    assert (event.text, event.zone, event.first_time, at) == (CAR, "gate", 0, 7)


def test_no_event_scores_less_than_the_readers_least_score():
    frames = standing(1, score=0.95) + standing(1, NEIGHBOUR, 0.93)
    assert [is_sure for *_, is_sure in story(frames)] == [False]
    script = Script(frames)
    script.min_score = 0.9
    tracker = PlateTracker(script)
    assert tracker.update(FRAME, 0) + tracker.update(FRAME, 0.1) + tracker.flush() == []


@pytest.mark.parametrize(
    "option",
    [{"forget_after": -1}, {"forget_after": "20"}, {"min_score": 90}, {"scan_interval": 5}, {"zones": [0, 0, 9, 9]}]
    + [{"zones": {"a": outline}} for outline in ([], "abc", (9, 9, 0, 0), [(0, 0), (1, 1), (2, 2)], [(0, 0), 1])],
)
def test_a_bad_option_is_named(option):
    with pytest.raises(SdkError, match=f"^{next(iter(option))}"):
        PlateTracker(Script([]), **option)


def test_ids_differ_between_trackers():
    assert events_of(standing(3))[0].id != events_of(standing(3))[0].id


def test_the_general_tracker_follows_anything_with_a_text():
    @dataclass
    class Bib:
        text = "417"
        score = 0.99
        char_scores = ()
        box = 10, 10, 40, 30

    tracker = Tracker(Script([[Bib()]] * 3), Confidence({"best_odds": 1}), legible_width=20)
    (event,) = [event for at in range(3) for event in tracker.update(FRAME, at / 10)]
    assert (event.text, event.score, event.read) == ("417", pytest.approx(0.99), Bib())


def test_a_corrected_clock_repeats_nothing_but_a_restarted_one_is_a_new_stream():
    for again, count in (99.3, 1), (0, 2):
        times = [start + 0.1 * step for start in (100, again) for step in range(4)]
        tracker = PlateTracker(Script(standing(len(times))))
        assert sum(len(tracker.update(FRAME, time)) for time in times) == count


def test_plates_in_one_frame_share_its_copy():
    frame = np.zeros((1080, 1920, 3), np.uint8)
    tracker = PlateTracker(Script([[read(f"京A123{at:02}", x=200 * at) for at in range(50)]]))
    tracemalloc.start()
    tracker.update(frame, 0)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert frame.nbytes <= held < 2 * frame.nbytes


@given(st.text("AB1", min_size=1, max_size=8), st.text("AB1", min_size=1, max_size=8), st.integers(0, 7))
def test_the_difference_of_two_texts(first, second, place):
    assert 0 <= difference(first, second) == difference(second, first) <= 1
    assert (difference(first, second) == 0) == (first == second)
    assert difference(first, first[:place] + "X" + first[place:]) == pytest.approx(1 / (len(first) + 1))


@given(st.lists(st.lists(st.floats(0.02, 0.99), max_size=1), max_size=60))
def test_one_car_is_one_vehicle_and_opens_a_barrier_at_most_once(scores):
    told = story([[read(CAR, score) for score in frame] for frame in scores])
    assert {number for number, *_ in told} <= {1} and sum(is_sure for *_, is_sure in told) <= 1


@st.composite
def traffic(draw):
    """Cars with like texts come down one lane, or go up it. Some frames miss a car, and some misread it."""
    rate, rng = draw(st.sampled_from([2, 5, 10, 25])), np.random.default_rng(draw(st.integers(0, 2**32)))
    texts = [f"京A123{ending}" for ending in draw(st.permutations(["45", "46", "48", "85", "KM"]))]
    is_receding = draw(st.booleans())
    frames = []
    for text in texts:
        count = max(round(rate * draw(st.floats(1, 4))), 8)
        nearness = [*np.linspace(0, 1, count), *[1] * round(rate * draw(st.floats(0, 3)))]
        for at, near in enumerate(nearness[::-1] if is_receding else nearness):
            place = {"x": 100 + 300 * near + rng.normal(), "y": 10 + 300 * near + rng.normal(), "width": 45 + 85 * near}
            fate, doubt = rng.random() if at % 3 == 0 else 1, int(rng.integers(7))
            misread = read(text[:doubt] + "Z" + text[doubt + 1 :], rng.uniform(0.1, 0.85), doubt=doubt, **place)
            frames.append([] if fate < 0.3 else [misread if fate < 0.7 else read(text, rng.uniform(0.97, 1), **place)])
        frames += nothing(round(rate * draw(st.floats(0, 5))))
    return frames, 1 / rate, texts, "receding" if is_receding else "approaching"


@given(traffic())
def test_generated_traffic_gives_every_car_once_and_right(generated):
    frames, step, texts, direction = generated
    events = events_of(frames, step, report_left=True)
    assert [event.text for event in events if event.stage != "left" and event.score >= 0.9] == texts
    left = [event for event in events if event.stage == "left"]
    assert [(event.text, event.direction) for event in left] == [(text, direction) for text in texts]
    assert len({event.id for event in events}) == len(texts)


any_read = st.builds(
    read,
    st.sampled_from([CAR, CAR, NEIGHBOUR, "京A1234", "AB12CDE", "7"]),
    st.sampled_from([0.0, 0.1, 0.3, 0.6, 0.95, 1.0]),
    st.sampled_from([0, 100, 130, 600]),
    width=st.sampled_from([30, 55, 90, 120]),
)
any_run = st.tuples(st.lists(any_read, max_size=3), st.sampled_from([1, 1, 3, 6, 20]))


@given(
    st.lists(any_run, max_size=12),
    st.sampled_from([0, 0.1, 0.5, 4]),
    st.sampled_from([0, 0.6, 0.9]),
    st.sampled_from([0, 2, 20]),
)
def test_whatever_is_read_the_stages_come_in_order(runs, step, min_score, forget_after):
    frames = [reads for reads, count in runs for _ in range(count)]
    events = events_of(frames, step, report_left=True, min_score=min_score, forget_after=forget_after)
    for vehicle in {event.id for event in events}:
        stages = [event.stage for event in events if event.id == vehicle]
        assert stages[0] == "seen" and stages.count("seen") == 1 and stages[-1] == "left"
    for event in events:
        assert min_score <= event.score <= 1 and event.first_time <= event.best_time <= event.last_time
