"""Finds a way through the set: around furniture, through doorways and up stairs."""

from dataclasses import dataclass
from functools import partial
from itertools import count, pairwise

import numpy as np

from ..math import rotations as rot
from ..math.arrays import Indices, ModelVectors, Scalars, Vectors
from ..math.headings import heading_of
from . import boxes
from .dead_ends import FEELER_HEIGHTS, NoWay, cause_of
from .heightfield import CELL_SIZE
from .marks import Mark
from .nav_grid import VERTICAL_REACH, NavGrid, points_along
from .nav_tiles import MAX_CLEARANCE
from .outlines import Outline
from .path_goals import Goal
from .path_search import Search
from .path_shortening import is_clear, shortened
from .walkable import Agent
from .world import World

# A longer walk goes straight, because a search would take minutes.
MAX_SEARCH_DISTANCE = 200.0  # metres
# A search gives up on a way that is longer than the straight line by this factor, plus `MAX_DETOUR`.
MAX_DETOUR_FACTOR = 3.0
MAX_DETOUR = 150.0  # metres
# A search also gives up when the grid has this many nodes, which is about 10,000 m² of floor.
MAX_NODES = 4_000_000
# After this many rounds, a second search starts from the goal. If that one is shut in, there is no way.
ROUNDS_BEFORE_DOUBT = 150
# A mark belongs to the floor below it, or to a floor that is at most this far above it.
MAX_MARK_DEPTH = 0.3  # metres
# A figure may stop this far from a mark that is too near to an obstacle.
MAX_MARK_SHIFT = 0.7  # metres
# A figure may stop this far from a thing, and the thing may begin this high above its feet.
MAX_REACH = 0.7  # share of the headroom
MAX_REACH_HEIGHT = 0.95  # share of the headroom
# A figure walks onto a solid mark, such as a rug or a stage, only if the mark is at least this wide.
MIN_PLATFORM_WIDTH = 3.0  # half widths of the body
# A figure that faces a thing looks this far in from its edges.
FACING_MARGIN = 0.3  # metres
# The search starts from the nearest node within this distance, because the figure may stand very near to something.
START_RADIUS = 0.3  # metres
# The way shown for a failed search ends near to the goal, and avoids a long detour for a small gain.
DEAD_END_COST_SHARE = 0.02
# The searched space is recorded, and a line is checked with rays, at every this many points.
SPARSE_STEP = 7


@dataclass(frozen=True)
class Way:
    # (points, 3): the corners after the start, on the floor.
    points: ModelVectors
    # The way was found on this grid. It is None if the way is a straight line that needed no search.
    grid: NavGrid | None = None
    # If the way ends in front of a thing, the figure turns to this heading there.
    facing: float | None = None


