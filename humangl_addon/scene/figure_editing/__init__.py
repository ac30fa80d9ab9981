"""Edits whole figures: resizes them, changes their body, places them, copies them and deletes them."""
