"""The task `notes`: from a sequence of notes to labels for each note."""
