"""Maths and data that need neither bpy nor gpu."""
