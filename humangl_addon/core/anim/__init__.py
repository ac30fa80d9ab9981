"""Poses, clips and skeletons, and the ways to blend them."""
