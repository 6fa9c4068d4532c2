extends: piano_modelB.yaml
description: The source paper's pipeline with model C, a deeper convolutional network on a window of frames.
model: {use: model_c, context_frames: 65}
