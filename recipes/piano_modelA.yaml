extends: piano_modelB.yaml
description: The source paper's pipeline with model A, dense layers on one frame.
augment.features:
  - {use: crop, seconds: [2, 4], probability: 0.25}
  - {use: pitch_shift, semitones: [-3, 3]}  # dense layers have to learn each pitch apart
model: {use: model_a, units: [1024, 1024], dropout: 0.2}
train: {steps_per_epoch: 400, batch_size: 4, learning_rate: 1e-3}
