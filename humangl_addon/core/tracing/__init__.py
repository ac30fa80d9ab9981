"""Finds the pose that matches points in a picture."""
