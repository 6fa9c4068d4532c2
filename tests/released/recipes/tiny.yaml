dataset:
  {use: rendered, music: single_notes, pitches: [60, 72], pieces: 5, validation_pieces: 1, test_pieces: 1, seconds: 5}
extractor: dft
labeler: rolls
augment:
  audio: [{use: noise, probability: 0.5}]
  features: [{use: pitch_shift, probability: 0.5}]
model: {use: model_b, filters: [4, 4], span_bins: 27, context_frames: 3, intervals: [], dropout: 0.05}
train: {epochs: 4, steps_per_epoch: 60, batch_size: 2, clip_frames: 32, learning_rate: 0.02, keep: last}
export: {int8: true}
decoder: {use: threshold, start: 0.3, edge: 0.3, hold: 0.15, shortest_ms: 100}
