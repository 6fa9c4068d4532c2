"""Pages and pictures about runs and experiments."""
