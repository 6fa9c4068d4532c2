"""Many files or runs at once: where the outputs go, the job for each, and the workers that do it."""
