"""Trained networks: model folders, runtimes, export and quantising. Nothing else imports ONNX Runtime."""
