"""Rotates the selection in Edit Mode. Each kind of data has a module that reads and writes its points."""
