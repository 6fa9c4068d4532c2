description: The network that writes scores. It is quickest with KERAS_BACKEND=torch; see docs/rhythm.md.
task: notes
seed: 0
dataset:
  use: scores
  scores:
    training/scores/chopin: 0.11
    training/scores/polish: 0.17
    training/scores/lieder: 0.21
    training/music/piano_midi_de: 0.35
  songs:
    training/music/pop909: 0.06
  composed: 0.24
  arranged: 0.3
  figured: 0.1
  transcribed: 0.35
extractor:
  use: context
labeler:
  use: notation
augment:
  notes: []
model:
  use: notation
  width: 192
  layers: [3, 2]
  dropout: 0.05
train:
  epochs: 1000
  steps_per_epoch: 120
  batch_size: 24
  clip_notes: 384
  optimizer: muon
  learning_rate: 0.003
  weight_decay: 0.03
  schedule: linear
  warmup_epochs: 1
  minutes: 96.0
  patience: null
  keep: last
  start_from: null
  mixed_precision: true
export:
  int8: only
