"""The piano roll over the spectrogram, as a page, as a picture and for the app."""
