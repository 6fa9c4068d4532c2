"""The recordings of single notes that make up an instrument."""

from typing import NamedTuple

from notewright.arrays import Array

RATE = 16000
"""Hertz, for everything that is rendered."""

LEAD_SECONDS = 0.004
"""A sample begins this long before its attack, as a reproducing piano's sound follows its MIDI."""


class Sample(NamedTuple):
    """`wave` is mono at `RATE`. `pitch` is what it sounds, and `velocities` the range that it serves."""

    wave: Array
    pitch: float
    velocities: tuple[int, int]
