"""Errors that a user can put right. Each message gives the file, the cause and what to do."""

from collections.abc import Iterable
from difflib import get_close_matches


class NotewrightError(Exception):
    """The root of every error that Notewright raises on purpose."""

    exit_status = 1


class InputError(NotewrightError):
    """A recording, a MIDI file or a data folder cannot be used."""


class OutputError(NotewrightError):
    """A result cannot be written."""


class ModelError(NotewrightError):
    """A model folder is damaged, too large or too new."""


class PluginError(NotewrightError):
    """The installed plugins conflict, or one breaks its contract."""


class TrainingError(NotewrightError):
    """Training cannot go on."""


class UsageError(NotewrightError):
    """A command or function was called wrongly."""

    exit_status = 2


class RecipeError(UsageError):
    """A recipe is not valid."""


def suggest(name: str, choices: Iterable[str]) -> str:
    """The sentence that follows an unknown name: the nearest valid one, or else all of them."""
    valid = sorted(choices)
    folded = {choice.casefold(): choice for choice in valid}
    if nearest := get_close_matches(name.casefold(), folded, n=1):
        return f"Did you mean '{folded[nearest[0]]}'?"
    return f"Choose from: {', '.join(valid)}." if valid else "There are none to choose from."


def unexpected(error: Exception, prefix: str = "") -> NotewrightError:
    """An error that nobody foresaw, as one that can be shown to a user."""
    cause = "out of memory" if isinstance(error, MemoryError) else f"{type(error).__name__}: {error}"
    wrapped = NotewrightError(f"{prefix}failed unexpectedly ({cause}). Add --debug to see where.")
    wrapped.__cause__ = error
    return wrapped
