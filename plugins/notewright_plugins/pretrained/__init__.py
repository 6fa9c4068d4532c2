"""The models that ship with Notewright."""

from pathlib import Path


def piano() -> Path:
    """The default model: the most accurate."""
    return Path(__file__).with_name("piano")


def piano_fast() -> Path:
    """A smaller model: about twice as fast, and nearly as accurate."""
    return Path(__file__).with_name("piano_fast")


def notation() -> Path:
    """The network that finds the rhythm, bars, keys and hands. It is for notes, not for recordings."""
    return Path(__file__).with_name("notation")


def hands() -> Path:
    """A second network on notes, for the hands alone."""
    return Path(__file__).with_name("hands")
