"""One function for each picture in the docs."""

import os
from collections.abc import Callable, Sequence
from math import pi
from pathlib import Path
from tempfile import TemporaryDirectory

import bpy
from mathutils import Euler, Matrix, Vector
from PIL import Image, ImageDraw, ImageFont

from humangl_addon.core.anim.hand_poses import HAND_POSES
from humangl_addon.core.body.shape_presets import SHAPES
from humangl_addon.core.math.easing import ease
from humangl_addon.core.pose import hand_pictures, thumbnail
from humangl_addon.core.pose.library import GROUPS, PAIRS
from humangl_addon.draw import chain

from . import contact_shots, darkroom, demo, driver, shots, stage, streets, tutorial


def screenshot() -> None:
    stage.clear()
    root = stage.add(preset="MANNEQUIN")
    bpy.ops.humangl.apply_pose(pose="WAVE")
    stage.select(*(obj for obj in stage.joints(root)["rightLowerArm"].children if obj.type == "MESH"))
    driver.look(stage.THREE_QUARTERS, (0, 0, 0.98), 3.3)
    bpy.context.preferences.system.viewport_aa = "8"
    driver.show_sidebar("POSE")
    # Thumbnails are drawn one to a tick.
    driver.tick(100)
    driver.use_tool("humangl.rotate_tool")
    driver.move((driver.middle()[0] - 330, driver.middle()[1]))
    driver.press()
    driver.move_by(-10, 5)
    driver.move_by(-25, 25)
    darkroom.save(darkroom.few_colors(darkroom.window()), "screenshot")
    driver.release()


def three_methods() -> None:
    """An animated picture of the same drag by each method, on a figure that is seen from its side."""
    darkroom.studio()
    bpy.context.preferences.system.viewport_aa = "OFF"
    darkroom.add_floor(0.8)
    root = stage.add()
    bpy.ops.humangl.apply_pose(pose="WAVE")
    scene, frames = bpy.context.scene, []
    scene.cursor.location, scene.tool_settings.transform_pivot_point = (0, 0, 0.9), "CURSOR"
    captions = {
        "FIXED": "Fixed: about the figure's own axes",
        "ORBIT": "Orbit: the eye goes around",
        "VIEW": "View: as the screen shows it",
    }
    path = [(0, 0), *((round(70 * ease(n / 6).item()), 0) for n in range(1, 7))]
    path += [(70, -round(60 * ease(n / 6).item())) for n in range(1, 7)]
    for method, caption in captions.items():
        for drag in path:
            root.matrix_basis = Matrix()
            view = driver.region().data
            view.view_rotation, view.view_location = Euler((1.35, 0, 0.9)).to_quaternion(), (0, 0, 0.9)
            view.view_distance = 3.5
            stage.select(root)
            with driver.in_viewport():
                bpy.context.view_layer.update()
                bpy.ops.humangl.rotate(method=method, drag=drag)
            frames.append(darkroom.shot(480, 360, caption))
            darkroom.add_cursor(frames[-1], [(240 + x, 140 - y) for x, y in path[: path.index(drag) + 1]])
        frames[-len(path) : -len(path)] = [frames[-len(path)]] * 5
        frames += [frames[-1]] * 9
    scene.cursor.location = (0, 0, 0)
    darkroom.save_animation(frames, "three_methods", 10)


def methods() -> None:
    pictures = []
    for roll in (0, pi):
        for method in (None, "FIXED", "ORBIT", "VIEW"):
            darkroom.studio()
            darkroom.add_floor()
            root = stage.add((0, 0, 1.9 if roll else 0))
            root.rotation_euler.y = roll
            stage.bend(root, leftUpperArm=(0, -70, 0), leftLowerArm=(0, -70, 0))
            bpy.context.scene.cursor.location = (0, 0, 0.95)
            bpy.context.scene.tool_settings.transform_pivot_point = "CURSOR"
            driver.look(Euler((1.5, 0, 0)).to_quaternion(), (0, 0, 0.95), 3.6)
            if method:
                with driver.in_viewport():
                    bpy.ops.humangl.rotate(method=method, drag=(70, -20))
            pictures.append(darkroom.shot(240, 320, method or "Before"))
    bpy.context.scene.cursor.location = (0, 0, 0)
    darkroom.save(darkroom.sheet(pictures, 4), "methods")


