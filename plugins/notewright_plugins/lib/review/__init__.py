"""The piano roll over the spectrogram, as a page and as a picture."""
