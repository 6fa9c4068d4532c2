"""Finders of beats, keys, hands and the like."""
