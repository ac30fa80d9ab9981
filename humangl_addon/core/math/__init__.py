"""Vectorised maths: rotations, matrices, easing curves and filters."""
