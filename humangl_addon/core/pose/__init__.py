"""Poses, and the ways to change them."""
