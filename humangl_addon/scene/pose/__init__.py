"""Posing a figure's joints."""
