"""The network that says how played notes are written: what it sees, what it gives, and how it is run."""
