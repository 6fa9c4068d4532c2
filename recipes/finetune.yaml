extends: piano.yaml
description: The shipped piano model, trained a little further on your own pairs of audio and MIDI.
root: .
dataset: {use: folder}  # --set dataset.path=FOLDER
augment:
  audio:
    - {use: pitch_shift, semitones: [-2, 2], probability: 0.5}
    - {use: equaliser, spread_db: 3, tilt_db: 3, probability: 0.5}
    - {use: noise, colour: random, snr_db: [25, 60], probability: 0.5}
model: {fixed_statistics: true}
train:
  start_from: piano
  epochs: 8
  steps_per_epoch: 25
  batch_size: 3
  optimizer: adamw
  learning_rate: 1e-4
  weight_decay: 0
  warmup_epochs: 1
  patience: 3
  keep: best
