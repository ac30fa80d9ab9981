"""Reads and writes Blender's data. The maths is in `core`."""
