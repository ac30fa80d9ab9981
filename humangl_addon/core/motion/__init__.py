"""Idle, walk, run and jump, computed from a figure's own proportions."""
