"""From the reads of one object in many frames to one text, and the evidence that it is right."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from sdk.results import Box
from sdk.vision.confidence import Confidence, Evidence
from sdk.vision.scores import SURE, logit

_EDGE = 0.04  # of a read's width; nearer to the picture's side than this, it may go on beyond it
_TINY = 5 / 6  # legible widths
# Where part of a text is not in the picture, a reader can be wrong in the same way in every frame, and sure of it.
_MOST_IF_CUT = 0.5  # half of an 8 is a perfect 3
_MOST_IF_TINY = 0.85  # a character's strokes are finer than the pixels
_MOST_FROM_ONE_READ = 0.85  # compression can redraw a character in one frame
_SHARP = 2.0  # legible widths, beyond which more pixels read no better
_MOST_ODDS = 6.0  # log-odds, beyond which a reader's scores do not differ
_CONFIRMING_READS = 3
_CONFIRMING_SECONDS = 1.0  # for small text, whose neighbouring frames err alike


class Read(Protocol):
    """What a reader gives for one object in one frame. A `Plate` is one."""

    @property
    def text(self) -> str: ...
    @property
    def score(self) -> float: ...
    @property
    def char_scores(self) -> tuple[float, ...]: ...
    @property
    def box(self) -> Box: ...


class Observation:
    """A read, with when and how well its object could be seen. `bounds` is the part of the frame that was searched."""

    def __init__(self, read: Read, time: float, bounds: Box, legible_width: float) -> None:
        left, top, right, bottom = read.box
        self.read, self.text, self.time = read, read.text, time
        self.centre = complex(left + right, top + bottom) / 2  # complex, so that places can be added and subtracted
        self.width = max(right - left, 1)
        self.size = self.width / legible_width
        self.is_cut = _touches_one_side(left, right, bounds[0], bounds[2], _EDGE * self.width)
        is_half_out = _touches_one_side(top, bottom, bounds[1], bounds[3], 1)
        self.is_legible = self.size >= 1 and not self.is_cut and not is_half_out
        limit = _MOST_IF_CUT if self.is_cut else _MOST_IF_TINY if self.size < _TINY else 1.0
        self.score = min(read.score, limit)
        char_scores = read.char_scores if len(read.char_scores) == len(read.text) else [read.score] * len(read.text)
        self.char_scores = [min(score, limit) for score in char_scores]
        # A sure read outvotes several doubtful ones, and a near one several far ones.
        self.weight = self.score**2 / (1.1 - self.score) * min(self.size, _SHARP) ** 3 + 1e-9


def _touches_one_side(low: float, high: float, start: float, end: float, margin: float) -> bool:
    """Whether a span reaches one end of the picture and stops short of the other, as a close crop does not."""
    if abs(low - start) < margin:
        return high < end - margin
    return abs(high - end) < margin


@dataclass(frozen=True)
class Verdict:
    """What a track's observations say together."""

    text: str
    score: float
    char_scores: tuple[float, ...]
    evidence: Evidence
    widest: Observation  # of those that gave this text
    is_sure: bool  # the score is sure, and it rests on enough reads to act on before the object has gone


def weigh(observations: Sequence[Observation], confidence: Confidence) -> Verdict:
    """Vote on the text, and score it."""
    text, char_scores = _vote(observations)
    agreeing = [each for each in observations if each.text == text]
    support = agreeing or [max(observations, key=lambda each: each.weight)]
    seconds = max(each.time for each in support) - min(each.time for each in support)
    widest = max(support, key=lambda each: each.width)
    best_score = max(each.score for each in support)
    rivals = [each for each in observations if each.text != text]
    evidence = {
        "best_odds": _odds(best_score),
        "mean_odds": sum(_odds(each.score) for each in support) / len(support),
        "log_reads": math.log(len(support)),
        "seconds": min(seconds, 2 * _CONFIRMING_SECONDS),
        "smallness": max(math.log(_SHARP / widest.size), 0) ** 2,
        "dissent": sum(each.weight for each in rivals) / sum(each.weight for each in observations),
        "best_rival": max((each.score for each in rivals), default=0.0),
        "never_read": float(not agreeing),
    }
    # Frames of one object err alike, so no number of doubtful reads makes a sure one.
    score = min(confidence.score(evidence), best_score)
    if sum(each.score >= SURE for each in agreeing) < 2:
        score = min(score, _MOST_FROM_ONE_READ)
    is_confirmed = sum(each.is_legible for each in agreeing) >= _CONFIRMING_READS or (
        len(agreeing) >= _CONFIRMING_READS and seconds >= _CONFIRMING_SECONDS
    )
    return Verdict(text, score, char_scores, evidence, widest, score >= SURE and is_confirmed)


def _vote(observations: Sequence[Observation]) -> tuple[str, tuple[float, ...]]:
    """The likeliest length, then the likeliest character at each place, with the mean score that the reads give it."""
    lengths: dict[int, float] = defaultdict(float)
    for each in observations:
        lengths[len(each.text)] += each.weight
    length = max(lengths, key=lengths.__getitem__)
    voters = [each for each in observations if len(each.text) == length]
    text, char_scores = "", []
    for place in range(length):
        votes: dict[str, float] = defaultdict(float)
        for each in voters:
            votes[each.text[place]] += each.weight * each.char_scores[place]
        text += max(votes, key=votes.__getitem__)
        char_scores.append(votes[text[-1]] / lengths[length])
    return text, tuple(char_scores)


def _odds(score: float) -> float:
    return min(max(logit(score), -_MOST_ODDS), _MOST_ODDS)


def difference(first: str, second: str) -> float:
    """The share of characters in which two texts differ, where the shorter may lack one run of them."""
    if first == second:
        return 0.0
    short, long = sorted((first, second), key=len)
    gap = len(long) - len(short)
    shortened = [long[:place] + long[place + gap :] for place in range(len(short) + 1)] if gap else [long]
    same = max(sum(a == b for a, b in zip(short, each, strict=True)) for each in shortened)
    return 1 - same / len(long)


def clearly_differ(first: Verdict, second: Verdict) -> bool:
    """Whether both are sure of a character on which they disagree."""
    if len(first.text) != len(second.text):
        return False
    places = zip(first.text, second.text, first.char_scores, second.char_scores, strict=True)
    return any(a != b and min(score_a, score_b) >= SURE for a, b, score_a, score_b in places)
