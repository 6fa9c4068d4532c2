extends: base.yaml
description: Activation, batch size and dropout. Every batch size sees the same number of clips.
variants:
  relu, batch 4, no dropout: {}
  tanh: {model.activation: tanh}
  sigmoid: {model.activation: sigmoid}
  batch 2: {train: {batch_size: 2, steps_per_epoch: 96}}
  batch 16: {train: {batch_size: 16, steps_per_epoch: 12}}
  dropout 0.2: {model.dropout: 0.2}
  dropout 0.5: {model.dropout: 0.5}
