extends: piano.yaml
description: The fast model, on the same material as the default one.
model:
  channels: 48
  dilations: [1, 2, 4, 8, 16, 1]
  stem_channels: 16
  mixed_channels: 16
decoder: {threshold: 0.6}
