"""Runs inside Blender, started by the scripts one folder up."""
