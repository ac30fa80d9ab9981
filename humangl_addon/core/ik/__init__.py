"""Inverse kinematics: two-bone limbs, legs on the ground, and the whole body."""
