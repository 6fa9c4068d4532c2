"""What several built-in components share."""
