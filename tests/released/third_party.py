"""A labeler as the manual of 0.1.0 describes it: it states nothing of its labels."""

import numpy as np

from notewright import hookimpl


def rolls(performance, grid, frames):
    labels = {"onset": np.zeros((frames, 128), np.float32), "mnpm": np.zeros((frames, 128), np.float32)}
    for note in performance.notes:
        first, stop = (max(round(grid.frames(time)), 0) for time in (note.onset, note.release))
        labels["mnpm"][first:stop, note.pitch] = 1
        labels["onset"][first : first + (note.onset > 0), note.pitch] = 1
    return labels


@hookimpl
def notewright_labelers():
    return {"rolls": lambda: rolls}
