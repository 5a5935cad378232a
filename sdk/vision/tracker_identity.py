"""Which reads and which tracks are one object. Distances are in the object's own widths.

Text counts for more than place, since the next car stops where the last one stood. But neighbours' texts can differ
in one character, just as a misread does, and then the path decides: an object does not jump back to where it came in.
"""

import math
from collections.abc import Sequence

from sdk.vision.scores import SURE
from sdk.vision.tracker_tracks import PLAUSIBLE, Track
from sdk.vision.tracker_votes import Observation, clearly_differ, difference

# The share of characters that a misread may change: 2 of 7 in a fair read, and 4 of 7 in a poor one.
_NEAR_TEXT, _LOOSE_TEXT = 0.3, 0.6
_FAIR_SCORE = 0.5
_SAME_SPOT = 0.5
_SAME_SIZE = 0.05
_NEARBY = 1.5
_STRAYING, _UNKNOWN_SPEED = 3.0, 8.0  # widths a second: off a known course, and before the course is known
_LONGEST_STEP = 0.6  # seconds between two looks at an unbroken path
_MOST_MISSES = 1  # on an unbroken path
_MOST_GROWTH = 1.35  # from one look to the next on an unbroken path
_WORSE_VIEW = 0.85  # of the width


def match(tracks: Sequence[Track], observations: Sequence[Observation]) -> list[Track | None]:
    """The track of each observation of one frame, if it has one: greedy assignment, the cheapest pairs first."""
    costs = sorted(
        (cost, track_index, index)
        for track_index, track in enumerate(tracks)
        for index, observation in enumerate(observations)
        if (cost := _cost(track, observation)) < math.inf
    )
    matched: list[Track | None] = [None] * len(observations)
    taken = set()
    for _, track_index, index in costs:
        if matched[index] is None and track_index not in taken:
            matched[index] = tracks[track_index]
            taken.add(track_index)
    return matched


def _cost(track: Track, observation: Observation) -> float:
    """How ill the observation fits the track; infinite if it is another object's."""
    places = track.latest.centre, track.expected_centre(observation.time)
    narrow, wide = sorted((track.latest.width, observation.width))
    distance = min(abs(observation.centre - place) for place in places) / wide
    if observation.text == track.text:
        return min(distance, _NEARBY) / _NEARBY
    seconds = observation.time - track.last_time
    speed = _UNKNOWN_SPEED if track.velocity is None else _STRAYING
    if distance > 1 + speed * min(seconds, _LONGEST_STEP):
        return math.inf
    if track.seems_in_place:
        is_unbroken = track.has_stayed
    else:
        is_unbroken = track.misses <= _MOST_MISSES and seconds <= _LONGEST_STEP and wide / narrow <= _MOST_GROWTH
    if track.verdict.score >= SURE and not (is_unbroken and distance <= 1):
        return math.inf  # it may be the next object, so it gets a track of its own until more is known
    lower_score = min(observation.score, track.best_score)
    unlikeness = difference(track.text, observation.text)
    is_noise_on_the_spot = lower_score < PLAUSIBLE and is_unbroken and distance <= _SAME_SPOT
    if is_noise_on_the_spot or unlikeness <= (_NEAR_TEXT if lower_score >= _FAIR_SCORE else _LOOSE_TEXT):
        return 1 + distance + 4 * unlikeness
    return math.inf


def is_return_of(track: Track, known: Track) -> bool:
    """Whether an unreported track is the reported object `known`, back in sight."""
    if track.verdict.text == known.text or known.reported and track.verdict.text == known.reported.text:
        return True
    if known.has_stayed and _is_same_spot(known.latest, track.latest) and (known.is_lost or not track.verdict.is_sure):
        return difference(track.verdict.text, known.text) <= _LOOSE_TEXT
    if known.settled or _were_seen_together(track, known) or clearly_differ(track.verdict, known.verdict):
        return False
    most = _LOOSE_TEXT if _starts_where_it_ended(track, known) else _NEAR_TEXT
    return difference(track.verdict.text, known.text) <= most and _continues(track, known)


def may_be_misread_of(track: Track, other: Track) -> bool:
    """Whether an unreported track may be only poor reads of `other`, so that it is not to be reported as it stands."""
    mine, theirs = track.verdict, other.settled or other.verdict
    if mine.is_sure or _were_seen_together(track, other):
        return False
    if not other.reported and (other.is_lost or theirs.score <= mine.score):
        return False
    is_poor = mine.score < _FAIR_SCORE or not any(each.is_legible for each in track.voters)
    if is_poor and (_joins(track, other) or _joins(other, track)):
        return True  # whatever it says, since half of a text reads as anything
    if difference(mine.text, theirs.text) > (_NEAR_TEXT if mine.score >= _FAIR_SCORE else _LOOSE_TEXT):
        return False
    if other.first.time > track.latest.time:  # it came later, and this may have been its first glimpse
        return _continues(other, track) or not clearly_differ(mine, theirs)
    if other.latest.time > track.first.time:  # they take turns
        return True
    if other.seems_in_place and _starts_where_it_ended(track, other) and not clearly_differ(mine, theirs):
        return True
    is_worse_view = mine.widest.width < _WORSE_VIEW * theirs.widest.width or track.latest.is_cut
    is_too_brief = track.reads <= 2
    return (is_worse_view or is_too_brief) and (_continues(track, other) or not clearly_differ(mine, theirs))


def is_same_view(first: Observation, second: Observation) -> bool:
    """Whether two reads had the same place and size, so that neither saw more than the other."""
    is_same_size = abs(first.width / second.width - 1) < _SAME_SIZE
    return is_same_size and _is_same_spot(first, second)


def _is_same_spot(first: Observation, second: Observation) -> bool:
    return abs(first.centre - second.centre) <= _SAME_SPOT * first.width


def _were_seen_together(first: Track, second: Track) -> bool:
    return first.number in second.seen_with or second.number in first.seen_with


def _starts_where_it_ended(later: Track, earlier: Track) -> bool:
    return abs(later.first.centre - earlier.latest.centre) <= _NEARBY * earlier.latest.width


def _joins(later: Track, earlier: Track) -> bool:
    return 0 < later.first.time - earlier.latest.time <= _LONGEST_STEP and _starts_where_it_ended(later, earlier)


def _continues(later: Track, earlier: Track) -> bool:
    """Whether `later` starts where `earlier` ended, or further along the way that they go."""
    step = later.first.centre - earlier.latest.centre
    is_ahead = (step * (earlier.travel + later.travel).conjugate()).real > 0  # their dot product
    return is_ahead or _starts_where_it_ended(later, earlier)
