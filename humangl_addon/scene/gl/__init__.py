"""Compares the GL path with Blender's own transforms, and places the twins and the demo."""
