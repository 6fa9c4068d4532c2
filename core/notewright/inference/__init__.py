"""From audio to notes with a trained model. Nothing here imports Keras unless a model has no ONNX graph."""
