extends: piano_hard.yaml
description: The fast model, trained further in the same way.
model:
  channels: 48
  dilations: [1, 2, 4, 8, 16, 1]
  stem_channels: 16
  mixed_channels: 16
train: {start_from: piano-fast, minutes: 6}
decoder: {threshold: 0.6}
