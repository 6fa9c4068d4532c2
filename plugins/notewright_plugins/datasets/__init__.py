"""Recordings with their true performances."""
