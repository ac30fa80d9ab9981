"""Finds seats and beds, and gets a figure onto them."""
