"""Performances to training targets."""