def scale_and_size() -> None:
    pictures = []
    for caption in ("At rest", "Upper arm's scale x 1.6", "Upper arm's size x 1.6"):
        darkroom.studio()
        root = stage.add()
        arm = stage.joints(root)["leftUpperArm"]
        stage.bend(root, leftUpperArm=(0, -25, 0))
        if "scale" in caption:
            arm.scale = (1.6, 1.6, 1.6)
        elif "size" in caption:
            arm.humangl.size = [1.6 * side for side in arm.humangl.size]
        driver.look(stage.THREE_QUARTERS, (0.15, 0, 0.95), 3.2)
        pictures.append(darkroom.shot(280, 330, caption))
    darkroom.save(darkroom.sheet(pictures, 3), "scale_and_size")


def formulas() -> None:
    darkroom.studio(overlays=True)
    with driver.in_viewport():
        bpy.ops.humangl.add_demonstration()
    stage.select()
    settings, pictures = bpy.context.scene.humangl, []

    def error_on(frame: int) -> float:
        bpy.context.scene.frame_set(frame)
        bpy.ops.humangl.compare()
        return bpy.context.window_manager.humangl.gl_error

    settings.gl_formula = "FLAT"
    bpy.context.scene.frame_set(max(range(1, 97, 4), key=error_on))
    for settings.gl_view in ("BESIDE", "OVERLAY"):
        beside = 1.9 * (settings.gl_view == "BESIDE")
        driver.look(Euler((1.45, 0, 0.2)).to_quaternion(), (beside, 0, 1.8), 11, "ORTHO")
        for settings.gl_formula in ("NESTED", "FLAT"):
            pictures.append(darkroom.shot(680, 440, shrink=1))
    settings.gl_view = "OFF"
    darkroom.save(darkroom.sheet(pictures, 2), "formulas")


def steps() -> None:
    """A forearm being built, by each formula."""
    darkroom.studio(overlays=True)
    root = stage.add(preset="CLASSIC", height=1.75)
    stage.bend(root, leftUpperArm=(0, -110, 0), leftLowerArm=(0, -50, 0))
    stage.select(stage.joints(root)["leftLowerArm"])
    driver.look(Euler((1.4, 0, 0.3)).to_quaternion(), (2.2, 0, 0.72), 7, "ORTHO")
    settings, pictures = bpy.context.scene.humangl, []
    for settings.gl_formula, numbers in (("NESTED", (0, 2, 4, 5, 7, 12)), ("FLAT", (0, 2, 6, 7, 9, 12))):
        for number in numbers:
            bpy.ops.humangl.show_step(step=number)
            factor = chain.current_steps(bpy.context, chain.selected_box(bpy.context)).current
            caption = (
                f"{number}: {factor.symbol}  {factor.owner}" if factor else f"{settings.gl_formula.title()}: the cube"
            )
            pictures.append(darkroom.shot(240, 340, caption, shrink=1))
    settings.gl_formula, bpy.context.window_manager.humangl.gl_stepping = "NESTED", False
    darkroom.save(darkroom.sheet(pictures, 6), "steps")


def poses() -> None:
    for group, members in GROUPS.items():
        pictures = [darkroom.captioned(thumbnail.render(pose, 250), pose.name) for pose in members]
        darkroom.save(darkroom.sheet(pictures, 4 if len(pictures) % 4 == 0 else 5), f"poses-{group.lower()}")
    pictures = []
    for pair in PAIRS.values():
        darkroom.studio()
        first, second = (stage.add((x, 0, 0), preset="MANNEQUIN") for x in (0, 2))
        stage.select(second, first)
        bpy.context.view_layer.objects.active = first
        bpy.ops.humangl.apply_pose(pose=pair.name)
        stage.select()
        heading = 1.2 if abs(pair.place[1]) > abs(pair.place[0]) else 0.2
        centre = (first.location + second.location) / 2 + Vector((0, 0, 1.1))
        driver.look(Euler((1.4, 0, heading)).to_quaternion(), centre[:], 3.4, "ORTHO")
        pictures.append(darkroom.shot(250, 270, pair.name))
    darkroom.save(darkroom.sheet(pictures, 4), "poses-for-two")


def pulls() -> None:
    shots_and_captions = (
        (shots.table, "Three drags"),
        (shots.stool, "Three drags"),
        (shots.ladder, "Five drags and Grip"),
        (shots.handshake, "Two drags and Cup"),
    )
    _posed_by_mouse(shots_and_captions, 2, "pulls")


