"""ONNX Runtime with its telemetry off. Import it from here, and only when needed."""

# ruff: noqa: TID251
import os
from typing import Any

# Read as the library loads. Without it, a device id and events for Microsoft are kept in the user's home.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

onnxruntime.disable_telemetry_events()  # Windows builds report through the system's tracing instead.

__all__ = ["onnxruntime", "quantization_tools"]


def quantization_tools() -> Any:
    """`onnxruntime.quantization`, which is too slow to import for every transcription."""
    from onnxruntime import quantization

    return quantization
