description: A second opinion on the hands, mostly from sequences with a track for each. See docs/rhythm.md.
task: notes
root: ../training  # --set root=FOLDER
dataset:
  use: scores
  scores:
    music/piano_midi_de: 0.85
    scores/chopin: 0.08
  composed: 0.07
  figured: 0
extractor: {use: context}
labeler: {use: notation}
model: {use: hands}
train:
  epochs: 1000
  minutes: 6
  steps_per_epoch: 100
  batch_size: 16
  clip_notes: 384
  optimizer: muon
  learning_rate: 5e-3
  weight_decay: 0.05
  schedule: linear
  keep: last
  mixed_precision: true
export: {int8: only}
