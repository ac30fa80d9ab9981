"""Edits a whole figure: its size, its body, its place, and copying or deleting it."""
