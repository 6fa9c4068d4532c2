"""Keras, on JAX unless the user has chosen another back end. Import it from here, and only when needed."""

import os

from notewright.errors import UsageError

_CHOSEN = os.environ.setdefault("KERAS_BACKEND", "jax")

try:
    import keras
except ImportError as error:
    remedy = "Install that, or unset KERAS_BACKEND."
    if _CHOSEN == "jax":
        remedy = "Training needs it, or PyTorch with KERAS_BACKEND=torch."
    raise UsageError(f"Keras cannot load its back end '{_CHOSEN}' ({error}). {remedy}") from error

__all__ = ["keras"]
