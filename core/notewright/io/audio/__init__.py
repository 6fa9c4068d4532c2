"""Recordings, in and out."""

from notewright.io.audio.blocks import AudioStream, regroup
from notewright.io.audio.convert import conform
from notewright.io.audio.read import open_audio, read_audio
from notewright.io.audio.write import encode_audio

__all__ = ["AudioStream", "conform", "encode_audio", "open_audio", "read_audio", "regroup"]
