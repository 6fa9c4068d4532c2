"""From a performance to a written score.

`timeline` lays out beats and bars, `rhythm` and `quantise` put the notes on them, `voices` and `values`
choose what is written, `spelling`, `clefs` and `marks` add the signs, `score` gathers it all, `musicxml`
exports it with music21, and `engraving` draws it with Verovio. Positions and lengths are whole ticks.
"""
