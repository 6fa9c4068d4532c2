"""A lead sheet as an easy piano piece."""

import numpy as np

from notewright.arrays import Array, Rng
from notewright.performance import LEFT_HAND, RIGHT_HAND, UNKNOWN
from notewright_plugins.lib.scores.lead_sheet import LeadSheet, Style
from notewright_plugins.lib.scores.table import Mark, in_order, table
from notewright_plugins.lib.scores.tunes import pick
from notewright_plugins.lib.tagger.classes import SIGNATURES

# A pattern's words are tones, then a length in eighths after a colon if that is not 1. A full stop is a rest.
# The tones 1, 3, 5, 6 and 7 lie above the root; a, c, e and h are 1, 3, 5 and 1 again in higher octaves,
# and x and y are the root and the fifth in the octave below.
_PATTERNS = {
    (4, 4): (
        "135:8", "135:8", "1:8", "1:8", "15:8", "x1:8", "135:4 135:4", "1:4 5:4", "1:4 y:4", "1:4 35:4",
        "1:4 1:4", "135:2 135:2 135:2 135:2", "x:2 135:2 y:2 135:2", "1:2 35:2 35:2 35:2", "1:2 3:2 5:2 3:2",
        "1:2 5:2 a:2 5:2", "1 5 3 5 1 5 3 5", "1 3 5 3 1 3 5 3", "1:2 .:2 5:2 .:2", "1:2 5:2 3:2 5:2",
        "1 5 a 5 1 5 a 5",
    ),
    (3, 4): (
        "135:6", "135:6", "1:6", "1:6", "15:6", "x:2 135:2 135:2", "x:2 135:2 135:2", "1:2 35:2 35:2",
        "x:2 35a:2 35a:2 y:2 35a:2 35a:2", "1:2 3:2 5:2", "1:4 5:2", "1:4 3:2 1:6", "1:2 35:4", "135:4 1:2",
        "1 5 a 5 a 5", "1 5 3 5 3 5", "1 5 a c a 5", "1 5 a:4", "1:2 5:2 a:2", "x:2 135:2 .:2",
        "a:2 5:2 1:2 1:6",
    ),
    (2, 4): (
        "135:4", "1:4", "1:2 35:2", "1:2 5:2", "x 135 y 135", "1 5 3 5", "135:2 135:2", "1 35 35 35",
        "1 3 5 3", "1:0.5 5:0.5 3:0.5 5:0.5",
    ),
    (6, 8): (
        "135:6", "1:6", "135:3 135:3", "1:3 5:3", "1:3 35:3", "1 3 5 1 3 5", "1 5 a c a 5", "1 5 a 1 5 a",
        "1 3 5 a 5 3", "1:2 35 1:2 35", "1 5 c:4", "1 5 a c:3", "1 5 3 5 3 5",
    ),
}  # fmt: skip
_WALTZ_PATTERNS = (
    "x:2 135:2 135:2", "1:2 35:2 35:2", "1:2 ace:2 ace:2", "x:2 35a:2 35a:2 y:2 35a:2 35a:2",
    "1:2 5ac:2 5ac:2",
)  # fmt: skip
_JIG_PATTERNS = ("x 135 135 y 135 135", "1:3 35:3", "x:2 135 y:2 135")
_BALLAD_PATTERNS = (
    "1 5 a 5 c 5 a 5", "1 5 a c e c a 5", "1 5 a:6", "1 5 a c:5", "1 5 c:2 1 5 c:2", "1:3 5:3 a:2",
    "1a:3 1a:5", "1:3 1 1:4", "15a:8", "1 5 a 5 1 5 a 5", "1 5 a 1 5 a 1 5", "1:2 5ac:2 5ac:2 5ac:2",
    "1a:6 5:2", "1 5 a c a 5 a 5", "1:0.5 5:0.5 a:0.5 c:0.5 e:2 1:0.5 5:0.5 a:0.5 c:0.5 e:2",
    "1 a 1 a 1 a 1 a", "1:1.5 5:1.5 a c:4",
)  # fmt: skip
_BLUES_PATTERNS = (
    "15 15 16 16 15 15 16 16", "15:2 16:2 15:2 16:2", "1:2 3:2 5:2 6:2 7:2 6:2 5:2 3:2", "1:2 3:2 5:2 6:2",
    "1 1 3 3 5 5 6 6 7 7 6 6 5 5 3 3", "15 15 16 16 17 17 16 16", "1 3 5 6 a 6 5 3", "17:3 17:5",
    "x:2 357:2 y:2 357:2", "137:8", "1:2 5:2 a:2 5:2", "1 a 3 c 5 e 6 e", "1:4 5:4",
)  # fmt: skip
# Fifths from the root, with None for the chord's own third, and octaves.
_TONES = {
    "1": (0, 0), "3": (None, 0), "5": (1, 0), "6": (3, 0), "7": (-2, 0),
    "a": (0, 1), "c": (None, 1), "e": (1, 1), "h": (0, 2), "x": (0, -1), "y": (1, -1),
}  # fmt: skip
_SWING = 0.57, 0.72


