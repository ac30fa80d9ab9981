"""Takes pictures of the viewport, labels them and lays them out."""

from pathlib import Path

import bpy
import gpu
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from . import driver, stage

IMAGES = Path(__file__).resolve().parents[2] / "docs" / "images"


def studio(overlays: bool = False) -> None:
    """An empty, evenly lit viewport with no interface on it."""
    stage.clear()
    space = driver.area().spaces.active
    space.show_region_ui = space.show_region_toolbar = space.show_gizmo = False
    overlay, shading = space.overlay, space.shading
    overlay.show_overlays = overlays
    for name in ("floor", "axis_x", "axis_y", "ortho_grid", "cursor", "text", "extras", "relationship_lines"):
        setattr(overlay, f"show_{name}", False)
    shading.background_type, shading.background_color = "VIEWPORT", (0.045, 0.05, 0.06)
    shading.show_object_outline, shading.studio_light = True, "paint.sl"
    bpy.context.preferences.system.viewport_aa = "8"
    driver.move((5, 5))


def add_floor(size: float = 1.2) -> None:
    with driver.in_viewport():
        bpy.ops.mesh.primitive_cube_add(location=(0, 0, -0.01), scale=(size, size, 0.01))
    paint = bpy.data.materials.new("Floor")
    paint.diffuse_color = (0.16, 0.17, 0.19, 1)
    bpy.context.view_layer.objects.active.data.materials.append(paint)
    stage.select()


def window() -> Image.Image:
    return Image.fromarray(driver.screenshot()[::-1].copy())


def shot(width: int, height: int, caption: str = "", shrink: int = 2) -> Image.Image:
    """The middle of the viewport."""
    whole = Image.fromarray(driver.screenshot(driver.region())[::-1].copy())
    left, top = (whole.width - width * shrink) // 2, (whole.height - height * shrink) // 2
    picture = whole.crop((left, top, left + width * shrink, top + height * shrink)).reduce(shrink)
    ImageDraw.Draw(picture).text((8, 6), caption, font=ImageFont.load_default(15), fill="white")
    return picture


def through_camera(width: int, height: int) -> Image.Image:
    """Off screen, which is far quicker than redrawing the window."""
    scene, layer, canvas = bpy.context.scene, bpy.context.view_layer, gpu.types.GPUOffScreen(width, height)
    view, lens = (
        scene.camera.matrix_world.inverted(),
        scene.camera.calc_matrix_camera(layer.depsgraph, x=width, y=height),
    )
    canvas.draw_view3d(scene, layer, driver.area().spaces.active, driver.region(), view, lens, do_color_management=True)
    buffer = canvas.texture_color.read()
    buffer.dimensions = width * height * 4
    pixels = bytes(buffer)
    canvas.free()
    return Image.frombytes("RGBA", (width, height), pixels).convert("RGB").transpose(Image.Transpose.FLIP_TOP_BOTTOM)


def add_cursor(picture: Image.Image, trail: list[tuple[int, int]]) -> None:
    """Simulated events move no pointer, so one is drawn at the end of its trail."""
    pen, (x, y) = ImageDraw.Draw(picture), trail[-1]
    pen.line(trail, fill="white", width=2)
    arrow = ((0, 0), (0, 22), (5, 17), (9, 26), (13, 24), (9, 16), (16, 16))
    pen.polygon([(x + dx, y + dy) for dx, dy in arrow], fill="white", outline="black")


def captioned(pixels: np.ndarray, caption: str) -> Image.Image:
    """A thumbnail on grey, under its caption."""
    on_grey = np.pad(pixels[::-1, :, :3] - 0.24 * pixels[::-1, :, 3:], ((26, 4), (0, 0), (0, 0))) + 0.24
    picture = Image.fromarray((on_grey * 255).round().astype(np.uint8))
    ImageDraw.Draw(picture).text((8, 6), caption, font=ImageFont.load_default(15), fill="white")
    return picture


def sheet(pictures: list[Image.Image], columns: int) -> Image.Image:
    width, height = pictures[0].width + 2, pictures[0].height + 2
    whole = Image.new("RGB", (width * columns - 2, height * -(-len(pictures) // columns) - 2), (40, 40, 40))
    for number, picture in enumerate(pictures):
        whole.paste(picture, (number % columns * width, number // columns * height))
    return whole


def few_colors(picture: Image.Image) -> Image.Image:
    """Reduces a picture to 256 colours, which makes its file much smaller."""
    return picture.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=2, dither=Image.Dither.NONE)


def save(picture: Image.Image, name: str) -> None:
    picture.save(IMAGES / f"{name}.png", optimize=True)


def save_animation(frames: list[Image.Image], name: str, fps: int) -> None:
    palette = frames[0].quantize(96)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(IMAGES / f"{name}.gif", save_all=True, append_images=rest, duration=1000 // fps, loop=0)
