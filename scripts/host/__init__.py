"""Runs in the machine's own Python: finds or fetches a Blender, installs the zip and starts it."""

import sys

# What Blender prints is passed on, and the terminal's encoding may lack some of its letters.
sys.stdout.reconfigure(errors="backslashreplace")
