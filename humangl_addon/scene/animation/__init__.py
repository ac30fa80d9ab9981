"""Blender's actions, keyframes and timeline. It knows nothing about figures."""
