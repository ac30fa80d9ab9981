"""Stores a figure's beats and gestures, bakes them, and keeps the bake up to date."""
