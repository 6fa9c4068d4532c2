extends: piano.yaml
description: The default model, trained further without a GPU. It is quickest with KERAS_BACKEND=torch.
model: {fixed_statistics: true}
train:
  start_from: piano
  epochs: 25
  steps_per_epoch: 40
  batch_size: 8
  learning_rate: 5e-4
  warmup_epochs: 0
