description: The source paper's pipeline with model B, a small convolutional network on a window of frames.
seed: 0
dataset: {use: rendered, pieces: 95}  # for your own pairs: --set dataset.path=FOLDER
extractor: {use: dft, window_ms: 128, hop_ms: 32, floor_db: -80}
labeler: {use: mnpm, sustain: true}
augment:
  audio:
    - {use: noise, colour: pink, snr_db: [20, 50], probability: 0.5}
  features:
    - {use: crop, seconds: [2, 4], probability: 0.5}
model: {use: model_b, context_frames: 9}
train: {epochs: 12, steps_per_epoch: 200, batch_size: 8, learning_rate: 2e-3}
decoder: {use: threshold}
