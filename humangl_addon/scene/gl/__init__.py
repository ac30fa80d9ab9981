"""The GL path against Blender."""
