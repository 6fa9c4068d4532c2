description: The default model. It needs a GPU, and the material that docs/training.md describes.
root: ../training  # --set root=FOLDER
dataset:
  use: endless
  pianos:
    pianos: 1
    pianos/berklee.sfz: 0.3
    pianos/cp80.sfz: 0.15
    pianos/fluidr3.sfz: 0.4
    pianos/generaluser.sfz: 0.3
  music:
    music/piano_midi_de: 0.5
    music/openscore_lieder: 0.15
    music/pop909: 0.06
  composed: 0.09
  passagework: 0.2
extractor:
  use: dft
  window_ms: [48, 96, 192]
  subframes: [2, 1, 1]
  hop_ms: 32
  pitches: [21, 119]
  bins_per_semitone: 3
labeler: {use: piano}
augment:
  audio:
    - {use: noise, colour: voice, snr_db: [6, 30], probability: 0.15}
    - {use: noise, files: noise, snr_db: [8, 38], probability: 0.15}
    - {use: noise, colour: applause, snr_db: [10, 35], probability: 0.02}
    - {use: noise, colour: voice, snr_db: [-4, 8], alone: true, probability: 0.012}
    - {use: noise, colour: applause, snr_db: [-4, 8], alone: true, probability: 0.004}
    - {use: noise, colour: random, snr_db: [-4, 30], alone: true, probability: 0.004}
    - {use: reverb, files: rooms, measured: 0.35, decay_seconds: [0.3, 2.4], wet_db: [-12, 4], probability: 0.92}
    - {use: reverb, files: rooms, decay_seconds: [0.2, 1], wet_db: [-8, 6], probability: 0.2}
    - {use: equaliser, spread_db: 3.5, tilt_db: 6, low_cut_hz: [15, 70]}
    - {use: equaliser, tilt_db: 0, low_cut_hz: [80, 320], high_cut_hz: [4000, 9000], probability: 0.25}
    - {use: noise, colour: pink, snr_db: [14, 30], probability: 0.25}
    - {use: noise, colour: random, snr_db: [10, 32], probability: 0.1}
    - {use: noise, colour: random, snr_db: [32, 70]}
    - {use: noise, colour: hum, snr_db: [20, 50], probability: 0.08}
    - {use: compressor, ratio: [1, 3], ceiling: [3, 30], probability: 0.15}
    - {use: gain, db: [-14, 8], probability: 0.04}
model:
  use: piano
  channels: 80
  dilations: [1, 2, 4, 8, 16, 1, 3, 9, 27, 1]
  stem_channels: 32
  mixed_channels: 32
train:
  epochs: 150
  steps_per_epoch: 200
  batch_size: 24
  clip_frames: 192
  optimizer: muon
  learning_rate: 2e-3
  weight_decay: 0.03
  schedule: linear
  warmup_epochs: 2
  keep: last
  mixed_precision: true
export: {int8: true}
decoder: {use: onsets, threshold: 0.65, pedal_threshold: 0.4, late_ms: 2}
