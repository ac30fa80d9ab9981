"""Draws triangles as line art, shaded pictures, and depth and normal maps. It needs no GPU."""
