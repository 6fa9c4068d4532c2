"""Made-up playing of a table of written notes.

`timing` gives each chord its moment, `touch` the keys and the pedal their movements, and `performer` adds
ornaments, slips and a transcriber's mistakes.
"""
