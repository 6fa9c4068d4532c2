description: The default model, trained further without a GPU. It is quickest with KERAS_BACKEND=torch.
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
    training/music/openscore_lieder: 0.15
    training/music/pop909: 0.06
  composed: 0.09
  passagework: 0.2
  composed_pieces: 200
  recordings: null
  recorded_share: 0.1
  recorded_layers: 1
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
    probability: 0.15
  - use: noise
    colour: applause
    snr_db: [10.0, 35.0]
    files: null
    alone: false
    probability: 0.02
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
    decay_seconds: [0.3, 2.4]
    wet_db: [-12.0, 4.0]
    files: training/rooms
    measured: 0.35
    probability: 0.92
  - use: reverb
    decay_seconds: [0.2, 1.0]
    wet_db: [-8.0, 6.0]
    files: training/rooms
    measured: 0.5
    probability: 0.2
  - use: equaliser
    bands: 9
    spread_db: 3.5
    tilt_db: 6.0
    low_cut_hz: [15.0, 70.0]
    high_cut_hz: null
    probability: 1.0
  - use: equaliser
    bands: 9
    spread_db: 5.0
    tilt_db: 0.0
    low_cut_hz: [80.0, 320.0]
    high_cut_hz: [4000.0, 9000.0]
    probability: 0.25
  - use: noise
    colour: pink
    snr_db: [14.0, 30.0]
    files: null
    alone: false
    probability: 0.25
  - use: noise
    colour: random
    snr_db: [10.0, 32.0]
    files: null
    alone: false
    probability: 0.1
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
    ceiling: [3.0, 30.0]
    probability: 0.15
  - use: gain
    db: [-14.0, 8.0]
    probability: 0.04
  features: []
model:
  use: piano
  channels: 80
  dilations: [1, 2, 4, 8, 16, 1, 3, 9, 27, 1]
  stem_channels: 32
  mixed_channels: 32
  pedal_channels: 48
  fixed_statistics: true
train:
  epochs: 25
  steps_per_epoch: 40
  batch_size: 8
  clip_frames: 192
  optimizer: muon
  learning_rate: 0.0005
  weight_decay: 0.03
  schedule: linear
  warmup_epochs: 0
  minutes: null
  patience: null
  keep: last
  start_from: piano
  mixed_precision: true
export:
  int8: true
decoder:
  use: onsets
  threshold: 0.65
  pedal_threshold: 0.4
  evenness: 0.6
  late_ms: 2.0
