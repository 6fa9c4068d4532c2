"""How long each note of one hand is written, and in which of the staff's two voices."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile

import numpy as np

from notewright import Performance
from notewright_plugins.lib.notation.quantise import Placement
from notewright_plugins.lib.notation.timeline import QUARTER, is_plain

UPPER, LOWER = 0, 1

_REST_COST = 0.7
_SILENT_BEAT_COST = 0.3
_EXACT_BEATS = 0.005
_SECOND_VOICE_COST = 0.9
_LEGATO_OVERLAP_SECONDS = 0.14
_LONGEST_HOLD_CHORDS = 48
_STACCATO_SHARE, _STACCATO_SECONDS = 0.4, 0.15
_REACH_SEMITONES = 16
_DAMPING_SECONDS = 0.06
_ROLLED_SECONDS = 0.09


@dataclass(frozen=True)
class Chord:
    """Notes that share a stem from tick `start` to `stop`: indices into the performance's, lowest first."""

    start: int
    stop: int
    notes: tuple[int, ...]
    graces: tuple[tuple[int, ...], ...] = ()
    staccato: bool = False
    rolled: bool = False


def find_voices(performance: Performance, placement: Placement, hand: int) -> tuple[list[Chord], list[Chord]]:
    """The upper and the lower voice.

    A chord lasts until the next one unless a clear silence follows it. Only a note that is held above or
    below the notes after it is written longer, in a voice of its own.
    """
    return _Hand(performance, placement, hand).voices()


