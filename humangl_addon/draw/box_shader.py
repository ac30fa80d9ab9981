"""Draws unit cubes: one at a time, or all at once from a texture of matrices."""

from functools import cache
from typing import Any

import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader
from mathutils import Matrix

from ..core.math import cube
from ..core.math.arrays import Colors, WorldMatrices

# A box in the texture: three rows of its matrix, the colour of its sides and that of its front.
TEXELS_PER_BOX, BOXES_PER_ROW = 5, 256

_ONE = """
void fetch_box(out mat4 box, out vec4 sides, out vec4 front) { box = model; sides = side_color; front = front_color; }
"""
_MANY = f"""
vec4 texel(int i) {{
  ivec2 at = ivec2(gl_InstanceID % {BOXES_PER_ROW} * {TEXELS_PER_BOX} + i, gl_InstanceID / {BOXES_PER_ROW});
  return texelFetch(boxes, at, 0);
}}
void fetch_box(out mat4 box, out vec4 sides, out vec4 front) {{
  box = transpose(mat4(texel(0), texel(1), texel(2), vec4(0.0, 0.0, 0.0, 1.0)));
  sides = texel(3);
  front = texel(4);
}}
"""
_VERTEX = """
void main() {
  mat4 box;
  vec4 sides, front;
  fetch_box(box, sides, front);
  mat4 to_eye = camera.view * box;
  gl_Position = camera.projection * (to_eye * vec4(corner, 1.0));

  /* From two edges of the face, so that shear and mirroring need no inverse. */
  vec3 normal = cross((to_eye * vec4(outwards.yzx, 0.0)).xyz, (to_eye * vec4(outwards.zxy, 0.0)).xyz);
  normal /= max(length(normal), 1e-20);
  if (dot(normal, (to_eye * vec4(outwards, 0.0)).xyz) < 0.0) { normal = -normal; }
  float light = 0.16 + 0.5 * max(dot(normal, vec3(-0.35, 0.5, 0.79)), 0.0);

  paint = outwards.y < -0.5 ? front : sides;
  if (paint.a > 0.99) {
    paint.rgb *= light;
    /* Drop faces that look away. Culling by winding would turn a mirrored box inside out. */
    vec3 sight = camera.projection[3][3] > 0.5 ? vec3(0.0, 0.0, -1.0) : (to_eye * vec4(0.5 * outwards, 1.0)).xyz;
    if (dot(normal, sight) > 0.0) { gl_Position = vec4(2.0, 2.0, 2.0, 1.0); }
  }
  on_face = vec2(dot(corner, outwards.yzx), dot(corner, outwards.zxy));
}
"""
# A see-through box gets solid edges.
_FRAGMENT = """
void main() {
  vec2 to_edge = (0.5 - abs(on_face)) / max(fwidth(on_face), vec2(1e-6));
  color = vec4(paint.rgb, min(to_edge.x, to_edge.y) < 1.0 ? 1.0 : paint.a);
}
"""


@cache
def _program(instanced: bool) -> tuple[Any, Any]:
    """Made at the first draw, since Blender may have no GPU at all."""
    between = gpu.types.GPUStageInterfaceInfo("humangl_box")
    between.smooth("VEC4", "paint")
    between.smooth("VEC2", "on_face")
    info = gpu.types.GPUShaderCreateInfo()
    info.typedef_source("struct BoxCamera { mat4 view; mat4 projection; };")
    info.uniform_buf(0, "BoxCamera", "camera")
    info.vertex_in(0, "VEC3", "corner")
    info.vertex_in(1, "VEC3", "outwards")
    info.vertex_out(between)
    info.fragment_out(0, "VEC4", "color")
    if instanced:
        info.sampler(0, "FLOAT_2D", "boxes")
    else:
        info.push_constant("MAT4", "model")
        info.push_constant("VEC4", "side_color")
        info.push_constant("VEC4", "front_color")
    info.vertex_source((_MANY if instanced else _ONE) + _VERTEX)
    info.fragment_source(_FRAGMENT)
    shader = gpu.shader.create_from_info(info)

    corners = cube.CORNERS[np.array(cube.FACES)]
    outwards = np.repeat(corners.mean(axis=1) * 2, 4, axis=0)
    triangles = [(4 * face, 4 * face + i, 4 * face + i + 1) for face in range(6) for i in (1, 2)]
    vertices = {"corner": corners.reshape(-1, 3).tolist(), "outwards": outwards.tolist()}
    return shader, batch_for_shader(shader, "TRIS", vertices, indices=triangles)


def release() -> None:
    _program.cache_clear()


class Painter:
    """For one redraw of one view."""

    def __init__(self, instanced: bool) -> None:
        self._shader, self._cube = _program(instanced)
        matrices = (gpu.matrix.get_model_view_matrix(), gpu.matrix.get_projection_matrix())
        self._camera = gpu.types.GPUUniformBuf(np.array([m.transposed() for m in matrices], np.float32).tobytes())
        self._shader.bind()
        self._shader.uniform_block("camera", self._camera)

    def one(self, matrix: Matrix, sides: Any, front: Any) -> None:
        self._shader.uniform_float("model", matrix)
        self._shader.uniform_float("side_color", sides)
        self._shader.uniform_float("front_color", front)
        self._cube.draw(self._shader)

    def many(self, texture: Any, count: int) -> None:
        self._shader.uniform_sampler("boxes", texture)
        self._cube.draw_instanced(self._shader, instance_start=0, instance_count=count)


def texture_of(matrices: WorldMatrices, colors: Colors) -> Any:
    rows = -(-len(matrices) // BOXES_PER_ROW)
    texels = np.zeros((rows * BOXES_PER_ROW, TEXELS_PER_BOX, 4), np.float32)
    texels[: len(matrices), :3], texels[: len(matrices), 3:] = matrices[:, :3], colors
    data = gpu.types.Buffer("FLOAT", texels.size, texels.ravel())
    return gpu.types.GPUTexture((BOXES_PER_ROW * TEXELS_PER_BOX, rows), format="RGBA32F", data=data)
