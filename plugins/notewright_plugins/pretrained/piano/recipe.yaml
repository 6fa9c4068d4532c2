description: The default model. It needs a GPU, and the material that docs/training.md describes.
seed: 0
dataset:
  use: endless
  pianos:
    training/pianos: 1.0
    training/pianos/berklee.sfz: 0.3
    training/pianos/cp80.sfz: 0.15
    training/pianos/fluidr3.sfz: 0.4
    training/pianos/generaluser.sfz: 0.3
  music:
    training/music/piano_midi_de: 0.5
    training/music/openscore_lieder: 0.2
    training/music/pop909: 0.12
  composed: 0.18
  composed_pieces: 200
  recordings: null
  recorded_share: 0.1
extractor:
  use: dft
  rate: 16000
  window_ms: [48.0, 96.0, 192.0]
  hop_ms: 32.0
  subframes: [2, 1, 1]
  bins: pitch
  pitches: [21, 119]
  bins_per_semitone: 3
  channels: mix
  floor_db: -100.0
labeler:
  use: piano
augment:
  audio:
  - use: noise
    colour: voice
    snr_db: [6.0, 30.0]
    files: null
    alone: false
    probability: 0.15
  - use: noise
    colour: pink
    snr_db: [8.0, 38.0]
    files: training/noise
    alone: false
    probability: 0.2
  - use: noise
    colour: applause
    snr_db: [10.0, 35.0]
    files: null
    alone: false
    probability: 0.03
  - use: noise
    colour: voice
    snr_db: [-4.0, 8.0]
    files: null
    alone: true
    probability: 0.012
  - use: noise
    colour: applause
    snr_db: [-4.0, 8.0]
    files: null
    alone: true
    probability: 0.004
  - use: noise
    colour: random
    snr_db: [-4.0, 30.0]
    files: null
    alone: true
    probability: 0.004
  - use: reverb
    decay_seconds: [0.25, 2.8]
    wet_db: [-12.0, 7.0]
    files: training/rooms
    measured: 0.35
    probability: 0.9
  - use: reverb
    decay_seconds: [0.2, 1.0]
    wet_db: [-8.0, 8.0]
    files: training/rooms
    measured: 0.5
    probability: 0.12
  - use: equaliser
    bands: 9
    spread_db: 4.0
    tilt_db: 7.0
    low_cut_hz: [15.0, 70.0]
    high_cut_hz: null
    probability: 1.0
  - use: noise
    colour: random
    snr_db: [10.0, 32.0]
    files: null
    alone: false
    probability: 0.22
  - use: equaliser
    bands: 9
    spread_db: 5.0
    tilt_db: 0.0
    low_cut_hz: [80.0, 380.0]
    high_cut_hz: [3000.0, 9000.0]
    probability: 0.25
  - use: noise
    colour: random
    snr_db: [32.0, 70.0]
    files: null
    alone: false
    probability: 1.0
  - use: noise
    colour: hum
    snr_db: [20.0, 50.0]
    files: null
    alone: false
    probability: 0.08
  - use: compressor
    ratio: [1.0, 3.0]
    seconds: [0.02, 0.3]
    ceiling: [2.0, 30.0]
    probability: 0.18
  - use: gain
    db: [-14.0, 8.0]
    probability: 0.06
  features: []
model:
  use: piano
  channels: 80
  dilations: [1, 2, 4, 8, 16, 1, 3, 9, 27, 1]
  stem_channels: 32
  mixed_channels: 32
  pedal_channels: 48
train:
  epochs: 150
  steps_per_epoch: 200
  batch_size: 24
  clip_frames: 192
  optimizer: muon
  learning_rate: 0.002
  weight_decay: 0.03
  schedule: linear
  warmup_epochs: 2
  minutes: null
  patience: null
  keep: last
  start_from: null
  mixed_precision: true
export:
  int8: true
decoder:
  use: onsets
  threshold: 0.6
  pedal_threshold: 0.5
  evenness: 0.6