class _Hand:
    def __init__(self, performance: Performance, placement: Placement, hand: int) -> None:
        self.timeline = timeline = placement.timeline
        self.beat_part = timeline.beat // (3 if timeline.metre.compound else 2)
        self.notes = list(performance.notes)
        sound_ends = performance.sound_ends()
        self.sounding_seconds = (sound_ends - performance.notes.onset).tolist()
        lifts = np.searchsorted(
            performance.pedal[:, 1],
            np.add.outer([-_DAMPING_SECONDS, _DAMPING_SECONDS], performance.notes.release),
        )
        self.ends_with_pedal = (lifts[0] < lifts[1]).tolist()
        played = timeline.to_ticks(performance.notes.onset)
        self.played = played.tolist()
        self.held = np.maximum(timeline.to_ticks(performance.notes.release) - played, 1).tolist()
        self.sounding = np.maximum(timeline.to_ticks(sound_ends) - played, 1).tolist()

        at_tick: dict[int, dict[int, list[int]]] = {}
        mine = np.flatnonzero(placement.hands == hand)
        for index in mine[np.lexsort((performance.notes.pitch[mine], placement.ticks[mine]))].tolist():
            ranks = at_tick.setdefault(int(placement.ticks[index]), {})
            ranks.setdefault(int(placement.grace[index]), []).append(index)
        self.tuplet_beats = {tick // timeline.beat for tick in at_tick if not is_plain(tick)}
        self.chords = []
        for (tick, ranks), following in zip(
            at_tick.items(), [*at_tick, timeline.barlines[-1]][1:], strict=True
        ):
            *graces, notes = (tuple(ranks[rank]) for rank in sorted(ranks, reverse=True))
            self.chords.append(Chord(tick, self._stop(tick, following, notes), notes, tuple(graces)))

    def voices(self) -> tuple[list[Chord], list[Chord]]:
        voices: tuple[list[Chord], list[Chord]] = ([], [])
        moving, last_bar, held_until = UPPER, 0, [-1, -1]
        written_long: set[int] = set()
        for number, chord in enumerate(self.chords):
            following = self.chords[number + 1 : number + 1 + _LONGEST_HOLD_CHORDS]
            stops = [voice[-1].stop if voice else 0 for voice in voices]
            bar = bisect_right(self.timeline.barlines, chord.start)
            if bar != last_bar and stops[LOWER] <= self.timeline.barlines[bar - 1]:
                moving = UPPER
            last_bar = bar
            free = [voice for voice in (UPPER, LOWER) if stops[voice] <= chord.start]
            if len(free) == 1:
                moving = free[0]
            earlier = (index for c in self.chords[max(0, number - 3) : number] for index in c.notes)
            blurred = following and any(
                i not in written_long and self._overlap(i, following[0]) > _LEGATO_OVERLAP_SECONDS
                for i in earlier
            )
            holds = [
                (voice, hold)
                for voice in free
                if following
                and not blurred
                and stops[1 - voice] <= following[0].start
                and (hold := self._hold(chord, following, voice, held_until[voice] == chord.start))
                and (len(free) == 2 or hold.notes == chord.notes)
            ]
            if not holds:
                uneven = self._uneven(chord) if len(free) == 2 else None
                for voice, part in (uneven or {moving: chord}).items():
                    voices[voice].append(part)
                continue
            voice, hold = max(holds, key=lambda way: way[1].stop)
            moving = 1 - voice
            # The beat's earlier notes go to the moving voice too, so that their beam is whole.
            since = max(
                chord.start // self.timeline.beat * self.timeline.beat, stops[moving], held_until[voice]
            )
            lead_in = bisect_left(voices[voice], since, key=lambda other: other.start)
            if len(hold.notes) < len(chord.notes):
                voices[moving].extend(voices[voice][lead_in:])
                del voices[voice][lead_in:]
            if others := tuple(index for index in chord.notes if index not in hold.notes):
                voices[moving].append(
                    replace(chord, notes=others, graces=chord.graces if voice == LOWER else ())
                )
                hold = replace(hold, graces=chord.graces if voice == UPPER else ())
            voices[voice].append(hold)
            held_until[voice] = hold.stop
            written_long.update(hold.notes)
        return self._articulated(voices[UPPER]), self._articulated(voices[LOWER])

    def _stop(self, start: int, following: int, notes: Sequence[int]) -> int:
        """Where a chord ends: at the `following` one or before. The pedal may lengthen it, but need not."""
        held, sounding = max(self.held[i] for i in notes), max(self.sounding[i] for i in notes)

        # A key that goes down and up exactly on the grid was sequenced, and its length is meant.
        exact = _EXACT_BEATS * self.timeline.beat
        if abs(self.played[notes[0]] - start) < exact < held:
            near = start + math.floor(held - exact), min(following, start + math.ceil(held + exact))
            if stop := next(self._resting_points(*near), None):
                return stop

        def cost(stop: int) -> float:
            length = stop - start
            misfit = 1.5 * max(0.0, math.log(length / (1.3 * sounding))) + 2.5 * max(
                0.0, math.log(held / length)
            )
            misfit += _SILENT_BEAT_COST * max(0.0, (length - sounding) / self.timeline.beat - 1.5)
            misfit += 0.2 * max(0.0, math.log(length / held))
            rest = 0.0 if stop == following else _REST_COST + 0.5 * bool(stop % self.timeline.beat)
            return misfit + rest + self._tie_cost(start, stop)

        latest = min(following, start + round(sounding) + 2 * self.timeline.beat)
        return min([following, *self._resting_points(start, latest)], key=cost)

    def _resting_points(self, start: int, stop: int) -> Iterator[int]:
        beat, step = self.timeline.beat, self.beat_part
        for tick in range((start // step + 1) * step, stop, step):
            if tick % beat == 0 or tick // beat not in self.tuplet_beats:
                yield tick

    def _tie_cost(self, start: int, stop: int) -> float:
        beat, barlines = self.timeline.beat, self.timeline.barlines
        crosses_bar = barlines[bisect_right(barlines, start)] < stop
        crosses_beat = start // beat < (stop - 1) // beat
        return 0.7 * crosses_bar + (self._raggedness(start) + self._raggedness(stop)) * crosses_beat

    def _raggedness(self, tick: int) -> float:
        if tick % self.timeline.beat == 0:
            return 0.0
        return 0.25 if tick % self.beat_part == 0 else 0.7 if is_plain(tick) else 1.0

    def _hold(self, chord: Chord, following: Sequence[Chord], voice: int, goes_on: bool) -> Chord | None:
        """The chord's top or bottom notes with a longer value, if they were held through what follows.

        That takes less evidence where the voice `goes_on` from another held note.
        """
        sign, beat = 1 if voice == UPPER else -1, self.timeline.beat
        outside_in = chord.notes[::-sign]
        held = self.held[outside_in[0]]

        def overlaps(index: int) -> bool:
            return self._overlap(index, following[0]) > _LEGATO_OVERLAP_SECONDS / (1 + goes_on)

        def clears(index: int, later: Chord) -> bool:
            others = (self.notes[i].pitch for group in (later.notes, *later.graces) for i in group)
            return all(0 < sign * (self.notes[index].pitch - pitch) <= _REACH_SEMITONES for pitch in others)

        def cost(stop: int) -> float:
            length = stop - chord.start
            misfit = 2 * abs(math.log(length / (1.1 * held)))
            if stop == chord.stop:
                return misfit
            raggedness = (2 - goes_on) * self._raggedness(chord.start) + self._raggedness(stop)
            lopsided = 0.5 * bool(stop % min(length, beat)) + 0.5 * (length < QUARTER and not goes_on)
            mere_legato = len(chord.notes) == len(following[0].notes) == 1 and stop == following[0].stop
            entry = _SECOND_VOICE_COST * (1.3 if mere_legato else 1 / 3 if goes_on else 1)
            return misfit + entry + raggedness + lopsided + self._tie_cost(chord.start, stop) / 2

        if not overlaps(outside_in[0]) or self._only_rings(outside_in[0], following):
            return None
        covered = list(
            takewhile(
                lambda later: later.start < chord.start + 1.3 * held and clears(outside_in[0], later),
                following,
            )
        )
        stop = min([chord.stop, *(later.stop for later in covered)], key=cost)
        if stop == chord.stop:
            return None

        def stays(index: int) -> bool:
            under = (later for later in covered if later.start < stop)
            long = self.held[index] > 0.7 * min(held, stop - chord.start)
            return long and overlaps(index) and all(clears(index, later) for later in under)

        notes = (outside_in[0], *takewhile(stays, outside_in[1:]))
        return replace(chord, stop=stop, notes=notes[::-sign])

    def _uneven(self, chord: Chord) -> dict[int, Chord] | None:
        """A part for each voice, if the top or bottom notes are held a beat or more after the others stop."""
        beat = self.timeline.beat
        for voice, outside_in in ((LOWER, chord.notes), (UPPER, chord.notes[::-1])):
            held = min(self.held[outside_in[0]], chord.stop - chord.start)
            short = tuple(index for index in chord.notes if self.sounding[index] <= held - beat)
            long = outside_in[: -len(short)]
            if short and long and not set(long) & set(short):
                stop = self._stop(chord.start, chord.stop, short)
                if stop < chord.stop:
                    kept = Chord(chord.start, chord.stop, tuple(sorted(long, key=chord.notes.index)))
                    return {voice: kept, 1 - voice: replace(chord, stop=stop, notes=short)}
        return None

    def _overlap(self, index: int, later: Chord) -> float:
        """For how many seconds a key stays down after a later chord is struck."""
        return self.notes[index].release - self.notes[later.notes[0]].onset

    def _only_rings(self, index: int, following: Sequence[Chord]) -> bool:
        """Whether the pedal explains a late release. In a recording, a ringing note seems held."""
        if self.ends_with_pedal[index]:
            return True
        # Where the pedal went unnoticed, the notes after it run into one another as well.
        return any(
            min(self._overlap(i, later) for i in (index, *chord.notes)) > _LEGATO_OVERLAP_SECONDS
            for chord, later in pairwise(following[:3])
        )

    def _is_rolled(self, notes: Sequence[int]) -> bool:
        onsets = [self.notes[index].onset for index in notes]
        return len(onsets) > 2 and onsets == sorted(onsets) and onsets[-1] - onsets[0] > _ROLLED_SECONDS

    def _articulated(self, voice: Sequence[Chord]) -> list[Chord]:
        """Staccato goes to eighths and quarters that were short, if most of those around them were too."""
        candidates = [chord for chord in voice if chord.stop - chord.start in (QUARTER // 2, QUARTER)]
        short = [
            all(
                self.sounding[index] < _STACCATO_SHARE * (chord.stop - chord.start)
                and self.sounding_seconds[index] < _STACCATO_SECONDS
                for index in chord.notes
            )
            for chord in candidates
        ]
        staccato = {
            chord for n, chord in enumerate(candidates) if short[n] and sum(short[max(0, n - 2) : n + 3]) >= 4
        }
        return [replace(c, staccato=c in staccato, rolled=self._is_rolled(c.notes)) for c in voice]
