"""The GL path's own matrices."""
