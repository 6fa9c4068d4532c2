"""The JSON form of a performance."""
