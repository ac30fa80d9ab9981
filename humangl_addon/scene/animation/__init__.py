"""Works with Blender's actions, keyframes and timeline. This package knows nothing about figures."""