def _posed_by_mouse(shots_and_captions: Sequence[tuple[Callable[[], object], str]], columns: int, name: str) -> None:
    pictures = []
    for shot, caption in shots_and_captions:
        darkroom.studio(overlays=True)
        darkroom.add_floor()
        # Every event redraws, so smoothing waits for the picture.
        bpy.context.preferences.system.viewport_aa = "OFF"
        shot()
        bpy.context.preferences.system.viewport_aa = "8"
        stage.select()
        driver.move(driver.on_screen(Vector((0, 0, 2.3))))
        pictures.append(darkroom.shot(440, 560, caption, shrink=1))
    driver.use_tool("builtin.select_box")
    darkroom.save(darkroom.sheet(pictures, columns).quantize(192, dither=Image.Dither.NONE), name)


def contacts() -> None:
    shots_and_captions = (
        (contact_shots.chin_on_hand, "Three drags"),
        (contact_shots.cross_legged, "Five drags"),
        (contact_shots.sword_overhead, "Hold twice, and one drag"),
        (contact_shots.sword_swung, "One more drag, on the blade"),
        (contact_shots.hug, "Five drags"),
        (contact_shots.piggyback, "Four drags"),
    )
    _posed_by_mouse(shots_and_captions, 3, "contacts")


def hands() -> None:
    """The panel's own thumbnails."""
    pictures = [darkroom.captioned(hand_pictures.render(name, 136), name) for name in HAND_POSES]
    darkroom.save(darkroom.sheet(pictures, 8), "hands")


def passes() -> None:
    darkroom.studio()
    for x, pose in ((-0.55, "Guard"), (0.6, "Kick")):
        stage.add((x, x / 2, 0), preset="MANNEQUIN").rotation_euler.z = -x
        bpy.ops.humangl.apply_pose(pose=pose)
    stage.add_camera(stage.THREE_QUARTERS, (0, 0, 0.9), 5.6)
    names, pictures = ("Lines", "Shaded", "Depth", "Normal", "OpenPose"), []
    with TemporaryDirectory() as folder:
        bpy.ops.humangl.export_picture(
            filepath=f"{folder}/a.png", passes={*map(str.upper, names)}, width=400, height=400
        )
        for name in names:
            drawn = Image.open(f"{folder}/a_{name.lower()}.png").convert("RGBA")
            pictures.append(Image.alpha_composite(Image.new("RGBA", drawn.size, "white"), drawn).convert("RGB"))
    darkroom.save(darkroom.sheet(pictures, 5), "passes")


def trace() -> None:
    darkroom.studio()
    model = stage.add(preset="MANNEQUIN")
    bpy.ops.humangl.apply_pose(pose="Kick")
    bpy.ops.humangl.set_colors(scheme="CLAY")
    model.rotation_euler.z = 0.9
    camera = stage.add_camera(Euler((pi / 2, 0, 0)).to_quaternion(), (0, 0, 0.9), 8)
    camera.data.type, camera.data.ortho_scale = "ORTHO", 2.1 * 16 / 9
    bpy.context.view_layer.update()
    places = {name: joint.matrix_world.translation.copy() for name, joint in stage.joints(model).items()}
    with TemporaryDirectory() as folder:
        bpy.ops.humangl.export_picture(filepath=f"{folder}/a.png", passes={"SHADED"}, width=800, height=800)
        darkroom.studio(overlays=True)
        joints = stage.joints(stage.add(preset="MANNEQUIN"))
        with driver.in_viewport():
            bpy.ops.humangl.trace_picture(filepath=f"{folder}/a_shaded.png")
        shots = [darkroom.shot(380, 360, "At the start")]
        for caption, stems in (
            ("Shoulders and hips placed", ("UpperArm", "UpperLeg")),
            ("All placed", ("LowerArm", "Hand", "LowerLeg", "Foot")),
        ):
            for name in (side + stem for stem in stems for side in ("right", "left")):
                on_picture = Vector((places[name].x, 0, places[name].z - 0.9 + 0.875))
                driver.drag(driver.on_screen(joints[name].matrix_world.translation), driver.on_screen(on_picture))
            shots.append(darkroom.shot(380, 360, caption))
        driver.tap("RET")
    darkroom.save(darkroom.sheet(shots, 3), "trace")


def shapes() -> None:
    darkroom.studio()
    looks = [("MAN", "DEFAULT"), ("WOMAN", "WOOD"), ("CHILD", "SIDES"), ("DEFAULT", "CLAY")]
    for number, (shape, scheme) in enumerate(looks):
        stage.add((number * 0.85, 0, 0))
        bpy.ops.humangl.set_shape(shape=shape)
        bpy.ops.humangl.set_colors(scheme=scheme)
        bpy.ops.humangl.apply_pose(pose="STAND")
    driver.look(Euler((1.48, 0, 0.4)).to_quaternion(), (1.3, 0, 1), 3.3, "ORTHO")
    pictures = [darkroom.shot(520, 320, "Man, Woman, Child and Default, in the four schemes")]
    darkroom.studio()
    bpy.ops.humangl.add_figure(count=30)
    bpy.ops.humangl.apply_pose(pose="STAND")
    driver.look(Euler((1.25, 0, 0.3)).to_quaternion(), (0, -0.8, 0.7), 9)
    pictures.append(darkroom.shot(520, 320, "Count set to 30"))
    darkroom.save(darkroom.sheet(pictures, 2), "shapes")


