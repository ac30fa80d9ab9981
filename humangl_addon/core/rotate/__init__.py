"""The maths of Drag Rotate, which converts a mouse drag to a rotation and then to new channel values."""
