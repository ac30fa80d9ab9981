"""Seeded random scenes in each Edit Mode, and all that a turn can change in them."""

import random

import bmesh
import bpy
import numpy as np
from mathutils import Matrix, Vector

import support
from support import random_rotation, random_vector, select

PIVOTS = ["BOUNDING_BOX_CENTER", "CURSOR", "INDIVIDUAL_ORIGINS", "MEDIAN_POINT", "ACTIVE_ELEMENT"]
FALLOFFS = ["SMOOTH", "SPHERE", "ROOT", "INVERSE_SQUARE", "SHARP", "LINEAR", "CONSTANT"]
KINDS = {"VERT": "verts", "EDGE": "edges", "FACE": "faces"}
HANDLES = ["FREE", "AUTO", "VECTOR", "ALIGNED"]


def start(rng):
    if bpy.context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    support.clear()
    scene = bpy.context.scene
    settings = scene.tool_settings
    settings.transform_pivot_point, scene.cursor.location = rng.choice(PIVOTS), random_vector(rng, -2, 2)
    settings.use_proportional_edit = settings.use_proportional_edit_objects = rng.random() < 0.6
    settings.use_proportional_connected, settings.use_proportional_projected = rng.random() < 0.4, rng.random() < 0.3
    settings.proportional_edit_falloff, settings.proportional_distance = rng.choice(FALLOFFS), rng.uniform(0.5, 4)
    # With no window, Blender's view matrix is not quite square, which a steep falloff magnifies.
    settings.use_proportional_projected &= not bpy.app.background
    settings.use_mesh_automerge = settings.use_mesh_automerge_and_split = False


def header_settings():
    """Called from a script, Blender's transforms take these as options and not from the header."""
    settings, is_editing = bpy.context.scene.tool_settings, bpy.context.mode != "OBJECT"
    return {
        "mirror": True,
        "use_proportional_edit": settings.use_proportional_edit,
        "proportional_edit_falloff": settings.proportional_edit_falloff,
        "proportional_size": settings.proportional_distance,
        "use_proportional_connected": settings.use_proportional_connected and is_editing,
        "use_proportional_projected": settings.use_proportional_projected and is_editing,
    }


def placed(rng, data, others=()):
    obj = bpy.data.objects.new("Thing", data)
    bpy.context.scene.collection.objects.link(obj)
    obj.parent, obj.location = rng.choice([None, *others]), random_vector(rng, -1, 1)
    obj.scale = [s * rng.choice((1, 1, -1)) for s in random_vector(rng, 0.5, 2)]
    support.turn_randomly(obj, rng)
    return obj


def edited(rng, make_data, most=2):
    objects = []
    for _ in range(rng.randint(1, most)):
        objects.append(placed(rng, make_data(rng), objects))
    select(*objects)
    bpy.ops.object.mode_set(mode="EDIT")
    return objects


def some(rng, items, at_least=1):
    items = list(items)
    return rng.sample(items, min(rng.choice([1, 2, rng.randint(at_least, len(items)), len(items)]), len(items)))


def objects(rng):
    start(rng)
    made = []
    for _ in range(rng.randint(2, 7)):
        made.append(obj := placed(rng, None, made if rng.random() < 0.3 else ()))
        obj.lock_location[0], obj.lock_rotation[1] = rng.random() < 0.1, rng.random() < 0.1
    select(*rng.sample(made, rng.randint(1, 2)))
    made[-1].hide_select = not made[-1].select_get() and rng.random() < 0.2
    return made


def random_mesh(rng, mirror_axes=()):
    shape, data = bmesh.new(), bpy.data.meshes.new("Mesh")
    for _ in range(rng.randint(1, 3)):
        at = Matrix.LocRotScale(random_vector(rng, -1, 1), random_rotation(rng), None)
        rng.choice(
            [
                lambda at: bmesh.ops.create_cube(shape, size=1, matrix=at),
                lambda at: bmesh.ops.create_grid(shape, x_segments=5, y_segments=4, size=1, matrix=at),
                lambda at: bmesh.ops.create_cone(shape, cap_ends=True, segments=5, radius1=1, depth=1, matrix=at),
            ]
        )(at)
    shape.edges.new([shape.verts.new(random_vector(rng, -1, 1)) for _ in range(2)])
    for vertex in shape.verts:
        vertex.co += Vector(random_vector(rng, -0.1, 0.1))
    for axis in mirror_axes:
        shape.verts.ensure_lookup_table()
        shape.verts[0].co["XYZ".index(axis)] = 0
        bmesh.ops.mirror(shape, geom=[*shape.verts, *shape.edges, *shape.faces], axis=axis, merge_dist=1e-6)
        setattr(data, f"use_mirror_{axis.lower()}", True)
    shape.to_mesh(data)
    shape.free()
    return data


