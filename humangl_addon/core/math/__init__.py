"""Rotations, matrices and filters, for any number of things at once."""
