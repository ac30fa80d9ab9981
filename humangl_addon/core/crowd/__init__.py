"""Background crowds: what their people look like, and who is where."""
