extends: base.yaml
description: Models A, B and C, on polyphony and on single notes, with twelve minutes of training music.
dataset.pieces: 40
variants:
  A, polyphony: {model: {use: model_a}, train.learning_rate: 2e-3}
  B, polyphony: {}
  C, polyphony: {model: {use: model_c}}
  A, single notes: {dataset.music: single_notes, model: {use: model_a}, train.learning_rate: 2e-3}
  B, single notes: {dataset.music: single_notes}
  C, single notes: {dataset.music: single_notes, model: {use: model_c}}
