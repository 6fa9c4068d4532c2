"""The one renderer: music, instruments, and the sound of the one played on the other."""
