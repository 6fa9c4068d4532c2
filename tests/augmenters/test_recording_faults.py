"""What the soloist and the faults of a recording do to a known sound."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import hilbert

from notewright import Audio, AudioExample, Notes, Performance, Registry
from notewright.arrays import rms

RATE, REGISTRY = 16_000, Registry()
TIME = np.arange(4 * RATE) / RATE
TONE = (0.1 * np.sin(2 * np.pi * 440 * TIME)).astype(np.float32)


def augmented(name, samples=TONE, notes=(), seed=0, **options):
    example = AudioExample(Audio(samples[:, None], RATE), Performance(Notes.of(notes)))
    result = REGISTRY.create("augmenter", name, **options)(example, np.random.default_rng(seed))
    assert list(result.performance.notes) == list(example.performance.notes)
    return result.audio.samples[:, 0]


def decibels(samples, reference):
    return 20 * np.log10(rms(samples) / rms(reference))


@given(seed=st.integers(0, 2**32), sung=st.sampled_from([0, 1]))
def test_a_soloist_has_its_level_even_with_no_notes_to_follow(seed, sung):
    assert decibels(augmented("soloist", seed=seed, snr_db=6, sung=sung) - TONE, TONE) == pytest.approx(
        -6, abs=0.1
    )


@pytest.mark.parametrize("pitch", [60, 66])
def test_a_soloist_keeps_to_the_music(pitch):
    notes, hz = (
        [(time, time + 0.2, pitch) for time in np.arange(0, 4, 0.25)],
        np.fft.rfftfreq(len(TIME), 1 / RATE)[1:],
    )
    classes = np.rint(69 + 12 * np.log2(hz / 440)).astype(int) % 12
    lines = (augmented("soloist", notes=notes, seed=seed, sung=0) - TONE for seed in range(12))
    power = sum(np.bincount(classes, abs(np.fft.rfft(line)[1:]) ** 2) for line in lines)
    assert power[pitch % 12] > 0.35 * power.sum()


def test_overdrive_adds_harmonics_at_the_same_level_and_folds_none_back():
    high = (0.1 * np.sin(2 * np.pi * 2100 * TIME)).astype(np.float32)
    clipped = augmented("overdrive", high, ceiling=0.7)
    spectrum = abs(np.fft.rfft(clipped))
    first, third, folded_fifth = spectrum[4 * np.array([2100, 6300, RATE - 10_500])]
    assert decibels(clipped, high) == pytest.approx(0, abs=0.01)
    assert (third > 0.1 * first, folded_fifth < 0.002 * first) == (True, True)


@given(seed=st.integers(0, 2**32))
def test_wow_bends_the_pitch_by_its_cents_and_moves_no_sound_far(seed):
    phase = np.unwrap(np.angle(hilbert(augmented("wow", seed=seed, cents=30))))[4000:-4000]
    lead = phase / (2 * np.pi * 440) - TIME[4000:-4000]
    cents = 1200 * np.log2(1 + np.diff(lead[::80]) * RATE / 80)
    assert 25 < abs(cents).max() < 41
    assert np.ptp(lead) < 0.012


def test_a_codec_is_transparent_when_fine_and_drops_a_weak_neighbour_when_coarse():
    both = TONE + (0.001 * np.sin(2 * np.pi * 600 * TIME)).astype(np.float32)
    assert decibels(augmented("codec", both, snr_db=60) - both, both) < -50
    before, after = (
        abs(np.fft.rfft(one))[[4 * 440, 4 * 600]] for one in (both, augmented("codec", both, snr_db=6))
    )
    assert after / before == pytest.approx([1, 0], abs=0.2)


def test_a_metronome_ticks_evenly_and_crackle_comes_in_pops():
    ticks = np.flatnonzero(abs(augmented("noise", 0 * TONE, colour="metronome", snr_db=0)) > 0.1)
    gaps = np.diff(ticks[np.diff(ticks, prepend=-RATE) > RATE // 8]) / RATE
    assert gaps == pytest.approx(np.full(len(gaps), gaps[-1]), abs=0.005)
    crackle = augmented("noise", 0 * TONE, colour="crackle", snr_db=0)
    assert abs(crackle).max() > 20 * rms(crackle)
