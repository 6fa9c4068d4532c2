"""Predictions to performances."""
