"""Operators: events and properties in, one call down, a report out."""
