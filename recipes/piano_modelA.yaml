extends: piano_modelB.yaml
description: The source paper's pipeline with model A, dense layers on one frame.
model: {use: model_a}
