"""A little waltz, played on the embedded piano, for a first visit."""

import numpy as np

from notewright import Audio, AudioExample, Notes, Performance
from notewright.io.audio import encode_audio
from notewright_plugins.augmenters.reverb import Reverb
from notewright_plugins.lib.rendering.bank import load_bank
from notewright_plugins.lib.rendering.piano import play
from notewright_plugins.lib.rendering.samples import RATE

NAME = "A little waltz.flac"

# For each bar: the bass, the chord above it, and the tune's six eighths, of which 0 holds the note before.
_G, _D, _C, _EM, _AM, _D7 = (43, 59, 62), (50, 57, 60), (48, 55, 64), (40, 55, 59), (45, 57, 60), (38, 54, 60)
_BARS = (
    (_G, (71, 0, 0, 72, 74, 0)),
    (_G, (79, 0, 0, 0, 74, 0)),
    (_C, (76, 0, 0, 78, 79, 76)),
    (_G, (74, 0, 0, 0, 71, 0)),
    (_AM, (72, 0, 0, 74, 76, 72)),
    (_EM, (71, 0, 67, 0, 71, 0)),
    (_AM, (69, 71, 72, 71, 69, 67)),
    (_D7, (69, 0, 0, 0, 74, 0)),
    (_G, (71, 0, 0, 72, 74, 0)),
    (_G, (79, 0, 0, 81, 83, 0)),
    (_C, (84, 0, 83, 81, 79, 76)),
    (_G, (74, 0, 0, 0, 79, 0)),
    (_AM, (76, 0, 72, 0, 69, 72)),
    (_G, (71, 0, 74, 0, 67, 0)),
    (_D, (69, 0, 0, 71, 69, 66)),
)
_LAST_CHORD = 43, 50, 59, 67
_BEAT_SECONDS, _LEAD_SECONDS, _TAIL_SECONDS = 0.52, 0.5, 1.5


def sample_recording() -> bytes:
    rng = np.random.default_rng(3)
    performance = _waltz(rng)
    close = play(performance, load_bank(()), rng, round((performance.duration + _TAIL_SECONDS) * RATE))
    samples = Reverb(decay_seconds=(0.8, 0.8), wet_db=(-14, -14))(
        AudioExample(close, performance), rng
    ).audio.samples
    return encode_audio(Audio(0.8 * samples / abs(samples).max(), RATE), ".flac")


def _waltz(rng: np.random.Generator) -> Performance:
    """Written in beats, and then played with a slight sway."""
    rows = [(3.0 * len(_BARS), 3.0 * len(_BARS) + 3, pitch, 58) for pitch in _LAST_CHORD]
    for bar, ((bass, *chord), tune) in enumerate(_BARS):
        line, swell = 3 * bar, round(8 * np.sin(np.pi * bar / len(_BARS)))
        rows.append((line, line + 0.9, bass, 60 + swell))
        rows += [(line + beat, line + beat + 0.7, pitch, 48 + swell) for beat in (1, 2) for pitch in chord]
        struck = np.flatnonzero(tune).tolist()
        rows += [
            (line + start / 2, line + stop / 2 - 0.04, tune[start], 74 + swell)
            for start, stop in zip(struck, [*struck[1:], len(tune)], strict=True)
        ]
    onset, release, pitch, velocity = np.array(rows).T
    notes = Notes.from_arrays(onset + rng.normal(0, 0.012, len(rows)), release, pitch, velocity)
    pedal = 3 * np.arange(len(_BARS) + 1)[:, None] + np.array([0.3, 1.9])
    return Performance(notes, pedal).warped(
        lambda beats: _LEAD_SECONDS + _BEAT_SECONDS * (beats + 0.08 * np.sin(beats * np.pi / 6))
    )
