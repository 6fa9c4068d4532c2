"""Finding components, reading their options from their signatures, and checking values for them."""

from notewright.registry.discovery import KINDS, Component, Registry

__all__ = ["KINDS", "Component", "Registry"]
