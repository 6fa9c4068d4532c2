"""One hand's notes as chords in the two voices of its staff."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from statistics import fmean

import numpy as np

from notewright import Performance
from notewright.arrays import Array
from notewright_plugins.lib.notation.lengths import find_ends
from notewright_plugins.lib.notation.placing import Placement
from notewright_plugins.lib.notation.timeline import QUARTER

UPPER, LOWER = 0, 1

_STACCATO_SHARE, _STACCATO_SECONDS = 0.4, 0.15
_ROLLED_SECONDS = 0.09
_TREMOLO_SECONDS, _FEWEST_TREMOLO_CHORDS = 0.095, 8


@dataclass(slots=True)
class Chord:
    """Notes that share a stem from tick `start` to `stop`: indices into the performance's, lowest first.

    `tremolo` is the number of beams between it and the chord that it alternates with: positive for the first
    of the two, and negative for the second.
    """

    start: int
    stop: int
    notes: tuple[int, ...]
    graces: tuple[tuple[int, ...], ...] = ()
    staccato: bool = False
    rolled: bool = False
    tremolo: int = 0


def find_voices(
    performance: Performance, placement: Placement, hand: int, in_parts: bool
) -> tuple[list[Chord], list[Chord]]:
    """The upper and the lower voice.

    The second appears where notes of different lengths sound together or, `in_parts`, throughout.
    """
    notes = performance.notes
    mine = np.flatnonzero(placement.shown & (placement.hands == hand))
    mine = mine[np.lexsort((notes.pitch[mine], -placement.grace[mine], placement.ticks[mine]))]
    own = mine[placement.grace[mine] == 0]
    if not len(own):
        return [], []
    voices = _assign(placement, own, notes.pitch, *find_ends(performance, placement, own), in_parts)
    graces: dict[int, list[tuple[int, ...]]] = defaultdict(list)
    for (tick, _), indices in groupby(
        np.setdiff1d(mine, own, assume_unique=True).tolist(),
        lambda i: (placement.ticks[i], placement.grace[i]),
    ):
        graces[tick].append(tuple(indices))
    for voice in voices:
        for chord in voice:
            chord.graces = tuple(graces.pop(chord.start, ()))
        _articulate(voice, performance, placement)
    pitches = notes.pitch.tolist()
    if notes.voice is not None:  # A printed score has its own abbreviations.
        return voices
    upper, lower = (list(_with_tremolos(voice, pitches, placement)) for voice in voices)
    return upper, lower


def _assign(
    placement: Placement, own: Array, pitch: Array, stops: Array, shared: Array, in_parts: bool
) -> tuple[list[Chord], list[Chord]]:
    starts, first = np.unique(placement.ticks[own], return_index=True)
    heights = (np.add.reduceat(pitch[own], first) / np.diff(first, append=len(own))).tolist()
    timeline, ticks, indices, ends = placement.timeline, starts.tolist(), own.tolist(), stops.tolist()
    bars = timeline.barlines[timeline.bar_at(starts)].tolist()
    voices: tuple[list[Chord], list[Chord]] = ([], [])
    moving = UPPER
    for number, (start, (low, high)) in enumerate(
        zip(ticks, pairwise([*first.tolist(), len(own)]), strict=True)
    ):
        busy = [bool(voice) and voice[-1].stop > start for voice in voices]
        if all(busy):  # There is no third voice, so the note that ends sooner gives way.
            sooner = int(voices[LOWER][-1].stop <= voices[UPPER][-1].stop)
            voices[sooner][-1].stop, busy[sooner] = start, False
        members, top = indices[low:high], ends[high - 1]
        upper = tuple(index for index, stop in zip(members, ends[low:high], strict=True) if stop == top)
        if any(busy):
            moving = busy.index(False)
            voices[moving].append(
                Chord(start, top if len(upper) == len(members) else int(shared[low]), tuple(members))
            )
        elif len(upper) < len(members) or (in_parts and len(members) > 1):
            upper = upper if len(upper) < len(members) else upper[1:]
            lower = tuple(index for index in members if index not in upper)
            bottom = ends[low + members.index(lower[0])]
            voices[UPPER].append(Chord(start, top, upper))
            voices[LOWER].append(Chord(start, bottom, lower))
            moving = UPPER if top <= bottom else LOWER
        else:
            if number + 1 < len(ticks) and ticks[number + 1] < top:
                under = [
                    heights[later]
                    for later in range(number + 1, min(number + 5, len(ticks)))
                    if ticks[later] < top
                ]
                moving = LOWER if heights[number] < fmean(under) else UPPER
            elif not all(voice and voice[-1].stop > bars[number] for voice in voices):
                moving = moving if voices[moving] and voices[moving][-1].stop > bars[number] else UPPER
            else:
                last = [abs(pitch[voice[-1].notes[0]] - heights[number]) for voice in voices]
                moving = (
                    moving
                    if start not in timeline.ticks[timeline.beat_at(start), None]
                    else int(last[LOWER] < last[UPPER])
                )
            voices[moving].append(Chord(start, top, upper))
    return voices


def _articulate(voice: Sequence[Chord], performance: Performance, placement: Placement) -> None:
    """Staccato goes to eighths and quarters that were short, if most of those around them were too."""
    if not voice:
        return
    notes, sizes = performance.notes, np.array([len(chord.notes) for chord in voice])
    indices, first = np.array([index for chord in voice for index in chord.notes]), sizes.cumsum() - sizes
    start, stop = np.array([(chord.start, chord.stop) for chord in voice]).T
    sounding = performance.sound_ends() - notes.onset
    sounding[list(placement.figures)] = np.inf
    room = _STACCATO_SHARE * (placement.timeline.to_seconds(stop) - placement.timeline.to_seconds(start))
    candidates = np.flatnonzero(np.isin(stop - start, (QUARTER // 2, QUARTER)))
    short = (np.maximum.reduceat(sounding[indices], first) < room.clip(max=_STACCATO_SECONDS))[candidates]
    for index in candidates[short & (np.convolve(np.append(short, 0), np.ones(5))[2:-3] >= 4)].tolist():
        voice[index].staccato = True
    onset = notes.onset[indices]
    falls = np.diff(onset, prepend=0) < 0
    falls[first] = False
    spread = onset[first + sizes - 1] - onset[first] > _ROLLED_SECONDS
    for index in np.flatnonzero((sizes > 2) & spread & ~np.logical_or.reduceat(falls, first)).tolist():
        voice[index].rolled = True


def _with_tremolos(voice: Sequence[Chord], pitches: Sequence[int], placement: Placement) -> Iterator[Chord]:
    """Two chords that alternate very quickly through whole beats become a pair for each beat or two."""
    timeline = placement.timeline
    keys = [tuple(pitches[index] for index in chord.notes) for chord in voice]
    done = 0
    repeats = [a == b for a, b in zip(keys, keys[2:], strict=False)]
    for first in [
        index for index in range(len(repeats)) if all(repeats[index : index + _FEWEST_TREMOLO_CHORDS - 2])
    ]:
        start, value = voice[first].start, voice[first].stop - voice[first].start
        if first < done or value not in (QUARTER // 4, QUARTER // 8, QUARTER // 16):
            continue
        beat = int(timeline.beat_at(start))
        quick = (timeline.seconds[beat + 1] - timeline.seconds[beat]) * value / timeline.beats[
            beat
        ] < _TREMOLO_SECONDS
        leaps = min(abs(a - b) for a in keys[first] for b in keys[min(first + 1, len(keys) - 1)]) > 2
        if start != timeline.ticks[beat] or not quick or not leaps:
            continue
        line, end = timeline.barlines[timeline.bar_at(start) :][:2].tolist()
        for span in (int(timeline.beats[beat]) * beats for beats in (4, 2, 1)):
            run = voice[first : first + span // value]
            even = all(
                one.start == start + n * value and one.stop == one.start + value and not one.graces
                for n, one in enumerate(run)
            )
            fits = (
                start + span <= end
                and (start - line) % span == 0
                and QUARTER <= span <= 4 * QUARTER
                and len(run) * value == span
            )
            if (
                fits
                and even
                and len(run) >= 4
                and len(run) % 2 == 0
                and all(repeats[first : first + len(run) - 2])
            ):
                beams = (QUARTER // value).bit_length() - 1
                yield from voice[done:first]
                yield Chord(start, start + span // 2, run[0].notes, tremolo=beams)
                yield Chord(start + span // 2, start + span, run[1].notes, tremolo=-beams)
                done = first + len(run)
                break
    yield from voice[done:]
