"""Poses a figure's joints."""
