"""Audio as the content of a file."""

from io import BytesIO

import numpy as np
import soundfile

from notewright.data import Audio
from notewright.errors import UsageError, suggest
from notewright.io.audio.convert import conform

_SUBTYPES = {".wav": "PCM_16", ".flac": "PCM_16", ".mp3": "MPEG_LAYER_III"}
_MP3_RATES = (8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000)


def encode_audio(audio: Audio, suffix: str) -> bytes:
    """`.wav` or `.flac` at 16 bits, or `.mp3`. Audio that passes full scale is turned down, not clipped.

    MP3 takes the next rate up that it has, and at most two channels.
    """
    suffix = suffix.lower()
    if suffix not in _SUBTYPES:
        raise UsageError(f"Audio cannot be written as '{suffix}'. {suggest(suffix, _SUBTYPES)}")
    rate, channels = audio.rate, audio.samples.shape[1]
    if suffix == ".mp3":
        rate, channels = next((one for one in _MP3_RATES if one >= rate), _MP3_RATES[-1]), min(channels, 2)
    blocks = list(conform([audio.samples], audio.rate, rate, channels))
    peak = max([1.0, *(float(np.abs(block).max()) for block in blocks)])
    content = BytesIO()
    with soundfile.SoundFile(content, "w", rate, channels, _SUBTYPES[suffix], format=suffix[1:]) as file:
        for block in blocks:
            file.write(block / peak)
    return content.getvalue()
