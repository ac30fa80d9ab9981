"""Applies a rotation drag to objects, bones, edited points, the view, the camera or the sky."""
