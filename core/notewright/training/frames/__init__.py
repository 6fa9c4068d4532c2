"""The task `frames`: its excerpts and batches, the checks on its pairs, and previews."""
