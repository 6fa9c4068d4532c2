"""The parts of the beat tracker: notes to chords, to features, to beats, to bars."""
