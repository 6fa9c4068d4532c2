"""Files that hold notes, as performances."""
