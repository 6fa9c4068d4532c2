"""Where each note is written, given the beats: by the network's rhythm and by the clock together."""

from dataclasses import dataclass, replace

import numpy as np

from notewright import Metre, Performance
from notewright.arrays import Array, nearest
from notewright.performance import LEFT_HAND, RIGHT_HAND, UNKNOWN
from notewright_plugins.lib.notation.onsets import find_onsets
from notewright_plugins.lib.notation.ornaments import Figure, find_figures
from notewright_plugins.lib.notation.swing import with_swing
from notewright_plugins.lib.notation.timeline import QUARTER, Timeline
from notewright_plugins.lib.notation.tuplets import cells, writable
from notewright_plugins.lib.tagger.classes import PHASES, TICKS, Role
from notewright_plugins.lib.tagger.steps import Steps
from notewright_plugins.lib.tagger.tagging import Tags, tags_of

_MIDDLE_C = 60
_EXACT_SECONDS, _SEQUENCED_SHARE = 0.0015, 0.8
_AIMED_SECONDS = 0.012
_PLAIN_PARTS, _RUN_PARTS, _FEWEST_IN_RUN = (4, 6), (10, 14), 3
_FINE_PARTS = (16, 12, *_RUN_PARTS)
_CRUSHED_SECONDS, _LONGEST_GRACE_SECONDS = 0.06, 0.7


@dataclass(frozen=True, eq=False)
class Placement:
    """For each note: its `ticks`, its `hands`, `grace`, and whether it is `shown` or left to a sign.

    grace: 0 for a full note, 1 for the grace note just before it, 2 for the one before that, and so on.
    figures: the signs, by their written notes.
    sequenced: the notes lie exactly on the grid, so that their ends may be meant too.
    """

    timeline: Timeline
    ticks: Array
    hands: Array
    grace: Array
    shown: Array
    figures: dict[int, Figure]
    sequenced: bool
    tags: Tags

    @property
    def full(self) -> Array:
        return np.asarray(self.shown & (self.grace == 0))


def place(performance: Performance) -> Placement:
    """It needs at least one note."""
    notes, timeline, hands = performance.notes, Timeline.of(performance), performance.hands
    if hands is None:
        hands = np.where(notes.pitch < _MIDDLE_C, LEFT_HAND, RIGHT_HAND)
    tags = tags_of(replace(performance, metre=performance.metre or Metre(timeline.seconds)))
    steps, printed = Steps.of(tags), notes.voice is not None
    timeline = with_swing(timeline, steps.times, tags.swings and not printed, not printed, performance.swing)
    if tags.swings and not timeline.swings:  # Its even eighths are not wanted, so the clock decides.
        plain = 2 * np.log(np.gcd(np.arange(PHASES), TICKS))
        steps = steps._replace(gap=np.zeros_like(steps.gap), phase=np.broadcast_to(plain, steps.phase.shape))
    chord = tags.chords.index[tags.chords.places]
    step = nearest(steps.times, tags.chords.times[chord])
    ticks, role = find_onsets(steps, timeline)[step], tags.log("role").argmax(axis=1)
    apart = abs(steps.times[step] - tags.chords.times[chord])
    role[(role == Role.WRITTEN) & (apart > 0)] = Role.STRAY

    plain, fine = (
        exact_ticks(timeline, notes.onset, parts) for parts in (_PLAIN_PARTS, _PLAIN_PARTS + _FINE_PARTS)
    )
    if sequenced := bool(np.mean(fine != UNKNOWN) >= _SEQUENCED_SHARE):
        meant = (fine != UNKNOWN) & (printed | (role == Role.WRITTEN) | (role == Role.STRAY))
        meant |= (plain != UNKNOWN) & (role == Role.GRACE)
        role[printed & (role != Role.STRAY)] = Role.GRACE
        role[meant] = Role.WRITTEN
        ticks = np.where(fine != UNKNOWN, fine, ticks)

    by_hand = notes.stated("onset_stated") != UNKNOWN
    if by_hand.any():
        # Such a note goes with the played notes of its chord, or else where the clock has it.
        alone = by_hand & (np.bincount(chord, ~by_hand)[chord] == 0)
        aimed = exact_ticks(timeline, notes.onset, _PLAIN_PARTS, _AIMED_SECONDS)
        ticks, role[by_hand] = np.where(alone & (aimed != UNKNOWN), aimed, ticks), Role.WRITTEN

    quarters = (np.diff(timeline.seconds) * QUARTER / timeline.beats)[timeline.beat_at(ticks)]
    shown, figures = np.ones(len(notes), bool), {}
    for figure in (
        () if printed else find_figures(notes, role == Role.ORNAMENT, role == Role.WRITTEN, quarters)
    ):
        shown[figure.notes], ticks[figure.notes], role[figure.notes] = (
            False,
            ticks[figure.first],
            Role.WRITTEN,
        )
        shown[figure.main], figures[figure.main] = True, figure
    full = shown & ((role == Role.WRITTEN) | ((role != Role.GRACE) & (apart == 0)))
    grace = np.zeros(len(notes), int)
    for hand in (RIGHT_HAND, LEFT_HAND):
        own = np.flatnonzero(shown & (hands == hand))
        own = own[np.argsort(notes.onset[own], kind="stable")]
        ticks[own], grace[own] = _one_hand(
            timeline, notes.onset[own], notes.pitch[own], chord[own], ticks[own], full[own]
        )
    return Placement(timeline, ticks, hands, grace, shown, figures, sequenced, tags)


