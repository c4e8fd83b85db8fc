"""Typed settings with their defaults, and the errors that users see. No torch."""
