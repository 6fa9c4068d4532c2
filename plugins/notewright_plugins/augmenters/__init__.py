"""Training examples to new training examples."""
