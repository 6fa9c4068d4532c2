description: The network that writes scores. It is quickest with KERAS_BACKEND=torch; see docs/rhythm.md.
task: notes
root: ../training  # --set root=FOLDER
dataset:
  use: scores
  scores:
    scores/chopin: 0.11
    scores/polish: 0.17
    scores/lieder: 0.21
    music/piano_midi_de: 0.35
  songs:
    music/pop909: 0.06
  composed: 0.24
extractor: {use: context}
labeler: {use: notation}
model: {use: notation}
train:
  epochs: 1000
  minutes: 96
  steps_per_epoch: 120
  batch_size: 24
  clip_notes: 384
  optimizer: muon
  learning_rate: 3e-3
  weight_decay: 0.03
  schedule: linear
  warmup_epochs: 1
  keep: last
  mixed_precision: true
export: {int8: only}
