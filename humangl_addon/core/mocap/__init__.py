"""Motion capture: reading it, finding the body in it, and fitting it to a figure."""
