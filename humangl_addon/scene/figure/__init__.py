"""Finds, builds, measures, colours, repairs and migrates the objects that make up a figure."""
