"""Defines the panels, tools, menus, keymap and preferences."""
