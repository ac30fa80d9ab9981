"""Builds background crowds. A crowd is one object, and its people are instances."""
