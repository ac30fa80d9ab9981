"""Writes pictures and OpenPose files of the scene, and poses figures from pictures."""
