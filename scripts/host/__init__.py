"""Runs in the machine's own Python: finds or fetches a Blender, installs the zip and starts it."""
