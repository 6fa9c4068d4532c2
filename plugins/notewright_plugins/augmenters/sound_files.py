"""The recordings that an augmenter's `files` option names."""

from pathlib import Path

from notewright import InputError, read_audio
from notewright.arrays import Array
from notewright.io.files import AUDIO_SUFFIXES
from notewright_plugins.lib.material import files_at


def read_sounds(path: Path, rate: int) -> list[Array]:
    """A file, or all those in a folder, as mono `[samples]`."""
    sounds = [read_audio(file, rate, 1).samples[:, 0] for file in files_at(path, *AUDIO_SUFFIXES)]
    if not (audible := [sound for sound in sounds if sound.any()]):
        raise InputError(f"{path}: holds only silence. Give other files.")
    return audible