def presets() -> None:
    """Every preset shape at its own height, from the front and from the side."""
    rows = []
    for turn in (0.25, pi / 2):
        darkroom.studio()
        for number, shape in enumerate(SHAPES):
            stage.add((0.8 * (number - 4), 0, 0), preset="MANNEQUIN").rotation_euler.z = turn
            bpy.ops.humangl.set_shape(shape=shape)
            bpy.ops.humangl.apply_pose(pose="STAND")
        stage.select()
        driver.look(Euler((1.55, 0, 0)).to_quaternion(), (0, 0, 0.9), 5.05, "ORTHO")
        rows.append(darkroom.shot(1140, 390, shrink=1))
    spacing = 0.8 * driver.region().width * driver.area().spaces.active.lens / (72 * 5.05)
    for number, shape in enumerate(SHAPES):
        place = 570 + (number - 4) * spacing, 372
        ImageDraw.Draw(rows[0]).text(place, shape.title(), "white", ImageFont.load_default(17), "mm")
    darkroom.save(darkroom.sheet(rows, 1).quantize(128, dither=Image.Dither.NONE), "presets")


def mannequin() -> None:
    """Man, Woman and Child from the front and from other sides, and a head and a hand from close by."""

    def add(shape: str, pose: str, x: float = 0, turn: float = 0) -> bpy.types.Object:
        root = stage.add((x, 0, 0), preset="MANNEQUIN")
        bpy.ops.humangl.set_shape(shape=shape)
        bpy.ops.humangl.apply_pose(pose=pose)
        root.rotation_euler.z = turn
        return root

    rows = []
    for figures, close_up, distance in (
        ((("STAND", 0.3), ("STAND", 0), ("WAVE", -0.3), ("STAND", pi / 2), ("STAND", pi)), "head", 0.72),
        ((("RUN", 1.2), ("KNEEL", 0.9), ("CROUCH", -0.7), ("GUARD", -0.9), ("RUN", -2.2)), "leftHand", 0.55),
    ):
        darkroom.studio()
        for number, (shape, (pose, turn)) in enumerate(zip(("MAN", "WOMAN", "CHILD", "MAN", "WOMAN"), figures)):
            add(shape, pose, 0.9 * (number - 2), turn)
        driver.look(Euler((1.52, 0, 0)).to_quaternion(), (-0.04, 0, 0.93), 3.6, "ORTHO")
        rows.append(Image.new("RGB", (1422, 480), (40, 40, 40)))
        rows[-1].paste(darkroom.shot(1060, 480, shrink=1))
        darkroom.studio()
        root = add("DEFAULT", "STAND")
        stage.bend(root, leftUpperArm=(0, -45, 0))
        bpy.context.view_layer.update()
        joint = stage.joints(root)[close_up]
        at, turn = ((0, 0, 0.07), 0.5) if close_up == "head" else ((0, 0, -0.07), -0.5)
        driver.look(Euler((1.55, 0, turn)).to_quaternion(), joint.matrix_world @ Vector(at), distance, "ORTHO")
        rows[-1].paste(darkroom.shot(360, 480, shrink=1), (1062, 0))
    darkroom.save(darkroom.sheet(rows, 1).quantize(128, dither=Image.Dither.NONE), "mannequin")


def motions() -> None:
    """An animated picture of all four, looping in place."""
    darkroom.studio()
    bpy.context.preferences.system.viewport_aa = "5"
    scene, frames = bpy.context.scene, []
    scene.render.fps = 25
    for number, motion in enumerate(("IDLE", "WALK", "RUN", "JUMP")):
        stage.add((1.15 * number, 0, 0)).rotation_euler.z = 0.9
        bpy.ops.humangl.animate(motion=motion, frame_start=1, frame_end=54, in_place=True)
    stage.select()
    driver.look(Euler((1.48, 0, 0)).to_quaternion(), (1.8, 0, 1.15), 4.2, "ORTHO")
    for frame in range(1, 55):
        scene.frame_set(frame)
        frames.append(darkroom.shot(560, 330))
    darkroom.save_animation(frames, "motions", 25)


