description: The source paper's pipeline with model B, a small convolutional network on a window of frames.
seed: 0
dataset: {use: rendered, pieces: 95}  # for your own pairs: --set dataset.path=FOLDER
extractor: {use: dft, window_ms: 128, hop_ms: 32, bins_per_semitone: 2, floor_db: -90}
labeler: {use: mnpm, sustain: true}
augment:
  audio:
    - {use: noise, colour: pink, snr_db: [25, 55], probability: 0.25}
  features:
    - {use: crop, seconds: [2, 4], probability: 0.25}
model: {use: model_b, context_frames: 49}
# One clip a step: a larger batch needs over 32 MiB, which the C library maps afresh for every step.
train: {epochs: 12, steps_per_epoch: 600, batch_size: 1, learning_rate: 5e-3, weight_decay: 0.05}
decoder: {use: threshold}
