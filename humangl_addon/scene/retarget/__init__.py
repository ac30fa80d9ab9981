"""Transfers motion between figures and the user's armatures."""
