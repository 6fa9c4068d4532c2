"""A recording's level and tuning, measured on its notes, so that hum, bangs and silences do not count."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby
from operator import itemgetter

import numpy as np

from notewright.arrays import Array
from notewright.data import STANDARD_RMS, Audio
from notewright.inference.frames import SILENT_POWER, Frames, frame_size, measure_frames
from notewright.inference.gain_control import GainControl, find_gain_control
from notewright.inference.tuning import Tuning, track_tuning

_IN_TUNE = 0.4  # how well a frame's peaks must agree on a tuning to count as music
_STRUCK = 0.15  # and how much of that must be new, to count as an attack
_RINGING_FRAMES = 20  # after an attack
_NOTE_SHARE = 0.05  # of a frame's power: less is only the flutter of a steady tone
_LOUD_FRAMES = 5  # a sound shorter than this many frames does not set the scale
_GATE_DB = (-35, 6)  # around that scale


@dataclass(frozen=True)
class Piece:
    """A part of a recording in one tuning, from `seconds` on.

    `rms` is the level of its music, with any `gain_control` undone, and `offset` its mean sample. Its mean
    tuning is `cents` above A440, and `ambiguous` if that may be a semitone off.
    """

    seconds: float = 0.0
    rms: float = STANDARD_RMS
    offset: float = 0.0
    gain_control: GainControl | None = None
    cents: float = 0.0
    ambiguous: bool = False

    def standardise(self, blocks: Iterable[Array], rate: int) -> Iterator[Array]:
        centred: Iterator[Array] = (block - self.offset for block in blocks)
        steady = self.gain_control.undone(centred, rate) if self.gain_control else centred
        return (block * (STANDARD_RMS / self.rms) for block in steady)


@dataclass(frozen=True)
class Survey:
    """`clipped` is the share of the music's samples on a ceiling. Without notes, all sound counts."""

    pieces: tuple[Piece, ...] = (Piece(),)
    tuning: Tuning = field(default_factory=lambda: Tuning.steady(0))
    clipped: float = 0.0
    has_notes: bool = False

    def standardise(self, blocks: Iterable[Array], rate: int) -> Iterator[Array]:
        """The `[samples, channels]` blocks that were surveyed, at a steady gain and the standard level."""
        parts = _cut_at(blocks, np.array([round(piece.seconds * rate) for piece in self.pieces[1:]], int))
        for index, group in groupby(parts, itemgetter(0)):
            yield from self.pieces[index].standardise(map(itemgetter(1), group), rate)


def survey(blocks: Iterable[Array], rate: int, *, undo_gain_control: bool = True) -> Survey:
    """Reads all of the `[samples, channels]` blocks."""
    frames = measure_frames(blocks, rate)
    if frames is None or not (audible := frames.power > SILENT_POWER).any():
        return Survey()
    tonal = audible & (abs(frames.tuning) > _IN_TUNE) & (frames.note_power > _NOTE_SHARE * frames.power)
    struck = tonal & (abs(frames.attack) > _STRUCK)
    musical = tonal & (np.convolve(struck, np.ones(_RINGING_FRAMES))[: len(struck)] > 0)
    if musical.sum() < min(_LOUD_FRAMES, audible.sum() / 2):
        return Survey((_levelled(frames._replace(note_power=frames.power).select(audible), False),))
    attacks = np.flatnonzero(struck & (frames.note_power > _gate(frames.note_power[musical])[0]))
    if not len(attacks):
        attacks = np.flatnonzero(struck)
    size = frame_size(rate)
    spans = track_tuning(frames.attack[attacks], musical.cumsum()[attacks] * size / rate)
    edges = [0, *(_boundary(frames.power, *attacks[span.first - 1 :][:2]) for span in spans[1:]), len(struck)]
    pieces = []
    for span, first, stop in zip(spans, edges, edges[1:], strict=False):
        piece = _levelled(frames.select(first + np.flatnonzero(musical[first:stop])), undo_gain_control)
        cents = float(span.cents.mean())
        pieces.append(replace(piece, seconds=first * size / rate, cents=cents, ambiguous=span.ambiguous))
    attacks[[span.first for span in spans]] = edges[:-1]
    steps = np.concatenate([span.cents for span in spans])
    changed = np.diff(steps, prepend=np.nan) != 0
    tuning = Tuning(attacks[changed] * size / rate, steps[changed])
    return Survey(tuple(pieces), tuning, float(frames.clipped[musical].mean()), has_notes=True)


def standardised(audio: Audio) -> Audio:
    """The same recording at a steady gain and at `STANDARD_RMS`."""
    blocks = [audio.samples]
    return replace(
        audio, samples=np.concatenate([*survey(blocks, audio.rate).standardise(blocks, audio.rate)])
    )


def _gate(power: Array) -> tuple[float, float]:
    """The powers between which a frame is neither a silence nor a bang."""
    loud = np.sort(power)[-min(_LOUD_FRAMES, len(power) // 4 + 1)]
    return loud * 10 ** (_GATE_DB[0] / 10), loud * 10 ** (_GATE_DB[1] / 10)


def _levelled(frames: Frames, undo_gain_control: bool) -> Piece:
    low, high = _gate(frames.note_power)
    frames = frames.select((frames.note_power > low) & (frames.note_power < high))
    power = frames.note_power
    if control := find_gain_control(power, frames.hiss) if undo_gain_control else None:
        power = power * control.correction(frames.hiss[:, 0]) ** 2
    return Piece(rms=float(np.sqrt(power.mean())), offset=float(np.median(frames.mean)), gain_control=control)


def _boundary(power: Array, last: int, first: int) -> int:
    """The quietest frame after one piece's `last` attack, up to the next one's `first`."""
    return int(last + 1 + power[last + 1 : first + 1].argmin())


def _cut_at(blocks: Iterable[Array], starts: Array) -> Iterator[tuple[int, Array]]:
    """The blocks, cut at the samples `starts`, each with the number of cuts before it."""
    position = 0
    for block in blocks:
        first, stop = np.searchsorted(starts, [position + 1, position + len(block)]).tolist()
        yield from enumerate(np.split(block, starts[first:stop] - position), first)
        position += len(block)
