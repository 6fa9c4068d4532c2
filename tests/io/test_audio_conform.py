import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from notewright.io.audio import conform


def whole(samples, rate_in=1000, rate_out=1000, channels=1):
    return np.concatenate(list(conform([samples], rate_in, rate_out, channels)))


def noise(samples, channels=1):
    return np.random.default_rng(0).normal(size=(samples, channels)).astype(np.float32)


@given(st.lists(st.integers(0, 150_000), max_size=6), st.integers(1, 3), st.sampled_from([44100, 16003.7]))
def test_the_result_does_not_depend_on_the_blocks(cuts, channels, rate):
    samples = noise(150_000, 2)
    samples[70_000:, 1] = -3 * samples[70_000:, 0]
    parts = conform(np.split(samples, sorted(cuts)), 44100, rate, channels)
    np.testing.assert_array_equal(np.concatenate(list(parts)), whole(samples, 44100, rate, channels))


def test_a_caller_may_fill_one_buffer_again():
    samples, buffer = noise(3000), np.empty((1000, 1), np.float32)
    blocks = (np.add(part, 0, out=buffer) for part in np.split(samples, 3))
    np.testing.assert_array_equal(np.concatenate(list(conform(blocks, 1, 1, 1))), samples)


@pytest.mark.parametrize("signs", [(1, 1), (1, -1), (1, -1, -1, 1, 1, -1)])
def test_channels_in_opposite_phase_do_not_cancel(signs):
    mono = np.concatenate([np.zeros((100_000, 1), np.float32), noise(100_000)])
    np.testing.assert_allclose(whole(mono * signs), mono, atol=1e-6)


def test_unrelated_channels_are_averaged():
    samples = noise(200_000, 2)
    np.testing.assert_allclose(whole(samples)[:, 0], samples.mean(axis=1), atol=1e-6)


def test_channels_are_copied_up_and_folded_down():
    mono = noise(100)
    np.testing.assert_array_equal(whole(mono, channels=2), mono.repeat(2, axis=1))
    np.testing.assert_allclose(whole(mono * [0, 0, 3, 0, 0, 6], channels=2), mono * [1, 2], atol=1e-6)


def test_a_fractional_rate_neither_delays_nor_drifts():
    samples = np.zeros((8000 * 600, 1), np.float32)
    samples[8000 * 599] = 1
    assert whole(samples, 8000, 16017.3).argmax() == round(599 * 16017.3)


def test_an_empty_stream_stays_empty():
    assert list(conform([np.zeros((0, 2))], 44100, 16000, 1)) == []
