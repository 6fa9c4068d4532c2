seed: 0
dataset:
  use: rendered
  pieces: 5
  validation_pieces: 1
  test_pieces: 1
  seconds: 5.0
  music: single_notes
  pitches: [60, 72]
  chords: 24
  unseen_chords: false
  channels: 1
  pianos: {}
  seed: 0
extractor:
  use: dft
  rate: 16000
  window_ms: 128.0
  hop_ms: 32.0
  subframes: 1
  bins: pitch
  pitches: [0, 127]
  bins_per_semitone: 1
  channels: mix
  floor_db: -100.0
labeler:
  use: rolls
augment:
  audio:
  - use: noise
    colour: pink
    snr_db: [20.0, 50.0]
    files: null
    alone: false
    probability: 0.5
  features:
  - use: pitch_shift
    semitones: [-3, 3]
    probability: 0.5
model:
  use: model_b
  units: []
  activation: relu
  dropout: 0.05
  context_frames: 3
  span_bins: 27
  filters: [4, 4]
  intervals: []
train:
  epochs: 4
  steps_per_epoch: 60
  batch_size: 2
  clip_frames: 32
  optimizer: adamw
  learning_rate: 0.02
  weight_decay: 0.0
  schedule: cosine
  warmup_epochs: 0
  minutes: null
  patience: null
  keep: last
  start_from: null
  mixed_precision: false
export:
  int8: true
decoder:
  use: threshold
  start: 0.3
  edge: 0.3
  hold: 0.15
  shortest_ms: 100.0
  velocity: 80
