import numpy as np
import pytest

from notewright.networks.backend import keras
from notewright.networks.export import to_onnx
from notewright.networks.onnx_runtime import onnxruntime
from notewright.networks.quantise import quantise


def test_weights_that_all_round_down_do_not_shift_the_output():
    features = keras.Input((None, 4, 33), name="features")
    hidden, last = keras.layers.Conv2D(1, 1), keras.layers.Dense(1)
    network = keras.Model(features, {"sum": last(hidden(features))})
    # Beside the one large weight, which sets the step, each of the others is lost whole.
    hidden.set_weights([np.r_[1, np.full(32, 0.007)].reshape(1, 1, 33, 1), np.zeros(1)])
    last.set_weights([np.ones((1, 1)), np.zeros(1)])
    clips = np.random.default_rng(0).random((4, 1, 50, 4, 33), np.float32)

    session = onnxruntime.InferenceSession(quantise(to_onnx(network), clips).SerializeToString())
    [found] = session.run(None, {"features": clips[0]})
    assert found.mean() == pytest.approx(0.5 + 32 * 0.007 * 0.5, abs=0.03)
