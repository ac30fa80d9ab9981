"""What the hand does during a drag: moving, slowing down, snapping and typing."""

from dataclasses import dataclass, field
from math import degrees, radians

from mathutils import Quaternion, Vector

from .drag import Drag, exp, straight_turn

PRECISION = 1 / 30
SNAP, FINE_SNAP = radians(5), radians(1)
MOST_DIGITS = 9


@dataclass
class DragInput:
    mouse: tuple[int, int]
    sensitivity: float
    # −1 on an axis that the preferences invert.
    signs: tuple[int, int] = (1, 1)
    slow: bool = False
    snap: bool = False
    # In radians: what snapping rounds to, and what it rounds to at slow speed.
    increments: tuple[float, float] = (SNAP, FINE_SNAP)
    # Degrees about the screen's X and Y axes, as in Blender's trackball. Only the first for a held axis.
    typed: list[str] = field(default_factory=lambda: ["", ""])
    typing_in: int = 0
    # Whole pixels at full and at slow speed, kept apart so that no rounding builds up.
    _travel: dict[bool, list[int]] = field(default_factory=lambda: {False: [0, 0], True: [0, 0]})
    # Every move as a turn of its own, composed about the view's axes and about axes that turn along.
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
        """In pixels, before snapping and typing."""
        return Vector(self._travel[False]) + Vector(self._travel[True]) * PRECISION

    def move(self, mouse: tuple[int, int]) -> None:
        dx, dy = ((mouse[i] - self.mouse[i]) * self.signs[i] for i in (0, 1))
        self._travel[self.slow][0] += dx
        self._travel[self.slow][1] += dy
        self.mouse = mouse
        step = exp(Vector((-dy, dx, 0)) * self.sensitivity * (PRECISION if self.slow else 1))
        self._about_view = (step @ self._about_view).normalized()
        self._about_own = (self._about_own @ step).normalized()

    def detour(self, drag: Drag) -> Quaternion:
        """What the path so far adds to `drag`, which goes straight to the same place."""
        is_reversed = drag.invert != drag.from_inside
        # Reversing each move gives the inverse of the moves in the other order.
        whole = self._about_own if (drag.method == "FIXED") != is_reversed else self._about_view
        return exp(-straight_turn(drag)) @ (whole.conjugated() if is_reversed else whole)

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
        elif character.isdecimal() and len(text) < MOST_DIGITS:
            text += character
        self.typed[self.typing_in] = text

    def pixels(self, pull: Vector | None = None) -> Vector:
        """The drag that this amounts to. `pull` is the direction that turns about a held axis."""
        if self.is_typing:
            first, second = (radians(float(text)) if text.strip("-.") else 0.0 for text in self.typed)
            return (Vector((second, -first)) if pull is None else pull * first) / self.sensitivity
        moved = self.travel
        if pull is None:
            return Vector((self._snapped(moved.x), self._snapped(moved.y)))
        return pull * self._snapped(moved.dot(pull))

    def readout(self, drag: Drag, pull: Vector | None, feel: str, angle: float) -> str:
        """The line for the viewport's header. `angle` is what the drag came to."""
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
