"""Panels, tools, menus, the keymap and the preferences."""
