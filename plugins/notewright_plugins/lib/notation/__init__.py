"""From a performance to a written score.

`timeline` lays out beats and bars. `placing` puts the notes on them, with `onsets`, `swing`, `ornaments` and
`tuplets`. `lengths`, `voices` and `values` choose what is written. `spelling`, `clefs`, `pedal`, `tempo`,
`rubato` and `dynamics` add the signs, and `bars`, `symbols` and `score` gather it all. `musicxml` writes it,
`engraving` draws it with the `toolkit` Verovio, and `quantise` gives a MIDI file its rhythm. `counting` and
`passage` serve a screen. Positions and lengths are whole ticks.
"""
