"""Tracks the user's input during a drag: mouse moves, precision mode, snapping and typed angles."""

from dataclasses import dataclass, field
from math import degrees, radians

from mathutils import Quaternion, Vector

from .drag import Drag, exp, straight_turn

PRECISION_SPEED = 1 / 30  # fraction of the normal speed
SNAP_ANGLE = radians(5)
FINE_SNAP_ANGLE = radians(1)
MAX_TYPED_LENGTH = 9  # characters


@dataclass
class DragInput:
    mouse: tuple[int, int]
    sensitivity: float
    # The sign is −1 on an axis that the preferences invert.
    signs: tuple[int, int] = (1, 1)
    slow: bool = False
    snap: bool = False
    # The snap increments in radians, at normal speed and at slow speed.
    increments: tuple[float, float] = (SNAP_ANGLE, FINE_SNAP_ANGLE)
    # The typed degrees about the screen's X and Y axes, as in Blender's trackball. A constraint axis uses the first.
    typed: list[str] = field(default_factory=lambda: ["", ""])
    typing_in: int = 0
    # The whole pixels moved at normal speed and at slow speed are summed separately, so no rounding error builds up.
    _travel: dict[bool, list[int]] = field(default_factory=lambda: {False: [0, 0], True: [0, 0]})
    # Each mouse move is a small rotation. These are their products, about the view's axes and about the rotating axes.
    _about_view: Quaternion = field(default_factory=Quaternion)
    _about_own: Quaternion = field(default_factory=Quaternion)

    @property
    def is_typing(self) -> bool:
        return any(self.typed) or self.typing_in > 0

    @property
    def snap_angle(self) -> float:
        return self.increments[self.slow] if self.snap else 0

    @property
    def travel(self) -> Vector:
        """The mouse's total movement in pixels, before snapping and typing are applied."""
        return Vector(self._travel[False]) + Vector(self._travel[True]) * PRECISION_SPEED

    def move(self, mouse: tuple[int, int]) -> None:
        dx, dy = ((mouse[i] - self.mouse[i]) * self.signs[i] for i in (0, 1))
        self._travel[self.slow][0] += dx
        self._travel[self.slow][1] += dy
        self.mouse = mouse
        step = exp(Vector((-dy, dx, 0)) * self.sensitivity * (PRECISION_SPEED if self.slow else 1))
        self._about_view = (step @ self._about_view).normalized()
        self._about_own = (self._about_own @ step).normalized()

    def detour(self, drag: Drag) -> Quaternion:
        """Returns the rotation that the mouse's actual path adds to `drag`, which is a straight line."""
        is_reversed = drag.invert != drag.from_inside
        # The product of the inverted moves equals the inverse of their product in the opposite order.
        accumulated = self._about_own if (drag.method == "FIXED") != is_reversed else self._about_view
        return exp(-straight_turn(drag)) @ (accumulated.conjugated() if is_reversed else accumulated)

    def type(self, character: str) -> None:
        """Takes a digit, a decimal mark, a minus, a tab or a backspace, and ignores the rest."""
        text = self.typed[self.typing_in]
        if character == "\t":
            self.typing_in = 1 - self.typing_in
            return
        if character == "\b":
            if not text:
                self.typing_in = 0
                return
            text = text[:-1]
        elif character == "-":
            text = text[1:] if text.startswith("-") else f"-{text}"
        elif character in (".", ",") and "." not in text:
            text += "."
        elif character.isdecimal() and len(text) < MAX_TYPED_LENGTH:
            text += character
        self.typed[self.typing_in] = text

    def pixels(self, pull: Vector | None = None) -> Vector:
        """Returns the drag in pixels, after snapping and typing.

        With a constraint axis, `pull` is the screen direction that rotates about that axis.
        """
        if self.is_typing:
            first, second = (radians(float(text)) if text.strip("-.") else 0.0 for text in self.typed)
            return (Vector((second, -first)) if pull is None else pull * first) / self.sensitivity
        moved = self.travel
        if pull is None:
            return Vector((self._snapped(moved.x), self._snapped(moved.y)))
        return pull * self._snapped(moved.dot(pull))

    def readout(self, drag: Drag, pull: Vector | None, feel: str, angle: float) -> str:
        """Returns the text for the viewport's header. `angle` is the angle of the resulting rotation."""
        turn = drag.radians
        angles = [f"{degrees(a) + 0:.2f}°" for a in ((-turn.y, turn.x) if pull is None else (turn.dot(pull),))]
        if self.is_typing:
            angles = [f"[{self.typed[i]}{'|' * (i == self.typing_in)}]°" for i in range(len(angles))]
        title = "Sky" if drag.from_inside else drag.method.title()
        title += ", level" if drag.level else ""
        if feel != "TRACKBALL":
            title, angles = f"{title}, {feel.lower()}", [f"{degrees(angle):.2f}°"]
            if pull is None:
                return f"{title}:  {angles[0]}"
        if pull is None:
            return f"{title}:  {angles[0]}  {angles[1]}   (total {degrees(turn.length):.2f}°)"
        orientation = (
            "local" if drag.local else drag.orientation.lower() if drag.orientation.isupper() else drag.orientation
        )
        about = "the line of sight" if drag.axis == "ROLL" else f"{orientation} {drag.axis}"
        return f"{title}:  {angles[0]} about {about}"

    def _snapped(self, pixels: float) -> float:
        step = self.snap_angle / self.sensitivity
        return round(pixels / step) * step if step else pixels
