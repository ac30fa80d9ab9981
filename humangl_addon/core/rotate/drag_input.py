"""What the hand does during a drag: moving, slowing down, snapping and typing."""

from dataclasses import dataclass, field
from math import degrees, radians

from mathutils import Vector

from .drag import Drag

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
    # Degrees about the screen's X and Y axes, as in Blender's trackball. Only the first for a held axis.
    typed: list[str] = field(default_factory=lambda: ["", ""])
    typing_in: int = 0
    # Whole pixels at full and at slow speed, kept apart so that no rounding builds up.
    _travel: dict[bool, list[int]] = field(default_factory=lambda: {False: [0, 0], True: [0, 0]})

    @property
    def is_typing(self) -> bool:
        return any(self.typed) or self.typing_in > 0

    def move(self, mouse: tuple[int, int]) -> None:
        for i in (0, 1):
            self._travel[self.slow][i] += (mouse[i] - self.mouse[i]) * self.signs[i]
        self.mouse = mouse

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
        moved = Vector(self._travel[False]) + Vector(self._travel[True]) * PRECISION
        if pull is None:
            return Vector((self._snapped(moved.x), self._snapped(moved.y)))
        return pull * self._snapped(moved.dot(pull))

    def readout(self, drag: Drag, pull: Vector | None) -> str:
        """The line for the viewport's header."""
        turn = drag.radians
        angles = [f"{degrees(a) + 0:.2f}°" for a in ((-turn.y, turn.x) if pull is None else (turn.dot(pull),))]
        if self.is_typing:
            angles = [f"[{self.typed[i]}{'|' * (i == self.typing_in)}]°" for i in range(len(angles))]
        title = drag.method.title() + (", level" if drag.method == "ORBIT" and drag.level else "")
        if pull is None:
            return f"{title}:  {angles[0]}  {angles[1]}   (total {degrees(turn.length):.2f}°)"
        about = "the line of sight" if drag.axis == "ROLL" else f"{'local' if drag.local else 'global'} {drag.axis}"
        return f"{title}:  {angles[0]} about {about}"

    def _snapped(self, pixels: float) -> float:
        step = (FINE_SNAP if self.slow else SNAP) / self.sensitivity
        return round(pixels / step) * step if self.snap else pixels
