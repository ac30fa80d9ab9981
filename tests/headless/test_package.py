"""The zip, registration and the layout of the code."""

import ast
import os
import zipfile
from graphlib import TopologicalSorter
from pathlib import Path

import addon_utils
import bpy
import pytest
from bl_ui.space_toolsystem_common import ToolSelectPanelHelper

import humangl_addon
from support import ADDON, add, boxes, census

PROJECT = Path(__file__).parents[2]
INSTALLED = Path(humangl_addon.__file__).parent
LAYERS = ["core", "scene", "draw", "operators", "ui"]
# Inside a layer, a package or a file imports only from those before it.
ORDER = {
    "core": "errors math body anim rotate gl picture openpose ik world pose tracing retarget locomotion actions crowd",
    "scene": "units bulk_access transforms updates viewport view_navigation view_framing animation figure world "
    "figure_cache keying rotate pose figure_editing gl retarget export directing crowd pictures properties dispatcher",
}


def traces():
    """Everything of ours that Blender holds."""
    toolbar = ToolSelectPanelHelper._tool_class_from_space_type("VIEW_3D")
    tools = [tool for mode in ("OBJECT", "POSE") for tool in toolbar._tools_flatten(toolbar._tools[mode]) if tool]
    handlers = [
        h for name in dir(bpy.app.handlers) if isinstance(hs := getattr(bpy.app.handlers, name), list) for h in hs
    ]
    menus = [getattr(bpy.types, name) for name in dir(bpy.types) if name.startswith(("VIEW3D_MT", "TOPBAR_MT"))]
    entries = [entry for menu in menus for entry in getattr(getattr(menu, "draw", None), "_draw_funcs", ())]
    keymaps = bpy.context.window_manager.keyconfigs.addon.keymaps
    owners = (bpy.types.Object, bpy.types.Scene, bpy.types.WindowManager)
    return sorted(
        [name for name in dir(bpy.types) if name.startswith("HUMANGL")]
        + [tool.idname for tool in tools if "humangl" in tool.idname]
        + [function.__name__ for function in handlers + entries if "humangl" in function.__module__]
        + [item.idname for keymap in keymaps for item in keymap.keymap_items if "humangl" in item.idname]
        + [owner.__name__ for owner in owners if "humangl" in owner.bl_rna.properties]
    )


def test_the_tests_run_against_the_installed_copy():
    assert PROJECT not in INSTALLED.parents


def test_the_zip_holds_the_extension_and_nothing_else():
    names = zipfile.ZipFile(Path(os.environ["HUMANGL_SCRATCH"], "humangl.zip")).namelist()
    tops = {name.split("/")[0] for name in names}
    assert tops == {"__init__.py", "blender_manifest.toml", "humangl_addon", "LICENSE", "README.md", "CHANGELOG.md"}
    assert not [name for name in names if "__pycache__" in name]


def test_disabling_leaves_nothing_and_enabling_only_registers():
    enabled, data = traces(), census()
    assert len(enabled) > 10
    for _ in range(2):
        addon_utils.disable(ADDON, default_set=True, handle_error=pytest.fail)
        assert traces() == []
        addon_utils.enable(ADDON, default_set=True, handle_error=pytest.fail)
        assert (traces(), census()) == (enabled, data)
    assert len(boxes(add())) == 17


def test_a_git_archive_installs_and_works(tmp_path):
    archive = Path(os.environ["HUMANGL_SCRATCH"], "archive.zip")
    if not archive.exists():
        pytest.skip("this is not a git checkout, or git is not installed")
    repositories = bpy.context.preferences.extensions.repos
    repository = repositories.new(name="archive", module="archive", custom_directory=str(tmp_path))
    addon_utils.disable(ADDON, default_set=True)
    try:
        bpy.ops.extensions.package_install_files(filepath=str(archive), repo="archive", enable_on_install=True)
        assert "bl_ext.archive.humangl" in bpy.context.preferences.addons
        root = add()
        bpy.ops.humangl.rotate(method="FIXED", drag=(50, 0))
        assert (len(boxes(root)), root.rotation_euler.z) == (17, pytest.approx(0.5))
    finally:
        addon_utils.disable("bl_ext.archive.humangl", default_set=True)
        repositories.remove(repository)
        addon_utils.enable(ADDON, default_set=True)


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_only_point_up_the_layers(layer):
    files = list((INSTALLED / layer).rglob("*.py"))
    assert files
    for path in files:
        depth = len(path.relative_to(INSTALLED).parts)
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level == depth:
                assert LAYERS.index(node.module.split(".")[0]) < LAYERS.index(layer), path
            elif isinstance(node, ast.Import | ast.ImportFrom) and layer == "core":
                names = [getattr(node, "module", None) or alias.name for alias in node.names]
                assert not [name for name in names if name.startswith(("bpy", "gpu", "blf"))], path


def imports_by_module():
    """The modules of ours that each one imports, by their dotted names."""
    paths = {".".join(path.relative_to(INSTALLED).with_suffix("").parts): path for path in INSTALLED.rglob("*.py")}
    found = {}
    for module, path in paths.items():
        found[module] = set()
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level:
                base = [*module.split(".")[: -node.level], *filter(None, [node.module])]
                found[module] |= paths.keys() & {".".join(base), *(".".join([*base, a.name]) for a in node.names)}
    return found


def test_the_packages_of_a_layer_have_an_order_and_no_files_form_a_cycle():
    imports = imports_by_module()
    assert len(list(TopologicalSorter(imports).static_order())) > 300
    for module, imported in imports.items():
        layer, package, *_ = f"{module}.".split(".")
        order = ORDER.get(layer, "").split()
        for other in (each for each in imported if order and each.startswith(f"{layer}.")):
            assert order.index(other.split(".")[1]) <= order.index(package), f"{module} imports {other}"


def test_no_two_public_classes_have_the_same_name():
    trees = (ast.parse(path.read_text(encoding="utf-8")) for path in INSTALLED.rglob("*.py"))
    names = [node.name for tree in trees for node in tree.body if isinstance(node, ast.ClassDef)]
    assert [name for name in names if names.count(name) > 1 and not name.startswith("_")] == []


def test_the_stored_format_is_the_released_one():
    """Saved files hold these names and numbers. Changing one needs a migration."""
    stored = add().humangl.bl_rna.properties
    numbers = {name: [(item.identifier, item.value) for item in stored[name].enum_items] for name in ("role", "pivots")}
    assert numbers == {
        "role": [("NONE", 0), ("ROOT", 1), ("JOINT", 2), ("BOX", 3)],
        "pivots": [("JOINT", 0), ("CENTER", 1)],
    }
    vectors = [f"{owner}_{what}" for owner in ("box", "base") for what in ("size", "color", "face_color")]
    assert [stored[name].array_length for name in ("shape", *vectors)] == [7, 3, 3, 3, 3, 3, 3]
