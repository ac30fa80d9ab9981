"""Draws the shapes of parts, either one at a time or instanced from a texture of matrices."""

from functools import cache
from typing import Any, NamedTuple

import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader
from mathutils import Matrix

from ..core.body.surfaces import Surface
from ..core.math import cube
from ..core.math import rotations as rot
from ..core.math.arrays import Colors, Indices, Table, WorldMatrices

# Each box has three texels for the rows of its matrix, one for its side colour and one for its front colour.
TEXELS_PER_BOX = 5
BOXES_PER_ROW = 256

_FETCH_FROM_UNIFORMS = """
void fetch_box(out mat4 box, out vec4 sides, out vec4 front) { box = model; sides = side_color; front = front_color; }
"""
_FETCH_FROM_TEXTURE = f"""
vec4 texel(int i) {{
  int number = first_box + gl_InstanceID;
  ivec2 at = ivec2(number % {BOXES_PER_ROW} * {TEXELS_PER_BOX} + i, number / {BOXES_PER_ROW});
  return texelFetch(boxes, at, 0);
}}
void fetch_box(out mat4 box, out vec4 sides, out vec4 front) {{
  box = transpose(mat4(texel(0), texel(1), texel(2), vec4(0.0, 0.0, 0.0, 1.0)));
  sides = texel(3);
  front = texel(4);
}}
"""
_LIGHTING = """
float lighting(vec3 normal) { return 0.16 + 0.5 * max(dot(normal, vec3(-0.35, 0.5, 0.79)), 0.0); }
"""
_CUBE_VERTEX = """
void main() {
  mat4 box;
  vec4 sides, front;
  fetch_box(box, sides, front);
  mat4 to_eye = camera.view * box;
  gl_Position = camera.projection * (to_eye * vec4(corner, 1.0));

  /* The normal comes from two edges of the face, so that shear and mirroring need no inverse matrix. */
  vec3 normal = cross((to_eye * vec4(outwards.yzx, 0.0)).xyz, (to_eye * vec4(outwards.zxy, 0.0)).xyz);
  normal /= max(length(normal), 1e-20);
  if (dot(normal, (to_eye * vec4(outwards, 0.0)).xyz) < 0.0) { normal = -normal; }

  paint = outwards.y < -0.5 ? front : sides;
  if (paint.a > 0.99) {
    paint.rgb *= lighting(normal);
    /* Back faces are moved out of view. Culling by winding would turn a mirrored box inside out. */
    vec3 sight = camera.projection[3][3] > 0.5 ? vec3(0.0, 0.0, -1.0) : (to_eye * vec4(0.5 * outwards, 1.0)).xyz;
    if (dot(normal, sight) > 0.0) { gl_Position = vec4(2.0, 2.0, 2.0, 1.0); }
  }
  on_face = vec2(dot(corner, outwards.yzx), dot(corner, outwards.zxy));
}
"""
# A see-through box gets solid edges.
_CUBE_FRAGMENT = """
void main() {
  vec2 to_edge = (0.5 - abs(on_face)) / max(fwidth(on_face), vec2(1e-6));
  color = vec4(paint.rgb, min(to_edge.x, to_edge.y) < 1.0 ? 1.0 : paint.a);
}
"""
_SMOOTH_VERTEX = """
void main() {
  mat4 box;
  vec4 sides, front;
  fetch_box(box, sides, front);
  mat4 to_eye = camera.view * box;
  vec4 seen = to_eye * vec4(corner, 1.0);
  gl_Position = camera.projection * seen;

  /* The cofactor matrix transforms the normal without an inverse. A mirrored box needs its sign flipped. */
  vec3 x = to_eye[0].xyz, y = to_eye[1].xyz, z = to_eye[2].xyz;
  vec3 normal = outwards.x * cross(y, z) + outwards.y * cross(z, x) + outwards.z * cross(x, y);
  eye_normal = normal / max(length(normal), 1e-20) * (dot(x, cross(y, z)) < 0.0 ? -1.0 : 1.0);
  to_viewer = camera.projection[3][3] > 0.5 ? vec3(0.0, 0.0, 1.0) : -seen.xyz;
  paint = marked > 0.5 ? front : sides;
  on_mark = marked;
}
"""
# A see-through rounded shape has no edges, so it gets a solid rim and solid marks.
_SMOOTH_FRAGMENT = """
void main() {
  vec3 normal = eye_normal / max(length(eye_normal), 1e-20);
  if (paint.a > 0.99) {
    color = vec4(paint.rgb * lighting(normal), 1.0);
  }
  else {
    float facing = dot(normal, normalize(to_viewer));
    float rim = 1.0 - smoothstep(0.1, 0.5, abs(facing));
    color = vec4(paint.rgb, facing > 0.0 && on_mark > 0.5 ? 1.0 : mix(paint.a, 0.85, rim * rim));
  }
}
"""


class Instances(NamedTuple):
    """Holds a texture of boxes, grouped by shape, and the number of boxes of each shape."""

    texture: Any
    counts: dict[Surface, int]


