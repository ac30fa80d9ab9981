"""Turns what is selected in Edit Mode. Each kind of data has a module that reads and writes its points."""
