import numpy as np
import pytest

from notewright.networks.backend import keras
from notewright.networks.export import to_onnx
from notewright.networks.quantise import quantise
from notewright.networks.runtime import open_graph


# With 4 bins, both parts together have as many bins as the reader has channels, so a wrong axis would fit.
@pytest.mark.parametrize(
    ("widths", "axis", "size", "copied"),
    [((3, 5), -1, 1, True), ((3, 5), -1, 3, False), ((8, 8), 2, 1, False)],
)
def test_joined_tensors_keep_their_values_and_channels_for_a_1_by_1_reader_are_copied(
    widths, axis, size, copied
):
    layers, rng = keras.layers, np.random.default_rng(0)
    features = keras.Input((None, 4, 2), name="features")
    loud, soft = (layers.Conv2D(width, 1) for width in widths)
    reader, last = layers.Conv2D(4, size, padding="same"), layers.Dense(4, kernel_initializer="identity")
    joined = layers.Concatenate(axis)([loud(features), soft(features)])
    model = keras.Model(features, {"out": last(reader(joined))})
    # The two parts differ in scale and in zero point, so that each has to be allowed for.
    loud.set_weights([rng.normal(0, 3, loud.kernel.shape), np.full(widths[0], 4.0)])
    soft.set_weights([rng.normal(0, 1, soft.kernel.shape), np.full(widths[1], -2.0)])
    reader.set_weights([rng.normal(0, 1, reader.kernel.shape), rng.normal(0, 1, 4)])
    clip = rng.uniform(-1, 1, (1, 200, 4, 2)).astype(np.float32)

    graph = quantise(to_onnx(model), [clip])
    wanted = model.predict_on_batch(clip)["out"][0]
    error = (open_graph(graph.SerializeToString())(clip[0])["out"] - wanted) / np.ptp(wanted)
    assert abs(error).max() < 0.02
    assert abs(error.mean(axis=(0, 1))).max() < 0.002
    [join] = [node for node in graph.graph.node if node.op_type == "QLinearConcat"]
    scale, scales_of_parts = join.input[0], set(join.input[3::3])
    assert (scales_of_parts == {scale}) == copied