def exact_ticks(
    timeline: Timeline,
    seconds: Array,
    divisions: tuple[int, ...] = _PLAIN_PARTS + _FINE_PARTS,
    within: float = _EXACT_SECONDS,
) -> Array:
    """The tick of each time that is `within` seconds of one of those divisions of its cell, or `UNKNOWN`."""
    played, found = timeline.to_ticks(seconds), np.full(len(seconds), UNKNOWN)
    start, length = cells(timeline, np.floor(played).astype(int))
    for parts in reversed(divisions):
        ticks = start + np.rint((played - start) * parts / length).astype(int) * length // parts
        exact = abs(timeline.to_seconds(ticks) - seconds) < within
        if parts in _RUN_PARTS:  # One note may lie on such a part by chance.
            cell = np.unique(start, return_inverse=True)[1]
            exact &= np.bincount(cell, exact & (ticks > start))[cell] >= _FEWEST_IN_RUN
        found = np.where(exact, ticks, found)
    return found


def _crushed(timeline: Timeline, onset: Array, pitch: Array, ticks: Array) -> Array:
    """`[notes]`: which lead by a step to the next, after a wait, in far less time than they were given."""
    ahead, behind = np.diff(onset, append=np.inf), np.diff(onset, prepend=-np.inf)
    given = np.diff(timeline.to_seconds(ticks), append=0)
    step = abs(np.diff(pitch, append=0)) <= 2
    return np.asarray(
        step & (ahead < _CRUSHED_SECONDS) & (behind > 4 * ahead) & (given > 2 * ahead + _EXACT_SECONDS)
    )


def _next_of(flags: Array) -> Array:
    """For each place, the first from there on that is true, or the number of places."""
    return np.minimum.accumulate(np.where(flags, np.arange(len(flags)), len(flags))[::-1])[::-1]


def _one_hand(
    timeline: Timeline, onset: Array, pitch: Array, chord: Array, ticks: Array, full: Array
) -> tuple[Array, Array]:
    """The ticks and the ranks as grace notes, for notes in order of time.

    A note that is not `full` leads to the next that is. With none near, it is written where it was played.
    """
    full = full & ~_crushed(timeline, onset, pitch, ticks)
    following = _next_of(full)
    run_ends = np.append(np.diff(onset) > _LONGEST_GRACE_SECONDS, True)
    alone = ~full & (_next_of(run_ends) < following)
    start, length = cells(timeline, np.floor(timeline.to_ticks(onset[alone])).astype(int))
    parts = np.rint((timeline.to_ticks(onset[alone]) - start) * 4 / length).astype(int)
    ticks[alone] = np.minimum(start + parts * length // 4, timeline.ticks[-1] - length)
    full = full | alone
    ticks[full] = writable(timeline, ticks[full])
    ticks[~full] = ticks[following[~full]]
    # A key that is struck twice on one tick is a grace note the first time.
    keys = np.where(full, ticks * 128 + pitch, -1)
    full &= np.isin(np.arange(len(keys)), len(keys) - 1 - np.unique(keys[::-1], return_index=True)[1])
    grace, ranks = np.zeros(len(full), int), dict[int, tuple[int, int, set[int]]]()
    for index in np.flatnonzero(~full)[::-1].tolist():
        rank, together, struck = ranks.get(ticks[index], (0, -1, set()))
        if chord[index] != together or pitch[index] in struck:
            rank, struck = rank + 1, set()
        grace[index], ranks[ticks[index]] = rank, (rank, chord[index], struck | {pitch[index]})
    return ticks, grace
