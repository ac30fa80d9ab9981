"""The matrix maths of the GL path, which computes each box's matrix without Blender's help."""
