"""Poses, clips and skeletons, and the functions that blend them."""
