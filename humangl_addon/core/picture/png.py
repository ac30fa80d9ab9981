"""Writes PNG files. Blender's own writer needs an image in the user's file, and applies colour management."""

import struct
import zlib
from typing import Annotated

import numpy as np

from ..math.arrays import Array

Canvas = Annotated[Array, "(height, width, 3 or 4) bytes, from the top down"]
# The PNG colour type for each number of channels.
COLOR_TYPES = {3: 2, 4: 6}


def encode_png(canvas: Canvas) -> bytes:
    def chunk(kind: bytes, content: bytes) -> bytes:
        return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))

    height, width, channels = canvas.shape
    header = struct.pack(">2I5B", width, height, 8, COLOR_TYPES[channels], 0, 0, 0)
    # Each row starts with a filter byte, and 0 means no filter.
    rows = np.pad(canvas.reshape(height, -1), ((0, 0), (1, 0))).tobytes()
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")
