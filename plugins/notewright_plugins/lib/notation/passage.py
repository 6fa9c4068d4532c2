"""Some bars of a score as a score of their own."""

from dataclasses import replace

from notewright_plugins.lib.notation.dynamics import Dynamics
from notewright_plugins.lib.notation.score import Score, Staff


def passage(score: Score, first: int, stop: int) -> Score:
    """The bars `[first, stop)`, each drawn by itself. Lines that run on beyond them are cut there."""
    bars = [replace(bar, rests=0) for bar in score.bars[first:stop]]
    begin, end = bars[0].line, bars[-1].stop

    def inside[Mark](marks: dict[int, Mark]) -> dict[int, Mark]:
        return {tick: mark for tick, mark in marks.items() if (begin <= tick or not first) and tick < end}

    def staff(whole: Staff) -> Staff:
        earlier = [register for tick, register in whole.registers.items() if tick <= bars[0].start]
        return Staff(whole.bars[first:stop], {bars[0].start: earlier[-1]} | inside(whole.registers))

    hairpins = [(max(a, begin), min(b, end), grows) for a, b, grows in score.dynamics.hairpins]
    return replace(
        score,
        bars=bars,
        staves=list(map(staff, score.staves)),
        tempos=inside(score.tempos),
        pedal=[(max(down, begin), min(up, end)) for down, up in score.pedal if down < end and up > begin],
        words=inside(score.words),
        dynamics=Dynamics(inside(score.dynamics.levels), [one for one in hairpins if one[0] < one[1]]),
        swing=score.swing and not first,
    )
