"""Background crowds: the appearance, the motion loops and the positions of their people."""
