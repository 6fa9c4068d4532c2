description: A second opinion on the hands, mostly from sequences with a track for each. See docs/rhythm.md.
task: notes
seed: 0
dataset:
  use: scores
  scores:
    training/music/piano_midi_de: 0.85
    training/scores/chopin: 0.08
  songs: {}
  composed: 0.07
  arranged: 0.3
  figured: 0.0
  transcribed: 0.35
extractor:
  use: context
labeler:
  use: notation
augment:
  notes: []
model:
  use: hands
  width: 96
  layers: 2
train:
  epochs: 1000
  steps_per_epoch: 100
  batch_size: 16
  clip_notes: 384
  optimizer: muon
  learning_rate: 0.005
  weight_decay: 0.05
  schedule: linear
  warmup_epochs: 0
  minutes: 6.0
  patience: null
  keep: last
  start_from: null
  mixed_precision: true
export:
  int8: only
