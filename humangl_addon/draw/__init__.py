"""Draws overlays and the GL path in the viewport."""
