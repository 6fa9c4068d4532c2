import json
import shutil

import numpy as np
import onnx
import pytest

from notewright import ModelError, Registry, Transcriber


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(Registry().create("pretrained", "piano-fast"), tmp_path / "copy")


def edit(folder, **changes):
    description = folder / "model.json"
    description.write_text(json.dumps(json.loads(description.read_text()) | changes))


def test_a_newer_format_asks_for_an_upgrade(folder):
    edit(folder, format=2)
    with pytest.raises(ModelError, match="Upgrade Notewright"):
        Transcriber(folder)


def test_a_decoder_that_does_not_fit_the_outputs_is_refused(folder):
    shapes = json.loads((folder / "model.json").read_text())["shapes"]
    edit(folder, shapes=shapes | {"labels": {"mnpm": 128}})
    with pytest.raises(ModelError, match="needs onsets"):
        Transcriber(folder)


def test_a_missing_plugin_is_named(folder):
    edit(folder, decoder={"use": "viterbi"})
    with pytest.raises(ModelError, match="needs the decoder 'viterbi'"):
        Transcriber(folder)


@pytest.mark.parametrize(
    ("name", "runtime"),
    [
        ("model.json", "fastest"),
        ("model.int8.onnx", "fastest"),
        ("model.onnx", "float"),
        ("weights.npz", "keras"),
    ],
)
def test_a_cut_off_file_is_named(folder, name, runtime):
    (folder / name).write_bytes((folder / name).read_bytes()[:200])
    with pytest.raises(ModelError, match=f"{name}: the model is damaged"):
        Transcriber(folder, runtime=runtime)


def test_missing_weights_never_give_a_fresh_network(folder):
    for name in ("model.onnx", "model.int8.onnx", "weights.npz"):
        (folder / name).unlink()
    with pytest.raises(ModelError, match="missing"):
        Transcriber(folder)


@pytest.mark.parametrize("array", [np.zeros(3), np.array([len], object)])
def test_foreign_arrays_and_pickles_are_refused(folder, array):
    np.savez(folder / "weights.npz", array)
    with pytest.raises(ModelError, match="damaged"):
        Transcriber(folder, runtime="keras")


def test_an_oversized_graph_is_refused_unread(folder):
    with (folder / "model.int8.onnx").open("r+b") as file:
        file.truncate(2**30 + 1)
    with pytest.raises(ModelError, match="limit of 1024 MiB"):
        Transcriber(folder)


@pytest.mark.parametrize("model", ["piano", "piano-fast"])
def test_eight_bit_products_cannot_saturate_without_vnni(model):
    graph = onnx.load(Registry().create("pretrained", model) / "model.int8.onnx").graph
    weights = [
        onnx.numpy_helper.to_array(one) for one in graph.initializer if one.data_type == onnx.TensorProto.INT8
    ]
    assert 2 * 255 * max(abs(weight.astype(int)).max() for weight in weights) < 2**15
