extends: piano.yaml
description: The default model, trained further on a GPU to hear through soloists and poor recordings.
dataset:
  music:
    music/piano_midi_de: 0.46
    music/openscore_lieder: 0.15
    music/pop909: 0.06
    music/vienna4x22: 0.08
  recordings: recordings
  recorded_share: 0.15
  recorded_layers: 3
augment:
  audio:
    - {use: soloist, snr_db: [-5, 12], probability: 0.17}
    - {use: noise, files: soloists, snr_db: [-4, 12], probability: 0.1}
    - {use: noise, colour: voice, snr_db: [6, 30], probability: 0.12}
    - {use: noise, files: noise, snr_db: [8, 38], probability: 0.12}
    - {use: noise, colour: applause, snr_db: [10, 35], probability: 0.02}
    - {use: noise, colour: metronome, snr_db: [8, 28], probability: 0.02}
    - {use: noise, colour: voice, snr_db: [-4, 8], alone: true, probability: 0.008}
    - {use: noise, files: soloists, snr_db: [-4, 8], alone: true, probability: 0.006}
    - {use: noise, colour: applause, snr_db: [-4, 8], alone: true, probability: 0.004}
    - {use: noise, colour: random, snr_db: [-4, 30], alone: true, probability: 0.004}
    - {use: reverb, files: rooms, measured: 0.35, decay_seconds: [0.3, 3], wet_db: [-12, 4], probability: 0.9}
    - {use: reverb, files: rooms, decay_seconds: [0.2, 1], wet_db: [-8, 6], probability: 0.2}
    - {use: soloist, snr_db: [-3, 10], sung: 0.7, probability: 0.06}  # close to a microphone of its own
    - {use: wow, probability: 0.12}
    - {use: equaliser, spread_db: 3.5, tilt_db: 6, low_cut_hz: [15, 70]}
    - {use: equaliser, tilt_db: 0, low_cut_hz: [80, 320], high_cut_hz: [2800, 9000], probability: 0.28}
    - {use: noise, colour: pink, snr_db: [14, 30], probability: 0.22}
    - {use: noise, colour: random, snr_db: [10, 32], probability: 0.1}
    - {use: noise, colour: white, snr_db: [14, 36], probability: 0.08}
    - {use: noise, colour: crackle, snr_db: [14, 36], probability: 0.04}
    - {use: noise, colour: random, snr_db: [32, 70]}
    - {use: noise, colour: hum, snr_db: [20, 50], probability: 0.08}
    - {use: compressor, ratio: [1, 3], ceiling: [3, 30], probability: 0.12}
    - {use: overdrive, ceiling: [0.5, 3], probability: 0.1}
    - {use: codec, probability: 0.15}
    - {use: gain, db: [-14, 8], probability: 0.04}
train:
  start_from: piano
  minutes: 15
  learning_rate: 1.2e-3
  warmup_epochs: 1