def arrange(sheet: LeadSheet, style: Style, rng: Rng) -> Array:
    """The tune alone, over patterns of the left hand, or in four parts."""
    tune, signature = sheet.tune.copy(), SIGNATURES[sheet.signature]
    tune["pitch"] += 12 * round((rng.uniform(65, 69 if style == "hymn" else 76) - tune["pitch"].mean()) / 12)
    if style == "hymn":
        parts = [_four_parts(sheet, tune, rng)]
    elif rng.random() < 0.15:
        parts = []
    else:
        parts = [_left_hand(sheet, style, rng)]
        if rng.random() < (0.2 if style == "folk" else 0.45):
            parts.append(_under_tune(sheet, tune, rng))
    rows = in_order(tune, *parts)
    if sheet.fifths == UNKNOWN:
        rows["spelling"] = UNKNOWN
    rows["fifths"], rows["signature"], rows["velocity"], rows["press"] = (
        sheet.fifths,
        sheet.signature,
        *[UNKNOWN] * 2,
    )
    rows["place"] = rows["start"] % signature.quarters_per_bar
    rows["clock"] = rows["start"] * sheet.pace
    if style == "blues" and rng.random() < 0.85:
        rows["marks"] |= Mark.SWING
        rows["clock"] += (rows["start"] % 1 == 0.5) * (rng.uniform(*_SWING) - 0.5) * sheet.pace
    return rows


def _chords_at(sheet: LeadSheet, starts: Array) -> Array:
    """`[starts, 3]`: the spellings of the root, the third and the fifth."""
    beat = (starts / SIGNATURES[sheet.signature].quarters_per_beat + 1e-3).astype(int)
    root, third = sheet.chords.take(beat, axis=0, mode="clip").T
    return np.column_stack([root, root + third, root + 1])


