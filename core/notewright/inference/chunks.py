"""Long audio through a network and a decoder, a stretch at a time, with the result of doing it whole."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from notewright.arrays import Array
from notewright.data import Grid, Predictions
from notewright.performance import Performance

_SETTLED_SECONDS = 1.0  # a decoder's result this far from the edge of its input is taken as final
_LONGEST_NOTE_SECONDS = 90.0
_TIE_SECONDS = 1e-6


class Chunk(NamedTuple):
    """Samples that begin on a frame, and which of their frames have all the context that they need."""

    samples: Array
    keep: slice


def cut_chunks(blocks: Iterable[Array], hop: int, frames: int, margin: int) -> Iterator[Chunk]:
    """Chunks that keep `frames` frames each, with up to `margin` more on each side."""
    held: list[Array] = []
    count = lead = 0
    for block in blocks:
        held.append(block)
        count += len(block)
        while count >= (needed := (lead + frames + margin) * hop):
            samples = np.concatenate(held) if len(held) > 1 else held[0]
            yield Chunk(samples[:needed], slice(lead, lead + frames))
            dropped = max(lead + frames - margin, 0)
            held, count, lead = [samples[dropped * hop :]], count - dropped * hop, lead + frames - dropped
    if count > lead * hop:
        yield Chunk(np.concatenate(held), slice(lead, None))


def decode_stream(
    outputs: Iterable[Mapping[str, Array]], grid: Grid, decode: Callable[[Predictions], Performance]
) -> Iterator[Performance]:
    """Yields the notes and pedal presses in order of onset, once they and all before them have ended."""
    held: dict[str, Array] = {}
    first_frame, done = 0, -np.inf
    latest = Performance()
    for part in outputs:
        held = {name: np.concatenate([held[name], rows]) if held else rows for name, rows in part.items()}
        latest = decode(Predictions(held, grid)).retimed(shift=grid.seconds(first_frame))
        starts = np.r_[latest.notes.onset, latest.pedal[:, 0]]
        ends = np.r_[latest.sound_ends(), latest.pedal[:, 1]]
        settled = grid.seconds(first_frame + len(next(iter(held.values())))) - _SETTLED_SECONDS
        oldest = settled - _LONGEST_NOTE_SECONDS
        cut = max(starts[ends > settled].min(initial=settled) - _TIE_SECONDS, oldest, done)
        yield _begun_between(latest, done, cut)
        done = cut
        # What reaches past the cut is kept from its start, or it would be decoded as something new.
        needed = max(starts[ends > cut].min(initial=cut), oldest - _LONGEST_NOTE_SECONDS) - _SETTLED_SECONDS
        dropped = max(int(grid.frames(needed)) - first_frame, 0)
        held, first_frame = {name: rows[dropped:] for name, rows in held.items()}, first_frame + dropped
    yield _begun_between(latest, done, np.inf)


def _begun_between(performance: Performance, start: float, end: float) -> Performance:
    notes, pedal = performance.notes, performance.pedal
    return Performance(
        notes[(notes.onset >= start) & (notes.onset < end)],
        pedal[(pedal[:, 0] >= start) & (pedal[:, 0] < end)],
    )