def select_in_meshes(rng, made):
    select(*made)
    kind = rng.choice(list(KINDS))
    bpy.context.scene.tool_settings.mesh_select_mode = [each == kind for each in KINDS]
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="DESELECT")
    for obj in bpy.context.objects_in_mode_unique_data:
        mesh = bmesh.from_edit_mesh(obj.data)
        if rng.random() < 0.2:
            rng.choice(list(mesh.verts)).hide_set(True)
        for element in (chosen := some(rng, (e for e in getattr(mesh, KINDS[kind]) if not e.hide), obj == made[0])):
            element.select_set(True)
        mesh.select_flush_mode()
        if chosen and rng.random() < 0.7:
            mesh.select_history.add(chosen[0])
    return made


def meshes(rng):
    start(rng)
    made = []
    for _ in range(rng.randint(1, 3)):
        obj = placed(rng, made[0].data if made and rng.random() < 0.15 else random_mesh(rng), made)
        if rng.random() < 0.3:
            obj.shape_key_add()
            for point in obj.shape_key_add().data:
                point.co += Vector(random_vector(rng, -0.2, 0.2))
            obj.active_shape_key_index = rng.randint(0, 1)
        if rng.random() < 0.2:
            mirror = obj.modifiers.new("Mirror", "MIRROR")
            mirror.use_clip, mirror.merge_threshold, mirror.use_axis[1] = True, 0.05, rng.random() < 0.5
            mirror.mirror_object = rng.choice([None, *made])
        made.append(obj)
    return select_in_meshes(rng, made)


def symmetric_meshes(rng):
    start(rng)
    if rng.random() < 0.25:
        bpy.ops.mesh.primitive_monkey_add()
        obj = bpy.context.object
        obj.data.use_mirror_x, obj.data.use_mirror_topology = True, rng.random() < 0.7
        # Each side has two vertices in one place, and either could be the other side's twin.
        for number in (14, 15, rng.randrange(500)):
            obj.data.vertices[number].co.z += 0.1
    else:
        obj = placed(rng, random_mesh(rng, rng.choice(["X", "X", "Y", "XZ", "XYZ"])))
    return select_in_meshes(rng, [obj])


def merging_meshes(rng):
    start(rng)
    settings = bpy.context.scene.tool_settings
    settings.use_mesh_automerge, settings.double_threshold = True, rng.uniform(0.05, 0.2)
    return select_in_meshes(rng, [placed(rng, random_mesh(rng, rng.choice(["", "X"])))])


def caged_meshes(rng):
    start(rng)
    rig = placed(rng, bpy.data.armatures.new("Rig"))
    select(rig)
    bpy.ops.object.mode_set(mode="EDIT")
    for name in "AB":
        rig.data.edit_bones.new(name).tail = random_vector(rng, 0.5, 1)
    bpy.ops.object.mode_set(mode="OBJECT")
    obj = placed(rng, random_mesh(rng))
    for bone in rig.pose.bones:
        bone.rotation_mode, bone.rotation_euler = "XYZ", random_vector(rng, -0.7, 0.7)
        group = obj.vertex_groups.new(name=bone.name)
        for vertex in obj.data.vertices:
            group.add([vertex.index], rng.random(), "REPLACE")
    stacks = ["ARMATURE", "ARMATURE SUBSURF", "MIRROR ARMATURE", "SIMPLE_DEFORM", "ARMATURE WAVE", "CAST ARMATURE"]
    for kind in rng.choice(stacks).split():
        modifier = obj.modifiers.new(kind, kind)
        modifier.show_in_editmode = modifier.show_on_cage = True
        if kind == "ARMATURE":
            modifier.object = rig
    return select_in_meshes(rng, [obj])


