"""Type aliases that give the shape and the space of a numpy array.

Signatures use these aliases, never a bare `Array`. `...` stands for any leading axes, such as frames, joints or
objects. The spaces are:

    local   relative to the joint's parent
    model   relative to the figure's root, in real metres: X is left, Y is backwards, Z is up, and the floor is at zero
    world   Blender's world space, or the world space of a motion capture

An alias that names no space is valid in every space, unless a comment at its use names one.
"""

from typing import Annotated, Any

from numpy.typing import NDArray

Array = NDArray[Any]
# This also accepts plain numbers and the types of mathutils, which numpy reads as sequences.
ArrayLike = Any

Scalars = Annotated[Array, "(...)"]
Angles = Annotated[Array, "(...) radians"]
Complexes = Annotated[Array, "(...) complex numbers"]
Seconds = Annotated[Array, "(frames,)"]
Signal = Annotated[Array, "(frames,): one number for each frame"]
Mask = Annotated[Array, "(...) booleans"]
JointWeights = Annotated[Array, "(..., joints) from 0 to 1"]
Indices = Annotated[Array, "(...) integers"]
Table = Annotated[Array, "(items, width): one row of a property's numbers for each item"]
Colors = Annotated[Array, "(..., 4) RGBA"]

Vectors = Annotated[Array, "(..., 3) points or directions"]
LocalVectors = Annotated[Vectors, "local"]
ModelVectors = Annotated[Vectors, "model"]
WorldVectors = Annotated[Vectors, "world"]
Scales = Annotated[Array, "(..., 3) factors or sizes along an object's own axes"]

Quaternions = Annotated[Array, "(..., 4) w, x, y, z"]
LocalRotations = Annotated[Quaternions, "local"]
ModelRotations = Annotated[Quaternions, "model"]
WorldRotations = Annotated[Quaternions, "world"]
RotationVectors = Annotated[Array, "(..., 3) along the axis, and as long as the angle"]
LocalTurns = Annotated[RotationVectors, "local"]
WorldTurns = Annotated[RotationVectors, "world"]
EulerAngles = Annotated[Array, "(..., 3) radians about x, y and z"]
AxisAngles = Annotated[Array, "(..., 4) angle, x, y, z"]
SwingTwists = Annotated[Array, "(..., 3) radians: swing about x and y, and twist about z"]

Bases = Annotated[Array, "(..., 3, 3), with the axes in the columns"]
Matrices = Annotated[Array, "(..., 4, 4), acting on column vectors"]
LocalMatrices = Annotated[Matrices, "local"]
ModelMatrices = Annotated[Matrices, "model"]
WorldMatrices = Annotated[Matrices, "world"]
