"""Operations on a grid of square cells: distances, unions of discs, outlines and connected parts.

A point is in metres from the middle of the first cell.
"""

from math import ceil

import numpy as np

from ..math.arrays import Indices, Mask, Scalars, Table, Vectors

# The corners of a square of four cells, counter-clockwise. Each side leads from one corner to the next.
CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
MAX_CELLS_AT_ONCE = 2_000_000


def distances_to(is_source: Mask, cell: float, reach: float) -> Table:
    """Returns the distance from each cell to the nearest source, up to `reach`."""
    return np.sqrt(_lowest_parabola(np.where(is_source, 0, reach**2), cell, reach))


def union_of_discs(radii: Table, cell: float) -> Table:
    """Each cell with a radius above 0 has a disc. The result is positive inside any disc, and 0 on their outline."""
    reach = float(radii.max()) + cell
    return -_lowest_parabola(np.where(radii > 0, -(radii**2), reach**2), cell, reach)


def approach(distances: Table, cell: float, points: Vectors, radius: float, reach: float) -> None:
    """Lowers each cell to its distance from discs of `radius` around the points, if that is within `reach`."""
    half = ceil((radius + reach) / cell)
    sizes = np.minimum(2 * half + 1, distances.shape)
    for chunk in np.array_split(points[:, :2], len(points) * sizes.prod() // MAX_CELLS_AT_ONCE + 1):
        firsts = np.clip(np.rint(chunk / cell).astype(int) - half, 0, distances.shape - sizes)
        x, y = (firsts[:, axis, None] + np.arange(sizes[axis]) for axis in (0, 1))
        along_x, along_y = ((x * cell - chunk[:, :1]) ** 2, (y * cell - chunk[:, 1:]) ** 2)
        windows = np.sqrt(along_x.astype(np.float32)[:, :, None] + along_y.astype(np.float32)[:, None]) - radius
        for (row, column), window in zip(firsts.tolist(), windows):
            part = distances[row : row + len(window), column : column + window.shape[1]]
            np.minimum(part, window, out=part)


def nearest_cells(shape: tuple[int, ...], cell: float, points: Vectors) -> tuple[Indices, Indices]:
    x, y = (np.clip(np.rint(points[..., axis] / cell).astype(int), 0, shape[axis] - 1) for axis in (0, 1))
    return x, y


def sampled(values: Table, cell: float, points: Vectors) -> Scalars:
    """Interpolates between the four cells around each point."""
    places = np.clip(points[:, :2] / cell, 0, np.array(values.shape) - 1.001)
    (x, y), (along_x, along_y) = places.astype(int).T, (places % 1).T
    near, far = (values[x, row] + (values[x + 1, row] - values[x, row]) * along_x for row in (y, y + 1))
    return np.asarray(near + (far - near) * along_y)


def outlines(values: Table, cell: float) -> list[Vectors]:
    """Returns the closed lines on which the values are 0, by marching squares. The positive side is on their left."""
    values = np.pad(values, 1, constant_values=-1e6)
    is_inside, (length, width) = values > 0, values.shape
    corners = np.stack([is_inside[x : length - 1 + x, y : width - 1 + y] for x, y in CORNERS])
    squares = np.argwhere(corners.any(0) & ~corners.all(0))
    corners = corners[:, squares[:, 0], squares[:, 1]].T
    is_next_inside = np.roll(corners, -1, axis=1)
    # A piece of line starts on a side that leads out of the positive part, and ends on the last side that led in.
    rows, starts = np.nonzero(corners & ~is_next_inside)
    earlier_sides = (starts[:, None] - (1, 2, 3)) % 4
    leads_in = (~corners & is_next_inside)[rows[:, None], earlier_sides]
    ends = earlier_sides[np.arange(len(rows)), leads_in.argmax(1)]

    def cells_of(sides: Indices) -> tuple[Indices, Indices]:
        return squares[rows] + CORNERS[sides], squares[rows] + CORNERS[(sides + 1) % 4]

    inner, outer = cells_of(starts)
    inner_values, outer_values = values[tuple(inner.T)], values[tuple(outer.T)]
    crossings = inner + (outer - inner) * (inner_values / (inner_values - outer_values))[:, None]
    points = np.pad((crossings - 1) * cell, ((0, 0), (0, 1)))
    # The sum of a side's two cells names that side.
    start_names, end_names = (np.add(*cells_of(sides)) @ (2 * width, 1) for sides in (starts, ends))
    order = np.argsort(start_names)
    following = dict(enumerate(order[np.searchsorted(start_names[order], end_names)].tolist()))
    lines = []
    while following:
        first, piece = following.popitem()
        line = [first]
        while piece != first:
            line.append(piece)
            piece = following.pop(piece)
        lines.append(points[line])
    return lines


def connected_parts(count: int, ones: Indices, others: Indices) -> Indices:
    """Returns a label for each of `count` items. Items that these links join have the same label."""
    labels = np.arange(count)
    while len(ones):
        labels[np.maximum(ones, others)] = np.minimum(ones, others)
        while not np.array_equal(labels, shortcut := labels[labels]):
            labels = shortcut
        ones, others = labels[ones], labels[others]
        ones, others = ones[ones != others], others[ones != others]
    return labels


def _lowest_parabola(values: Table, cell: float, reach: float) -> Table:
    """Returns for each cell the smallest sum of another cell's value and its squared distance, within `reach`."""
    for _ in range(2):
        source = values.T.astype(np.float32, order="C")
        values = source.copy()
        for shift in range(1, min(ceil(reach / cell) + 1, len(source))):
            raised = source + np.float32((shift * cell) ** 2)
            np.minimum(values[shift:], raised[:-shift], out=values[shift:])
            np.minimum(values[:-shift], raised[shift:], out=values[:-shift])
    return values
