"""Armatures, in and out."""
