"""Corrections: functions from a performance to a performance, which the app calls too.

An edit states what the user said, and drops the estimates that disagree. The analysers then fill in the rest,
as they do before anything is written. Times are in seconds. A wrong value is a `UsageError`.
"""

from notewright.edits.bars import free_downbeat, set_pickup, state_downbeat
from notewright.edits.beats import add_beat, double_values, halve_values, move_beat, remove_beat, tap_beats
from notewright.edits.notes import (
    add_note,
    confirm_notes,
    delete_notes,
    lengthen_notes,
    move_notes,
    respell,
    set_hand,
    set_sensitivity,
)
from notewright.edits.pedal import change_pedal
from notewright.edits.piece import cut, set_heading, set_swing, transpose
from notewright.edits.signatures import set_key, set_time_signature

__all__ = [
    "add_beat",
    "add_note",
    "change_pedal",
    "confirm_notes",
    "cut",
    "delete_notes",
    "double_values",
    "free_downbeat",
    "halve_values",
    "lengthen_notes",
    "move_beat",
    "move_notes",
    "remove_beat",
    "respell",
    "set_hand",
    "set_heading",
    "set_key",
    "set_pickup",
    "set_sensitivity",
    "set_swing",
    "set_time_signature",
    "state_downbeat",
    "tap_beats",
    "transpose",
]
