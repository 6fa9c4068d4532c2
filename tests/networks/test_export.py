import os
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import onnx
import pytest

from notewright.networks.backend import keras
from notewright.networks.export import NotExportableError, to_onnx
from notewright.networks.quantise import quantise
from notewright.networks.runtime import open_graph

layers, ops = keras.layers, keras.ops
WIDTH = 6
SEQUENCE = {"units": 3, "return_sequences": True}
on_jax = pytest.mark.skipif(keras.backend.backend() != "jax", reason="jax2onnx traces on JAX alone")


class TransformerBlock(keras.Layer):
    """A third party's layer, with no `to_onnx`."""

    def __init__(self):
        super().__init__()
        self.attention, self.norm = layers.MultiHeadAttention(2, 4), layers.LayerNormalization()
        self.dropout = layers.Dropout(0.5)

    def call(self, x):
        return self.norm(x + self.dropout(self.attention(x, x)))


class Misdescribed(keras.Layer):
    def call(self, x):
        return 2 * x

    def to_onnx(self, graph, x):
        return graph.op("Mul", x, np.array([3], np.float32))


class InNumPy(keras.Layer):
    def call(self, x):
        return ops.convert_to_tensor(np.sort(ops.convert_to_numpy(x)))

    def compute_output_shape(self, shape):
        return shape


def network(branches):
    """An output for each of `branches(features)`. No weight is left at 0 or 1, where it would not count."""
    features, rng = keras.Input((None, WIDTH), name="features"), np.random.default_rng(0)
    model = keras.Model(features, branches(features))
    model.set_weights([rng.normal(0, 0.4, weight.shape) for weight in model.weights])
    return model


def clip(frames):
    return np.random.default_rng(frames).normal(size=(frames, WIDTH)).astype(np.float32)


def assert_agree(model, graph, lengths, atol=1e-5):
    run = open_graph(graph.SerializeToString())
    for features in map(clip, lengths):
        found, wanted = run(features), model.predict_on_batch(features[None])
        assert found.keys() == wanted.keys()
        for name in wanted:
            np.testing.assert_allclose(found[name], wanted[name][0], atol=atol, err_msg=name, strict=True)


def test_the_commonest_layers_need_no_tracer_and_agree_with_keras(monkeypatch):
    def branches(x):
        shared, image = layers.Dense(WIDTH), layers.Reshape((-1, 3, 2))(x)
        return {
            "norm": layers.LayerNormalization(epsilon=0.1)(x),
            "norm_without_bias": layers.LayerNormalization(center=False)(x),
            "lstm": layers.LSTM(**SEQUENCE)(x),
            "gru": layers.GRU(**SEQUENCE)(x),
            "gru_reset_before": layers.GRU(**SEQUENCE, reset_after=False)(x),
            "rnn_backwards": layers.SimpleRNN(**SEQUENCE, go_backwards=True, use_bias=False)(x),
            "both_ways": layers.Bidirectional(layers.LSTM(**SEQUENCE))(x),
            "last_state": layers.Bidirectional(layers.GRU(3), merge_mode="ave")(x),
            "max_pool": layers.MaxPooling2D((2, 2), (1, 2), "same")(image),
            "mean_pool": layers.AveragePooling1D(4, 1, "same")(x),
            "shared": shared(shared(x)),
            "nested": keras.Sequential([layers.Dense(4, "relu"), layers.Conv1D(2, 3, padding="same")])(x),
            "each_frame": layers.TimeDistributed(layers.Conv1D(2, 2))(image),
        }

    monkeypatch.setitem(sys.modules, "jax2onnx", None)
    model = network(branches)
    graph = to_onnx(model)
    onnx.checker.check_model(graph, full_check=True)
    assert_agree(model, graph, (1, 40))


@on_jax
def test_other_layers_are_traced_in_private_and_agree_with_keras(capfd, monkeypatch, tmp_path):
    def branches(x):
        memory = layers.Bidirectional(layers.LSTM(**SEQUENCE))(x)
        return {
            "attention": layers.MultiHeadAttention(2, 4)(x, memory),
            "causal_attention": layers.MultiHeadAttention(2, 4)(x, x, use_causal_mask=True),
            "block": TransformerBlock()(memory),
            "gate": layers.Multiply()([x, layers.Dense(WIDTH, "silu")(x)]),
            "causal_convolution": layers.Conv1D(2, 3, padding="causal")(x),
            "operations": 2 * ops.subtract(*ops.split(x, 2, axis=-1)),
            "first_state": layers.GRU(**SEQUENCE)(x, initial_state=layers.GRU(3)(x)),
        }

    model, contacts = network(branches), []
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("socket.socket.connect", "socket.getaddrinfo"):
        monkeypatch.setattr(name, lambda *arguments, **_: contacts.append(arguments))
    assert_agree(model, to_onnx(model), (1, 120))
    assert (contacts, list(tmp_path.iterdir()), capfd.readouterr()) == ([], [], ("", ""))


@on_jax
def test_traced_layers_stay_in_float_in_the_8_bit_graph():
    def branches(x):
        x = layers.Conv1D(WIDTH, 1)(x)
        x = TransformerBlock()(layers.MultiHeadAttention(2, 4)(x, x, use_causal_mask=True))
        return {"out": layers.Dense(2)(x)}

    model = network(branches)
    assert_agree(model, quantise(to_onnx(model), [clip(75)[None]]), [75], atol=0.03)


@pytest.mark.parametrize(
    ("branch", "obstacle"),
    [
        (lambda x: InNumPy(name="sorter")(x), "sorter"),
        (lambda x: layers.Dense(2)(layers.Masking(name="gaps")(x)), "the mask of gaps"),
        (lambda x: ops.sin(Misdescribed()(x)), "differs from Keras"),
    ],
)
def test_a_graph_that_would_be_wrong_is_refused(branch, obstacle):
    with pytest.raises(NotExportableError, match=obstacle):
        to_onnx(network(lambda x: {"out": branch(x)}))


def test_a_layer_that_has_a_form_of_its_own_is_taken_at_its_word():
    run = open_graph(to_onnx(network(lambda x: {"out": Misdescribed()(x)})).SerializeToString())
    np.testing.assert_array_equal(run(clip(4))["out"], 3 * clip(4))


@pytest.mark.skipif(not find_spec("torch"), reason="PyTorch is optional")
def test_on_pytorch_keras_traces_and_the_graph_passes_its_check():
    code = """
from notewright.networks.backend import keras
from notewright.networks.export import to_onnx
x = keras.Input((None, 4))
graph = to_onnx(keras.Model(x, {"out": keras.layers.MultiHeadAttention(2, 2)(x, x)})).graph
print(sum(node.op_type == "Softmax" for node in graph.node))
"""
    environment = os.environ | {"KERAS_BACKEND": "torch"}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment).strip() == b"1"
