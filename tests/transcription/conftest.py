import numpy as np
import pytest

from notewright import Transcriber
from notewright_plugins.lib.rendering.bank import load_bank
from notewright_plugins.lib.rendering.compose import polyphony
from notewright_plugins.lib.rendering.piano import play


@pytest.fixture(scope="session")
def render():
    def mono(performance, seconds, seed=0):
        return play(performance, load_bank(()), np.random.default_rng(seed), int(seconds * 16000)).samples[
            :, 0
        ]

    return mono


@pytest.fixture(scope="session")
def piece():
    return polyphony(np.random.default_rng(3), 19, pace=0.7)


@pytest.fixture(scope="session")
def sound(render, piece):
    """The piece at 16 kHz."""
    return render(piece, 20)


@pytest.fixture(scope="session")
def piano():
    return Transcriber()


@pytest.fixture(scope="session")
def heard(piano, sound):
    return piano.transcribe(sound, rate=16000)
