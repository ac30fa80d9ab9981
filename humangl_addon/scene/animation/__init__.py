"""Actions, keys and frames."""