def directing() -> None:
    """An animated picture of the demo's shot, on every third frame."""
    darkroom.studio()
    bpy.context.preferences.system.viewport_aa = "FXAA"
    with driver.in_viewport():
        demo.build()
    last, frames = bpy.context.view_layer.objects.active.humangl.beats[-1].frame_end, []
    for frame in range(1, last, 3):
        bpy.context.scene.frame_set(frame)
        frames.append(darkroom.through_camera(560, 330))
    darkroom.save_animation(frames, "directing", 12)


def _running_armature() -> tuple[bpy.types.Object, bpy.types.Object]:
    """Returns a running Mannequin's root, and the armature that Make Armature makes from it."""
    root = stage.add(preset="MANNEQUIN")
    bpy.ops.humangl.animate(motion="RUN", frame_start=1, frame_end=48, in_place=True)
    bpy.ops.humangl.make_armature()
    return root, bpy.context.view_layer.objects.active


def _line_up(objects: list[bpy.types.Object], caption: str, name: str) -> None:
    for number, obj in enumerate(objects):
        obj.location.x, obj.rotation_mode, obj.rotation_euler.z = 1.4 * number, "XYZ", 0.9
    stage.select()
    bpy.context.scene.frame_set(10)
    driver.look(Euler((1.48, 0, 0)).to_quaternion(), (0.7 * (len(objects) - 1), 0, 1), 4.6, "ORTHO")
    darkroom.save(darkroom.few_colors(darkroom.shot(240 * len(objects) + 120, 440, caption, shrink=1)), name)


def export() -> None:
    darkroom.studio(overlays=True)
    root, armature = _running_armature()
    armature.show_in_front, armature.data.display_type = True, "OCTAHEDRAL"
    _line_up([root, armature], "A figure, and its copy from Make Armature", "export")


def mocap() -> None:
    darkroom.studio(overlays=True)
    root, armature = _running_armature()
    bpy.data.batch_remove([root, *root.children_recursive, *armature.children])
    armature.data.display_type, roots = "OCTAHEDRAL", []
    bpy.context.scene.frame_set(1)
    for preset, shape in (("MANNEQUIN", "WOMAN"), ("ADULT", "MAN"), ("MANNEQUIN", "CHILD")):
        roots.append(stage.add(preset=preset))
        bpy.ops.humangl.set_shape(shape=shape)
        bpy.ops.humangl.retarget(source=armature.name)
    _line_up([armature, *roots], "One armature's animation on three figures", "mocap")


def characters() -> None:
    """Needs two CC0 characters, by Quaternius and by Kay Lousberg, in the folder that $HUMANGL_RIGS names."""
    files = [Path(os.environ.get("HUMANGL_RIGS", ""), name) for name in ("human-female.glb", "KayKit_Knight.glb")]
    if not all(file.exists() for file in files):
        print("Skipped the picture of characters: $HUMANGL_RIGS does not hold them.")
        return
    darkroom.studio()
    driver.area().spaces.active.shading.color_type = "TEXTURE"
    root, armatures = stage.add(preset="MANNEQUIN"), []
    bpy.ops.humangl.animate(motion="RUN", frame_start=1, frame_end=48, in_place=True)
    for file in files:
        with driver.in_viewport():
            bpy.ops.import_scene.gltf(filepath=str(file))
        armatures += [obj for obj in bpy.context.selected_objects if obj.type == "ARMATURE"]
        stage.select(root)
        bpy.ops.humangl.apply_to_armature(target=armatures[-1].name)
    # The Knight is 2.3 m tall, and holds all its weapons at once.
    armatures[-1].scale *= 0.7
    for prop in armatures[-1].children:
        prop.hide_set("Sword" in prop.name or "Shield" in prop.name)
    _line_up([root, *armatures], "A figure's run on two characters", "characters")
    driver.area().spaces.active.shading.color_type = "MATERIAL"


PICTURES = (
    screenshot,
    three_methods,
    motions,
    directing,
    methods,
    scale_and_size,
    formulas,
    steps,
    poses,
    pulls,
    contacts,
    hands,
    passes,
    trace,
    shapes,
    presets,
    mannequin,
    export,
    mocap,
    characters,
    streets.crowd_street,
    streets.crowd_audience,
    tutorial.getting_started,
)


def main(names: list[str]) -> int:
    def take() -> None:
        for picture in PICTURES:
            if not names or picture.__name__ in names:
                picture()

    driver.start(take)
    return 0
