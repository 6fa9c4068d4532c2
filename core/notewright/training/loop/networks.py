"""A recipe's Keras network: built for training, and saved as a model folder."""

import logging
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from notewright.arrays import Array
from notewright.components import KerasModel
from notewright.errors import PluginError, RecipeError, suggest
from notewright.io.files import staged
from notewright.networks import folder as stored
from notewright.networks.backend import keras
from notewright.networks.export import NotExportableError, to_onnx
from notewright.recipe import Recipe

_log = logging.getLogger(__name__)


def device() -> str:
    """`cpu`, `gpu` or `tpu`: where training runs."""
    if keras.backend.backend() != "jax":
        return str(keras.backend.backend())
    return str(keras.distribution.list_devices()[0].partition(":")[0])


def _bfloat16_is_faster() -> bool:
    if device() != "torch":
        return device() in ("gpu", "tpu")
    import torch

    return bool(torch.cuda.is_available() or torch.cpu.get_capabilities().get("avx512_bf16"))


def build_for_training(recipe: Recipe, start: stored.ModelFolder | None) -> KerasModel:
    """Seeded, with each batch shared between the devices where it divides evenly."""
    settings = recipe.train
    keras.utils.set_random_seed(recipe.seed)
    if keras.backend.backend() == "jax":
        count = len(keras.distribution.list_devices())
        shared = count > 1 and settings.batch_size % count == 0
        keras.distribution.set_distribution(keras.distribution.DataParallel() if shared else None)
        if count > 1:
            _log.info("Training on %d of %d devices.", count if shared else 1, count)
    halved = settings.mixed_precision and _bfloat16_is_faster()
    keras.config.set_dtype_policy("mixed_bfloat16" if halved else "float32")
    try:
        network = recipe.pipeline.build()
    finally:
        keras.config.set_dtype_policy("float32")
    if network.count_params() * 4 > stored.MOST_BYTES:
        raise RecipeError(
            f"{recipe.name}: model: it passes the limit of {stored.MOST_BYTES >> 20} MiB. Make it smaller."
        )
    if start:
        try:
            stored.set_weights(network, start.weights())
        except ValueError as error:
            raise RecipeError(
                f"{settings.start_from}: {error}. Use the extractor, labeler and model of its recipe."
            ) from error
    return network


def predicted_labels(
    network: KerasModel, recipe: Recipe, clip_shape: Sequence[int], losses: Collection[str]
) -> list[str]:
    """The labels that have an output. Raises `PluginError` if those or `losses` do not fit."""
    labels, title = recipe.pipeline.shapes.labels, f"The model '{recipe.resolved['model']['use']}'"
    outputs = network.compute_output_spec(keras.KerasTensor((recipe.train.batch_size, *clip_shape)))
    if not isinstance(outputs, Mapping) or not losses:
        raise PluginError(f"{title} must give a dict of outputs, named like its labels, and a loss for each.")
    predicted = [name for name in labels if name in outputs]
    for name in losses:
        if name not in predicted:
            lacking, names = ("output", outputs) if name in labels else ("label", labels)
            raise PluginError(
                f"{title} has a loss for '{name}', and no such {lacking}. {suggest(name, names)}"
            )
    for name in predicted:
        if (columns := outputs[name].shape[-1]) not in (labels[name], None):
            raise PluginError(f"{title} gives '{name}' {columns} columns. That label needs {labels[name]}.")
    return predicted


def save_model(path: Path, recipe: Recipe, weights: Sequence[Array], calibration: Iterable[Array]) -> None:
    """`calibration` is training features, `[1, rows, ...]` each, read only for `export.int8`."""
    network = recipe.pipeline.build()
    stored.set_weights(network, weights)
    with staged(path) as draft:
        draft.mkdir()
        (draft / stored.RECIPE).write_bytes(recipe.to_yaml().encode())
        (draft / stored.DESCRIPTION).write_bytes(
            stored.describe(recipe.resolved, recipe.pipeline.shapes, recipe.pipeline.reach).encode()
        )
        compact = recipe.export.int8 == "only"
        np.savez(draft / stored.WEIGHTS, *(one.astype(np.float16) if compact else one for one in weights))
        try:
            graph = to_onnx(network)
        except NotExportableError as obstacle:
            _log.info("There is no ONNX form for %s, so this model will run through Keras.", obstacle)
            return
        if not compact:
            (draft / stored.GRAPH).write_bytes(graph.SerializeToString())
        if recipe.export.int8:
            from notewright.networks.quantise import quantise

            (draft / stored.INT8_GRAPH).write_bytes(quantise(graph, calibration).SerializeToString())
