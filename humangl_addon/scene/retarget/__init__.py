"""Moves motion between figures and other people's armatures."""
