"""The life of a stream's tracks: started, reported, lost, seen off and forgotten."""

from collections.abc import Callable, Sequence

from sdk.vision.confidence import Confidence
from sdk.vision.geometry import boxes_intersect
from sdk.vision.scores import SURE
from sdk.vision.tracker_events import Stage, final_verdict, is_correction_due, is_seen_due
from sdk.vision.tracker_identity import is_return_of, is_same_view, match, may_be_misread_of
from sdk.vision.tracker_tracks import RECENT, Track
from sdk.vision.tracker_votes import Observation, Verdict
from sdk.vision.tracker_zones import Zones

_LOST_AFTER = 1.5  # seconds out of sight, after which a track takes no more reads


class Registry:
    """The tracks in sight, and the reported ones that are not yet forgotten. `announce` gets each stage that is due."""

    def __init__(
        self, confidence: Confidence, zones: Zones, min_score: float, announce: Callable[[Track, Verdict, Stage], None]
    ) -> None:
        self.tracks: list[Track] = []
        self._confidence, self._zones, self._min_score, self._announce = confidence, zones, min_score, announce
        self._started = 0

    def in_sight(self) -> list[Track]:
        """The tracks that can take a read."""
        return [track for track in self.tracks if not track.is_lost]

    def assign(self, observations: Sequence[Observation]) -> list[Track]:
        """Add each observation of one frame to its track, or to a new one, and give those tracks."""
        assigned = []
        for observation, found in zip(observations, match(self.in_sight(), observations), strict=True):
            track = found or self._start(observation)
            track.add(observation)
            track = self._heed_contradiction(track)
            track.zone = self._zones.at(observation.centre.real, observation.centre.imag) or track.zone
            assigned.append(track)
            for other in self.tracks:
                if other.is_lost and other.text == observation.text:  # it may be back, which takes more reads to tell
                    other.glimpsed_time = observation.time
        for track in assigned:
            track.seen_with.update(other.number for other in assigned if other.number < track.number)
        return assigned

    def report(self, track: Track) -> None:
        """Announce the track as `seen` or `corrected`, if that is due."""
        if track not in self.tracks:  # another has resumed it just now
            return
        stage = self._stage_due(track)
        if stage and track.verdict.score >= self._min_score:
            track.reported = track.verdict
            self._announce(track, track.verdict, stage)
            for other in self.tracks:  # a lost object does not still stand where this one is, however alike they look
                is_in_its_place = boxes_intersect(other.latest.read.box, track.latest.read.box)
                if other.is_lost and other is not track and is_in_its_place:
                    other.patch = None

    def expire(self, time: float, left_after: float, forget_after: float) -> None:
        """Lose, see off and forget the objects that have been out of sight for long enough."""
        # On a slow stream, a track that was in the last frame must outlast the gap to the next.
        shorter, longer = sorted((_LOST_AFTER, forget_after))
        self.lose([each for each in self.in_sight() if time - each.last_time > (shorter if each.misses else longer)])
        self.see_off(before=time - min(left_after, forget_after))
        self.tracks = [
            track for track in self.tracks if not track.has_left or time - track.glimpsed_time <= forget_after
        ]

    def lose(self, tracks: list[Track]) -> None:
        """End these tracks, and report any that were waiting: the surest first, so that its poor reads are known."""
        for track in sorted(tracks, key=lambda track: -track.verdict.score):
            track.is_lost = True
            self.report(track)
            if not track.reported:
                self.tracks.remove(track)

    def see_off(self, before: float) -> None:
        """Announce as `left` the lost objects that have not been glimpsed since this time."""
        for track in self.tracks:
            if track.is_lost and not track.has_left and track.glimpsed_time < before:
                self._announce(track, final_verdict(track, self._min_score), "left")
                track.has_left, track.best = True, None

    def _start(self, first: Observation) -> Track:
        self._started += 1
        self.tracks.append(Track(first, self._started, self._confidence))
        return self.tracks[-1]

    def _heed_contradiction(self, track: Track) -> Track:
        """Act on a run of sure reads of another text than the reported one, and give the track that they belong to."""
        run = list(track.recent)
        if not track.settled or len(run) < RECENT or run[0].text == track.text:
            return track
        if any(each.text != run[0].text or each.score < SURE for each in run):
            return track
        if not is_same_view(track.settled.widest, run[-1]):
            if run[-1].width >= track.settled.widest.width:  # a better view has shown a mistake
                track.keep_voters(run)
            return track
        # The same view of the same object would read the same, so the next one has taken its place.
        track.give_up(run)
        successor = self._start(run[0])
        for observation in run:
            successor.add(observation)
        return successor

    def _stage_due(self, track: Track) -> Stage | None:
        if not track.reported:
            if not is_seen_due(track):
                return None
            others = [other for other in reversed(self.tracks) if other is not track]
            earlier = next((other for other in others if other.reported and is_return_of(track, other)), None)
            if earlier is None:
                is_in_zone = track.zone is not None or not self._zones
                return "seen" if is_in_zone and not any(may_be_misread_of(track, each) for each in others) else None
            track.resume(earlier)
            self.tracks.remove(earlier)
        return "corrected" if is_correction_due(track) else None
