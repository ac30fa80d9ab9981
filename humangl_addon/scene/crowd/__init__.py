"""Background crowds: one object whose people are instances."""