def _left_hand(sheet: LeadSheet, style: Style, rng: Rng) -> Array:
    """One pattern, or two that take turns, and a held chord at the end."""
    signature = SIGNATURES[sheet.signature]
    bar = signature.quarters_per_bar
    patterns: tuple[str, ...] = _PATTERNS[(6, 8) if signature.compound else (signature.numerator, 4)]
    if bar == 4 and style != "folk":
        patterns = _BLUES_PATTERNS if style == "blues" else _BALLAD_PATTERNS + patterns[:8]
    # A bass with two chords after it is a waltz, unless it is as quick as a jig.
    elif bar == 3 and sheet.pace < 0.5 and rng.random() < 0.55:
        patterns = _JIG_PATTERNS if signature.compound else _WALTZ_PATTERNS
    bars, turn = len(sheet.chords) // signature.beats_per_bar, pick(rng, (1, 2, 4, 8, 8, 99, 99, 99, 99))
    chosen, closing = [pick(rng, patterns), pick(rng, patterns)], rng.random() < 0.75
    cycles = [_events(pattern) for pattern in chosen]
    events = []
    for number in range(int(max(sheet.tune["start"][0], 0) // bar), bars):
        cycle, period = cycles[number // turn % 2]
        if closing and number == bars - 1:
            cycle, period = _events(f"{pick(rng, ('135', '1', '15', 'x1'))}:{2 * bar}")
        first = number * bar % period if period % bar == 0 else 0
        for repeat in np.arange(0, bar, period).tolist():
            events += [
                (number * bar + place, min(length, bar - place), tone)
                for start, length, tone in cycle
                if 0 <= (place := start + repeat - first) < bar
            ]
    start, length, tones = (np.array(column) for column in zip(*events, strict=True))
    root, third, _ = _chords_at(sheet, start).T
    steps, octaves = np.array([_TONES[tone] for tone in tones], float).T
    spelling = np.where(np.isnan(steps), third, root + np.nan_to_num(steps)).astype(int)
    wide = any(tone in "".join(chosen) for tone in "ace6")
    lowest = int(rng.integers(36, 43) if wide else rng.integers(41, 50))
    pitch = lowest + (7 * root - lowest) % 12 + 7 * (spelling - root) % 12 + 12 * octaves
    if not wide and rng.random() < 0.35:  # Chords are inverted to stay under the hand.
        pitch = np.where(octaves == 0, lowest + 4 + (pitch - lowest - 4) % 12, pitch)
    return table(start, length=length, pitch=pitch, spelling=spelling, hand=LEFT_HAND)


def _events(pattern: str) -> tuple[list[tuple[float, float, str]], float]:
    """The start, length and tone of each note, and the whole length, in quarter notes."""
    events, now = [], 0.0
    for word in pattern.split():
        tones, _, eighths = word.partition(":")
        events += [(now, float(eighths or 1) / 2, tone) for tone in tones if tone != "."]
        now += float(eighths or 1) / 2
    return events, now


def _below(tones: Array, above: Array) -> tuple[Array, Array]:
    """The spelling and pitch of the highest of `[notes, tones]` that is a third or more below `above`."""
    pitches = above[:, None] - 3 - (above[:, None] - 3 - 7 * tones) % 12
    return tones[np.arange(len(tones)), pitches.argmax(axis=1)], pitches.max(axis=1)


def _under_tune(sheet: LeadSheet, tune: Array, rng: Rng) -> Array:
    """One or two notes of the chord, under the tune's long notes or under all."""
    rows = tune[np.maximum(tune["length"], tune["held"]) >= pick(rng, (0, 0.9, 0.9, 1.4))]
    parts = [rows]
    for _ in range(rng.integers(1, 3)):
        parts.append(rows := rows.copy())
        rows["spelling"], rows["pitch"] = _below(_chords_at(sheet, rows["start"]), rows["pitch"])
        rows["ornament"] = UNKNOWN
    return np.concatenate(parts[1:])


def _four_parts(sheet: LeadSheet, tune: Array, rng: Rng) -> Array:
    """Alto, tenor and bass, with a chord for each note of the tune that falls on a beat."""
    signature = SIGNATURES[sheet.signature]
    tune = tune[((tune["start"] % 1 == 0) | signature.compound | (rng.random() < 0.5)) & (tune["grace"] == 0)]
    start, length = tune["start"], np.maximum(tune["length"], tune["held"])
    length[:-1] = np.where(np.diff(start) <= length[:-1] + 0.5, np.diff(start), length[:-1])
    tones, key = _chords_at(sheet, start), 0 if sheet.fifths == UNKNOWN else sheet.fifths
    # Off the downbeat, and wherever the tune leaves the chord, another triad of the key may pass.
    triads = key + np.array([[0, 4, 1], [1, 5, 2], [-1, 3, 0], [3, 0, 4], [2, -1, 3]])
    fits = (7 * triads % 12 == tune["pitch"][:, None, None] % 12).any(axis=2)
    other = triads[(fits * rng.random(fits.shape) * [1, 1, 0.9, 0.7, 0.6]).argmax(axis=1)]
    passing = (start % signature.quarters_per_bar > 0) & (rng.random(len(start)) < rng.uniform(0, 0.9))
    passing |= (7 * tones % 12 != tune["pitch"][:, None] % 12).all(axis=1)
    tones = np.where((passing & fits.any(axis=1))[:, None], other, tones)
    alto = _below(tones, tune["pitch"])
    tenor = _below(tones, np.minimum(alto[1], rng.integers(62, 68)))
    root = np.where((rng.random(len(start)) < 0.25) & (length < 2), tones[:, 1], tones[:, 0])
    bass = _below(root[:, None], np.minimum(tenor[1], 58))
    hands = RIGHT_HAND, pick(rng, (LEFT_HAND,) * 4 + (RIGHT_HAND,)), LEFT_HAND
    return np.concatenate(
        [
            table(start, length=length, spelling=spelling, pitch=pitch, hand=hand)
            for (spelling, pitch), hand in zip((alto, tenor, bass), hands, strict=True)
        ]
    )
