"""Pitches, and the piano's keys and pedals, in MIDI's numbers."""

from typing import Any

PITCHES = 128
LOWEST_KEY = 21
KEYS = 88
PEDALS = SUSTAIN, SOSTENUTO, SOFT = 64, 66, 67
"""Controller numbers."""
PEDAL_DOWN = 64
"""The least depth at which a pedal counts as down."""


def pitch_to_hz(pitch: Any) -> Any:
    """The equal-tempered frequency of a MIDI pitch, or of an array of them, at A440."""
    return 440 * 2 ** ((pitch - 69) / 12)
