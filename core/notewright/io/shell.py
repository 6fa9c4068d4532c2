"""Paths in commands that a user is to paste."""

import re
import shlex
import sys
from pathlib import PurePath


def shell_word(path: PurePath) -> str:
    """Quoted for the platform's shells. Windows's two share only the double quote."""
    text = str(path)
    if sys.platform != "win32":
        return shlex.quote(text)
    return text if re.fullmatch(r"[\w.:\\/-]+", text) else f'"{text}"'