@cache
def _program(instanced: bool, is_smooth: bool) -> Any:
    """Compiles a shader. This waits until the first draw, because Blender may run without a GPU."""
    varyings = gpu.types.GPUStageInterfaceInfo("humangl_box")
    varyings.smooth("VEC4", "paint")
    info = gpu.types.GPUShaderCreateInfo()
    info.typedef_source("struct BoxCamera { mat4 view; mat4 projection; };")
    info.uniform_buf(0, "BoxCamera", "camera")
    info.vertex_in(0, "VEC3", "corner")
    info.vertex_in(1, "VEC3", "outwards")
    if is_smooth:
        info.vertex_in(2, "FLOAT", "marked")
        varyings.smooth("VEC3", "eye_normal")
        varyings.smooth("VEC3", "to_viewer")
        varyings.smooth("FLOAT", "on_mark")
    else:
        varyings.smooth("VEC2", "on_face")
    info.vertex_out(varyings)
    info.fragment_out(0, "VEC4", "color")
    if instanced:
        info.sampler(0, "FLOAT_2D", "boxes")
        info.push_constant("INT", "first_box")
    else:
        info.push_constant("MAT4", "model")
        info.push_constant("VEC4", "side_color")
        info.push_constant("VEC4", "front_color")
    fetch_box = _FETCH_FROM_TEXTURE if instanced else _FETCH_FROM_UNIFORMS
    info.vertex_source(fetch_box + (_SMOOTH_VERTEX if is_smooth else _LIGHTING + _CUBE_VERTEX))
    info.fragment_source(_LIGHTING + _SMOOTH_FRAGMENT if is_smooth else _CUBE_FRAGMENT)
    return gpu.shader.create_from_info(info)


@cache
def _batch(instanced: bool, surface: Surface) -> Any:
    vertices, triangles = _smooth_mesh(surface) if surface.is_smooth else _cube_mesh()
    lists = {name: values.tolist() for name, values in vertices.items()}
    return batch_for_shader(_program(instanced, surface.is_smooth), "TRIS", lists, indices=triangles.tolist())


def _cube_mesh() -> tuple[dict[str, Table], Indices]:
    corners = cube.CORNERS[np.array(cube.FACES)]
    outwards = np.repeat(corners.mean(axis=1) * 2, 4, axis=0)
    triangles = [(4 * face, 4 * face + i, 4 * face + i + 1) for face in range(6) for i in (1, 2)]
    return {"corner": corners.reshape(-1, 3), "outwards": outwards}, np.array(triangles)


def _smooth_mesh(surface: Surface) -> tuple[dict[str, Table], Indices]:
    """Returns vertices and triangles. Normals are weighted by area, so they stay correct when the shape is scaled."""
    a, b, c = surface.vertices[surface.triangles.T]
    normals = np.zeros_like(surface.vertices)
    np.add.at(normals, surface.triangles, rot.cross(b - a, c - a)[:, None])
    # A vertex on the border of a mark is duplicated, once for each colour.
    kept, triangles = np.unique(2 * surface.triangles + surface.marked_triangles[:, None], return_inverse=True)
    rows, marked = np.divmod(kept, 2)
    vertices = {"corner": surface.vertices[rows], "outwards": rot.unit(normals[rows]), "marked": marked.astype(float)}
    return vertices, triangles.reshape(-1, 3)


def release() -> None:
    _batch.cache_clear()
    _program.cache_clear()


class Painter:
    """Draws boxes during one redraw of one view. `depths` is the range of the depth buffer that they use."""

    def __init__(self, depths: tuple[float, float] = (0, 1)) -> None:
        (near, far), depth_remap = depths, Matrix.Identity(4)
        depth_remap[2][2:] = far - near, far + near - 1
        matrices = (gpu.matrix.get_model_view_matrix(), depth_remap @ gpu.matrix.get_projection_matrix())
        self._camera = gpu.types.GPUUniformBuf(np.array([m.transposed() for m in matrices], np.float32).tobytes())
        self._shader: Any = None

    def one(self, surface: Surface, matrix: Matrix, sides: Any, front: Any) -> None:
        shader = self._bind(_program(False, surface.is_smooth))
        shader.uniform_float("model", matrix)
        shader.uniform_float("side_color", sides)
        shader.uniform_float("front_color", front)
        _batch(False, surface).draw(shader)

    def many(self, instances: Instances) -> None:
        first = 0
        for surface, count in instances.counts.items():
            shader = self._bind(_program(True, surface.is_smooth))
            shader.uniform_sampler("boxes", instances.texture)
            shader.uniform_int("first_box", first)
            _batch(True, surface).draw_instanced(shader, instance_start=0, instance_count=count)
            first += count

    def _bind(self, shader: Any) -> Any:
        if shader is not self._shader:
            self._shader = shader
            shader.bind()
            shader.uniform_block("camera", self._camera)
        return shader


def texture_of(matrices: WorldMatrices, colors: Colors) -> Any:
    rows = -(-len(matrices) // BOXES_PER_ROW)
    texels = np.zeros((rows * BOXES_PER_ROW, TEXELS_PER_BOX, 4), np.float32)
    texels[: len(matrices), :3], texels[: len(matrices), 3:] = matrices[:, :3], colors
    data = gpu.types.Buffer("FLOAT", texels.size, texels.ravel())
    return gpu.types.GPUTexture((BOXES_PER_ROW * TEXELS_PER_BOX, rows), format="RGBA32F", data=data)