def random_curve(rng):
    curve = bpy.data.curves.new("Curve", "CURVE")
    curve.dimensions = rng.choice(["3D", "3D", "3D", "2D"])
    depth = Vector((1, 1, curve.dimensions == "3D"))
    for _ in range(rng.randint(1, 3)):
        spline = curve.splines.new(rng.choice(["BEZIER", "BEZIER", "NURBS", "POLY"]))
        points = spline.bezier_points if spline.type == "BEZIER" else spline.points
        points.add(rng.randint(1, 5))
        spline.use_cyclic_u = rng.random() < 0.3
        for point in points:
            place = Vector(random_vector(rng, -1, 1)) * depth
            point.co = place if spline.type == "BEZIER" else (*place, 1)
        for point in spline.bezier_points:
            point.handle_left, point.handle_right = (
                point.co + Vector(random_vector(rng, -0.5, 0.5)) * depth for _ in "LR"
            )
            point.handle_left_type = point.handle_right_type = rng.choice(HANDLES)
    return curve


def curves(rng):
    start(rng)
    made = edited(rng, random_curve)
    bpy.ops.curve.select_all(action="DESELECT")
    for obj in made:
        points = [point for spline in obj.data.splines for point in (*spline.points, *spline.bezier_points)]
        for point in some(rng, points):
            whole = ("select_left_handle", "select_control_point", "select_right_handle")
            for name in ["select"] if hasattr(point, "select") else rng.choice([whole, whole, whole[:1], whole[1:2]]):
                setattr(point, name, True)
    return made


def surfaces(rng):
    start(rng)
    add = rng.choice(
        [bpy.ops.surface.primitive_nurbs_surface_surface_add, bpy.ops.surface.primitive_nurbs_surface_torus_add]
    )
    add(rotation=random_vector(rng, -3, 3))
    obj = bpy.context.object
    obj.scale = random_vector(rng, 0.5, 2)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.curve.select_all(action="DESELECT")
    for point in some(rng, obj.data.splines[0].points):
        point.select = True
    return [obj]


def lattices(rng):
    def make(rng):
        lattice = bpy.data.lattices.new("Lattice")
        lattice.points_u, lattice.points_v, lattice.points_w = (rng.randint(2, 4) for _ in range(3))
        lattice.use_outside = rng.random() < 0.2
        return lattice

    start(rng)
    made = edited(rng, make)
    for obj in made:
        bpy.ops.lattice.select_all(action="DESELECT") if obj == made[0] else None
        for point in some(rng, obj.data.points[:4] if obj.data.use_outside else obj.data.points):
            point.select = True
    return made


def metaballs(rng):
    def make(rng):
        ball = bpy.data.metaballs.new("Ball")
        ball.resolution = 2
        for _ in range(rng.randint(2, 5)):
            element = ball.elements.new(type="CUBE")
            element.co, element.rotation = random_vector(rng, -1, 1), random_rotation(rng)
        return ball

    start(rng)
    made = edited(rng, make)
    bpy.ops.mball.select_all(action="DESELECT")
    for obj in made:
        for element in some(rng, obj.data.elements):
            element.select = True
    return made


def armatures(rng):
    start(rng)
    made = edited(rng, lambda _: bpy.data.armatures.new("Rig"))
    for obj in made:
        bones = obj.data.edit_bones
        for number in range(rng.randint(1, 4)):
            parent, is_connected = rng.choice([None, *range(number)]), rng.random() < 0.5
            head, tail, roll = random_vector(rng, 0.1, 1), random_vector(rng, 0.1, 1), rng.uniform(-3, 3)
            for side, sign in (("L", 1), ("R", -1)):
                bone, flip = bones.new(f"Bone{number}.{side}"), Vector((sign, 1, 1))
                bone.head, bone.tail, bone.roll = Vector(head) * flip, Vector(tail) * flip, roll * sign
                bone.parent = None if parent is None else bones[f"Bone{parent}.{side}"]
                bone.use_connect = is_connected and parent is not None
    # A bone that a script has just made has no length as far as Blender's transforms know.
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.ops.object.mode_set(mode="EDIT")
    for obj in made:
        bones = obj.data.edit_bones
        for bone in bones:
            bone.select = bone.select_head = bone.select_tail = False
        for bone in some(rng, bones):
            bone.select_tail = True
            if rng.random() < 0.7:
                bone.select_head, bones.active = True, bone
                if bone.use_connect:
                    bone.parent.select_tail = True
        for bone in bones:
            bone.select_head = bone.parent.select_tail if bone.use_connect else bone.select_head
            if bone.select_head and bone.select_tail:
                bone.select = True
        obj.data.use_mirror_x = rng.random() < 0.5
    return made


