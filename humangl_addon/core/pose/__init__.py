"""The pose library, and the solvers that change a pose: dragging, grasping, aiming and sitting."""
