"""Defines the operators. Each reads its properties and events, calls the lower layers, and reports the result."""