def drawings(rng):
    start(rng)
    # Blender 4.3 measures in a straight line even with Connected Only.
    bpy.context.scene.tool_settings.use_proportional_connected &= bpy.app.version >= (4, 4)
    bpy.ops.object.grease_pencil_add(type="EMPTY", rotation=random_vector(rng, -3, 3))
    obj = bpy.context.object
    obj.scale = random_vector(rng, 0.5, 2)
    obj.data.layers.new("Second").frames.new(1)
    obj.data.layers[1].lock = rng.random() < 0.2
    if rng.random() < 0.3:
        obj.data.layers[1].translation, obj.data.layers[1].rotation = (random_vector(rng, -1, 1) for _ in range(2))
    for layer in obj.data.layers:
        drawing = layer.frames[0].drawing
        drawing.add_strokes([rng.randint(2, 6) for _ in range(rng.randint(1, 3))])
        for stroke in drawing.strokes:
            stroke.cyclic = rng.random() < 0.3
            for point in stroke.points:
                point.position = random_vector(rng, -1, 1)
    bpy.context.scene.tool_settings.gpencil_selectmode_edit = "POINT"
    bpy.ops.object.mode_set(mode="EDIT")
    for layer in obj.data.layers:
        attributes = layer.frames[0].drawing.attributes
        selection = attributes.get(".selection") or attributes.new(".selection", "BOOLEAN", "POINT")
        chosen = some(rng, range(len(selection.data)))
        selection.data.foreach_set("value", [row in chosen for row in range(len(selection.data))])
    return [obj]


def _numbers_of(obj):
    data = obj.data
    if obj.type == "MESH":
        mesh = bmesh.from_edit_mesh(data)
        return [*(vertex.co for vertex in mesh.verts), (len(mesh.edges), len(mesh.faces))]
    if obj.type in ("CURVE", "SURFACE"):
        beziers = [point for spline in data.splines for point in spline.bezier_points]
        types = [HANDLES.index(each) for p in beziers for each in (p.handle_left_type, p.handle_right_type)]
        places = [place for point in beziers for place in (point.handle_left, point.co, point.handle_right)]
        return [*(point.co for spline in data.splines for point in spline.points), *places, types]
    if obj.type == "LATTICE":
        return [point.co_deform for point in data.points]
    if obj.type == "META":
        return [each for element in data.elements for each in (element.co, *element.rotation.normalized().to_matrix())]
    if obj.type == "ARMATURE":
        sizes = [(b.roll, b.head_radius, b.tail_radius, b.envelope_distance) for b in data.edit_bones]
        return [*(end for bone in data.edit_bones for end in (bone.head, bone.tail)), *sizes]
    if obj.type == "GREASEPENCIL":
        frames = [frame for layer in data.layers for frame in layer.frames]
        return [each.vector for frame in frames for each in frame.drawing.attributes["position"].data]
    return obj.matrix_world


def numbers(made):
    bpy.context.view_layer.update()
    return np.array([number for obj in made for row in _numbers_of(obj) for number in row])


SCENES = [
    objects,
    meshes,
    symmetric_meshes,
    merging_meshes,
    caged_meshes,
    curves,
    surfaces,
    lattices,
    metaballs,
    armatures,
]
SCENES += [drawings] if bpy.app.version >= (4, 3) else []


def outcome(make_scene, seed, turn):
    made = make_scene(rng := random.Random(seed))
    turn((rng.uniform(-300, 300), rng.uniform(-300, 300)))
    return numbers(made)


def error_between(ours, theirs):
    return np.abs(ours - theirs).max() if ours.shape == theirs.shape else np.inf


def misses(make_scene, seeds):
    """The seeds whose result is not the trackball's to 1e-3, with their errors."""
    errors = {}
    for seed in seeds:
        ours = outcome(make_scene, seed, lambda drag: support.rotate("VIEW", drag))
        theirs = outcome(make_scene, seed, lambda drag: support.trackball(drag, **header_settings()))
        errors[seed] = error_between(ours, theirs)
    return {seed: error for seed, error in errors.items() if not error <= 1e-3}
