extends: base.yaml
description: Does a third dimension help? The same two-microphone recordings, mixed, kept apart, and turned.
dataset.channels: 2
extractor.bins_per_semitone: 1  # the 3-D symmetries need one feature channel for each microphone
variants:
  mono: {extractor.channels: mix}
  stereo: {extractor.channels: keep}
  stereo, dihedral 48: {extractor.channels: keep, augment.features: [{use: dihedral, dimensions: 3}]}
