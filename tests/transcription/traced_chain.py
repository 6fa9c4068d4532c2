"""Prints how well the shipped model's onsets correlate with the labels of batches that JAX compiled."""

import sys

import numpy as np

from notewright import Registry
from notewright.networks.folder import ModelFolder
from notewright.networks.runtime import load_network
from notewright.recipe import load_recipe
from notewright.training.frames.excerpts import ExampleSource
from notewright.training.frames.tracing import traced_batches

model = ModelFolder.open("piano", Registry())
chain = [{"use": name, "probability": 0.5} for name in ("reverb", "equaliser", "noise", "compressor", "gain")]
chain += [{"use": name, "probability": 0.2} for name in ("soloist", "overdrive", "wow", "codec")]
recorded = {"recordings": sys.argv[1], "recorded_share": 0.4, "recorded_layers": 2}
parts = {
    "dataset": {"use": "endless", "composed_pieces": 2, **recorded},
    "labeler": {"use": "piano"},
    "augment": {"audio": chain},
}
pipeline = load_recipe(parts | model.components).pipeline
assert pipeline.traceable
[(features, labels)] = traced_batches(ExampleSource(pipeline, [], 64), 6, seed=0)(1, 1)
onsets = [load_network(model)(np.asarray(clip))["onset"] for clip in features]
print(np.corrcoef(np.ravel(onsets), np.ravel(labels["onset"]))[0, 1])
