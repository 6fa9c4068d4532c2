extends: base.yaml
description: >-
  Training hears 24 chords. The test split has 24 others, made of the same keys; the set "seen" has new
  recordings of the chords that were trained on.
dataset: {music: chords, chords: 24, unseen_chords: true, pieces: 28}
evaluate:
  seen: {use: rendered, music: chords, chords: 24, pieces: 11, validation_pieces: 1, test_pieces: 10}
variants:
  A: &a {model: {use: model_a}, train.learning_rate: 2e-3}
  B: {}
  C: &c {model: {use: model_c}}
  piano: &piano
    model: {use: piano, channels: 16, dilations: [1, 2, 4], stem_channels: 8, mixed_channels: 8, pedal_channels: 8}
  A, augmented:
    <<: *a
    augment: &papers
      audio: [{use: noise, snr_db: [20, 50], probability: 0.25}]
      features: [{use: dihedral, probability: 0.5}, {use: crop, seconds: [2, 4], probability: 0.25}]
  B, augmented: {augment: *papers}
  C, augmented: {<<: *c, augment: *papers}
  piano, augmented: {<<: *piano, augment: *papers}
  A, pitch shift: {<<: *a, augment.features: [{use: pitch_shift, semitones: [-6, 6]}]}
