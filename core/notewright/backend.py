"""Keras, on JAX unless the user has chosen another back end. Import it from here, and only when needed."""

import os

os.environ.setdefault("KERAS_BACKEND", "jax")

import keras

__all__ = ["keras"]
