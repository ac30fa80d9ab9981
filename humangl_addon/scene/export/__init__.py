"""Makes a skinned copy of a figure, and writes it as glTF or FBX."""
