"""Writes the toolbar's icons, in Blender's format of coloured triangles on a 256 × 256 grid."""

from itertools import pairwise
from math import cos, radians, sin

from host.blender import PROJECT

WHITE, GREY, BLUE = (235, 235, 235, 255), (150, 150, 150, 255), (120, 190, 255, 255)


def polygon(color, *points):
    return [(color, (points[0], a, b)) for a, b in pairwise(points[1:])]


def arc(color, radii, width, start, end, middle=(128, 128)):
    def at(degrees, grow):
        angle = radians(degrees)
        return middle[0] + (radii[0] + grow) * cos(angle), middle[1] + (radii[1] + grow) * sin(angle)

    steps = pairwise(start + (end - start) * i / 32 for i in range(33))
    return [t for a, b in steps for t in polygon(color, at(a, -width), at(a, width), at(b, width), at(b, -width))]


def bar(color, a, b, width):
    dx, dy = b[0] - a[0], b[1] - a[1]
    nx, ny = (component * width / (dx * dx + dy * dy) ** 0.5 for component in (-dy, dx))
    return polygon(
        color, (a[0] + nx, a[1] + ny), (a[0] - nx, a[1] - ny), (b[0] - nx, b[1] - ny), (b[0] + nx, b[1] + ny)
    )


ICONS = {
    "rotate": [
        *arc(WHITE, (88, 88), 6, 0, 360),
        *arc(GREY, (36, 84), 5, 90, 270),
        *arc(BLUE, (84, 36), 8, 180, 295),
        *polygon(BLUE, (152, 124), (162, 66), (204, 108)),
    ],
    "pose": [
        *bar(WHITE, (118, 186), (118, 226), 18),
        *bar(WHITE, (118, 104), (118, 178), 24),
        *bar(WHITE, (104, 100), (86, 26), 11),
        *bar(WHITE, (132, 100), (150, 26), 11),
        *bar(WHITE, (84, 172), (58, 104), 9),
        *bar(BLUE, (148, 168), (192, 160), 10),
        *bar(BLUE, (192, 154), (204, 218), 10),
    ],
}

if __name__ == "__main__":
    for name, triangles in ICONS.items():
        points = bytes(round(value) for _, corners in triangles for corner in corners for value in corner)
        colors = bytes(value for color, _ in triangles for value in color * 3)
        (PROJECT / f"humangl_addon/ui/icons/{name}.dat").write_bytes(b"VCO\0\xff\xff\0\0" + points + colors)
