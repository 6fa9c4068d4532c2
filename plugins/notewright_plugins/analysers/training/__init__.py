"""Training of the networks behind the `beats` and `hands` analysers."""