class PathFinder:
    """Its public methods use model space, and its private ones use grid space."""

    def __init__(self, world: World, agent: Agent) -> None:
        self.world, self.agent = world, agent
        self._grids: dict[tuple[float, bool], NavGrid] = {}

    def way_to_point(self, start: ModelVectors, goal: ModelVectors, name: str, is_exact: bool = False) -> Way:
        """Returns the way to the floor under a point. Raises `NoWay` if there is none.

        Unless the goal `is_exact`, the way may end beside it, or in front of the furniture that it is on.
        """
        begin, end, failures = self.world.in_grid(start), self.world.in_grid(goal), list[Search]()
        if self._needs_no_search(begin, end):
            return Way(np.append(goal[:2], start[2])[None])
        for level in self._levels_of(end):
            is_on_it = level <= end[2] + MAX_MARK_DEPTH
            if way := self._way_on_floor(begin, np.append(end[:2], level), is_exact, is_on_it, failures):
                return way
        if is_exact:
            raise self._no_way(failures, begin, end, name)
        return self._way_in_front_of(begin, np.tile(end, (8, 1)), Mark(name, goal[None]), failures)

    def way_to_solid(self, start: ModelVectors, mark: Mark) -> Way:
        """Returns the way onto a mark that is ground, such as a rug or a stage, and otherwise to its front."""
        assert mark.corners is not None
        begin, corners = self.world.in_grid(start), self.world.in_grid(mark.corners)
        outline = Outline.of_corners(corners)
        middle = outline.nearest(self.world.in_grid(mark.points[-1]), MAX_CLEARANCE) + corners[:, 2].max() * rot.Z
        if rot.length(middle - begin) > MAX_SEARCH_DISTANCE:
            return Way(np.append(self.world.in_model(middle)[:2], start[2])[None])
        is_wide = 2 * outline.half_size.min() >= MIN_PLATFORM_WIDTH * self.agent.half_width
        if is_wide and (way := self._way_onto(begin, middle, corners[:, 2].min(), mark.pieces)):
            return way
        return self._way_in_front_of(begin, corners, mark, [])

    def floor_along(self, grid: NavGrid, points: ModelVectors, level: float) -> tuple[ModelVectors, Scalars]:
        """Puts the points of a line on the floor, from the height `level` on. Also returns their clearances."""
        placed = self.world.in_grid(points)
        placed[:, 2], clearances = grid.walk(placed, level + float(self.world.to_grid[2, 3]))
        return self.world.in_model(placed), clearances

    def clearances(self, points: ModelVectors, grid: NavGrid | None = None) -> Scalars:
        """Returns the distance from each point of the floor to the nearest obstacle, drop or corner of a step."""
        placed = self.world.in_grid(points)
        self._note_searched(placed.reshape(-1, 3)[::SPARSE_STEP])
        return (grid or self._grid(self.agent.easy_step)).room_at(placed)[1]

    def _grid(self, max_step: float, meshes_only: bool = False) -> NavGrid:
        if (max_step, meshes_only) not in self._grids:
            self._grids[max_step, meshes_only] = NavGrid(self.world, self.agent.headroom, max_step, meshes_only)
        return self._grids[max_step, meshes_only]

    def _needs_no_search(self, begin: Vectors, end: Vectors) -> bool:
        if rot.length(end - begin) > MAX_SEARCH_DISTANCE:
            return True
        self._note_searched(points_along(begin, np.append(end[:2], begin[2]))[::SPARSE_STEP])
        reach = np.array([MAX_CLEARANCE, MAX_CLEARANCE, VERTICAL_REACH])
        return not self.world.pieces_in(boxes.around(np.array([begin, end])) + np.outer((-1, 1), reach))

    def _levels_of(self, point: Vectors) -> list[float]:
        """Returns the floor below a point, and then the one above it, because the point may be inside a hill."""
        self.world.note_searched(self.world.in_model(point + np.outer((-VERTICAL_REACH, 0), rot.Z))[None])
        floors = self._grid(self.agent.easy_step).nodes_over(point[None])[1][0]
        below, above = floors[floors <= point[2] + MAX_MARK_DEPTH], floors[floors > point[2] + MAX_MARK_DEPTH]
        return [*below[-1:].tolist(), *above[:1].tolist()]

    def _way_on_floor(
        self, begin: Vectors, end: Vectors, is_exact: bool, may_climb: bool, failures: list[Search]
    ) -> Way | None:
        """A figure takes a high step only to reach a mark on another level. That keeps it off low furniture."""
        agent = self.agent
        changes_level = may_climb and abs(end[2] - begin[2]) > agent.easy_step
        for max_step in dict.fromkeys([agent.easy_step, agent.max_step][: 1 + changes_level]):
            if way := self._way(self._grid(max_step), begin, end, is_exact, failures):
                # The level floor around the meshes cannot be seen, so it is no short cut between two meshes.
                on_meshes = self._leaves_the_meshes(begin, way) and self._grid(max_step, meshes_only=True)
                return (on_meshes and self._way(on_meshes, begin, end, True, [])) or way
        return Way(self.world.in_model(end[None])) if self._is_narrow_walkway(begin, end) else None

    def _way(self, grid: NavGrid, begin: Vectors, end: Vectors, is_exact: bool, failures: list[Search]) -> Way | None:
        agent = self.agent
        is_in_the_open = grid.room_at(end)[0] >= agent.standing_clearance
        has_room = is_exact or is_in_the_open
        if has_room and is_clear(grid, begin, end, agent.walking_clearance):
            return Way(self.world.in_model(end[None]), grid)
        levels = end[2] - grid.max_step / 2, end[2] + grid.max_step / 2
        # An exact goal may be in a tight place. The search then ends near it, and a straight line leads on.
        shortfall = 2 * CELL_SIZE if is_in_the_open else MAX_MARK_SHIFT
        clearance = agent.squeeze_clearance if has_room else agent.standing_clearance
        goal = Goal(self.world, Outline.of_corners(np.tile(end, (8, 1))), end[2], levels, shortfall, clearance)
        corners = self._corners(grid, begin, goal, failures)
        if corners is None or (has_room and not is_clear(grid, corners[-1], end, 0.0)):
            return None
        if has_room:
            is_at_the_end = rot.length(corners[-1] - end) < agent.half_width / 2
            corners = np.concatenate([corners[: len(corners) - is_at_the_end], end[None]])
        return Way(self.world.in_model(corners), grid)

    def _way_onto(self, begin: Vectors, middle: Vectors, bottom: float, pieces: frozenset[str]) -> Way | None:
        """Returns the way by easy steps to the floor at `middle`, if that floor is the top of one of the pieces."""
        levels = self._levels_of(middle)
        if not levels or levels[0] < bottom - CELL_SIZE / 10:
            return None
        on_floor = np.append(middle[:2], levels[0])
        under = self.world.raycast(self.world.in_model(on_floor + CELL_SIZE * rot.Z)[None], -rot.Z).names[0]
        return self._way(self._grid(self.agent.easy_step), begin, on_floor, False, []) if under in pieces else None

    def _way_in_front_of(self, begin: Vectors, corners: Vectors, mark: Mark, failures: list[Search]) -> Way:
        agent, outline, bottom = self.agent, Outline.of_corners(corners), corners[:, 2].min()
        levels = bottom - MAX_REACH_HEIGHT * agent.headroom, bottom + agent.max_step
        reach, grid = MAX_REACH * agent.headroom, self._grid(agent.easy_step)
        goal = Goal(self.world, outline, corners[:, 2].max(), levels, reach, agent.walking_clearance, mark.pieces)
        if (found := self._corners(grid, begin, goal, failures, keeps_off=True)) is None:
            raise self._no_way(failures, begin, outline.centre + bottom * rot.Z, mark.name)
        points, seen = self.world.in_model(found), self.world.in_model(outline.nearest(found[-1], FACING_MARGIN))
        return Way(points, grid, float(heading_of(seen - points[-1])))

    def _corners(
        self, grid: NavGrid, begin: Vectors, goal: Goal, failures: list[Search], keeps_off: bool = False
    ) -> Vectors | None:
        """Returns the corners of the way after `begin`. A search that finds no way is added to `failures`.

        With `keeps_off`, the way ends its clearance away from the goal, even if the goal is low enough to step on.
        """
        if not len(starts := _nearest_node(grid, begin)):
            return None

        def arrival_costs(nodes: Indices) -> Scalars:
            is_too_near = keeps_off & (goal.outline.distances(grid.points[nodes]) < goal.clearance - CELL_SIZE)
            return np.where(is_too_near, np.inf, goal.arrival_costs(grid, nodes))

        max_cost = MAX_DETOUR_FACTOR * float(rot.length(goal.point - begin)) + MAX_DETOUR
        search, back = Search(grid, self.agent, starts, goal.distances_left, arrival_costs, max_cost), None
        for round_number in count():
            if search.is_finished or grid.count > MAX_NODES:
                break
            search.advance()
            if search.arrival is None and round_number >= ROUNDS_BEFORE_DOUBT:
                back = back or self._search_back(grid, goal, int(starts[0]), max_cost)
                if back is None or (back.is_finished and back.arrival is None):
                    break
                if back.arrival is None:
                    back.advance()
        for each in filter(None, (search, back)):
            self._note_searched(grid.points[each.reached[::SPARSE_STEP]])
        if search.arrival is None:
            failures.append(search)
            return None
        return shortened(grid, self.agent, begin, search.path_to(search.arrival))

    def _search_back(self, grid: NavGrid, goal: Goal, start: int, max_cost: float) -> Search | None:
        """Starts a search from all the goal's nodes. It returns None if the goal has none."""
        begin = grid.points[start].copy()
        self._note_searched(goal.point[None], goal.outline.half_size.max() + goal.max_shortfall)

        def arrival_costs(nodes: Indices) -> Scalars:
            return np.where(rot.length(grid.points[nodes] - begin) < MAX_MARK_SHIFT, 0, np.inf)

        nodes = goal.nodes(grid)
        distances_left = partial(_level_distances, begin)
        return Search(grid, self.agent, nodes, distances_left, arrival_costs, max_cost) if len(nodes) else None

    def _leaves_the_meshes(self, begin: Vectors, way: Way) -> bool:
        """Returns whether the way starts and ends on a mesh, but has no mesh under it somewhere between."""
        if np.isfinite(self.world.lowest):
            return False
        corners = [self.world.in_model(begin), *way.points]
        lines = [points_along(start, end)[::SPARSE_STEP] for start, end in pairwise(corners)]
        points = np.concatenate([*lines, way.points[-1:]]) + self.agent.headroom * rot.Z
        is_on_a_mesh = np.isfinite(self.world.raycast(points, -rot.Z).distances)
        return bool(is_on_a_mesh[[0, -1]].all() and not is_on_a_mesh.all())

    def _is_narrow_walkway(self, begin: Vectors, end: Vectors) -> bool:
        """A figure keeps away from a drop if it can, but it crosses a plank that leads straight to its goal."""
        grid = self._grid(self.agent.easy_step)
        if not is_clear(grid, begin, end, 0.0):
            return False
        line = points_along(begin, end)
        line[:, 2] = grid.walk(line, begin[2])[0]
        line = self.world.in_model(line)
        across = self.agent.half_width * rot.unit(rot.cross(rot.Z, line[-1] - line[0]))
        feelers = (line[:, None] + np.outer(FEELER_HEIGHTS * self.agent.headroom, rot.Z)).reshape(-1, 3)
        return not np.isfinite(self.world.raycast(feelers - across, 2 * across, 1.0).distances).any()

    def _no_way(self, failures: list[Search], begin: Vectors, end: Vectors, name: str) -> NoWay:
        way = begin[None]
        for search in failures[-1:]:
            nodes = search.reached
            nodes = nodes[(search.grid.clearances[nodes] >= self.agent.squeeze_clearance) | (nodes == search.start)]
            costs = rot.length(search.grid.points[nodes] - end) + DEAD_END_COST_SHARE * search.costs[nodes]
            path = search.path_to(int(nodes[costs.argmin()]))
            way = np.concatenate([way, search.grid.points[path[::-SPARSE_STEP][::-1]]])
        way, end = self.world.in_model(way), self.world.in_model(end)
        if any(search.grid.count > MAX_NODES for search in failures):
            return NoWay(f'The way to "{name}" is too long to search for: add marks that lead there', way)
        return NoWay(f'There is no way to "{name}": {cause_of(self.world, self.agent, way[-1], end)}', way)

    def _note_searched(self, points: Vectors, radius: float = 0.0) -> None:
        radius += MAX_CLEARANCE
        reach = np.array([(-radius, -radius, -self.agent.max_step), (radius, radius, self.agent.headroom)])
        self.world.note_searched(self.world.in_model(points)[:, None] + reach)


def _level_distances(point: Vectors, points: Vectors) -> Scalars:
    return rot.length((points - point)[..., :2])


def _nearest_node(grid: NavGrid, point: Vectors) -> Indices:
    """Returns an array with the nearest node, which is empty if no node is near."""
    offsets = np.arange(-START_RADIUS, START_RADIUS + CELL_SIZE / 2, CELL_SIZE)
    nodes = grid.nodes_over(point + np.stack(np.meshgrid(offsets, offsets, [0]), axis=-1).reshape(-1, 3))[0].ravel()
    distances = np.nan_to_num(rot.length(grid.points[nodes] - point), nan=np.inf)
    return np.asarray(nodes[[distances.argmin()]] if distances.min() < MAX_MARK_SHIFT else nodes[:0])
