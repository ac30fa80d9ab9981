"""Files as they come: untidy, damaged or past the limits."""

import random
import re

import bpy
import numpy as np
import pytest
from bvh_writer import Family, text

from humangl_addon.core.retarget import bvh
from support import add, clear, curves, joints, snapshot

CLEAN = text(Family(seconds=0.4), random.Random(0))
HEADER, ROWS = CLEAN.split("Frame Time: 0.0333333\n")
LAST_LINE = CLEAN.count("\n")


def load(content, folder):
    (folder / "clip.bvh").write_bytes(content if isinstance(content, bytes) else content.encode())
    bpy.ops.humangl.import_bvh(filepath=str(folder / "clip.bvh"))
    return np.array([curves(joint) for _, joint in sorted(joints(bpy.context.active_object).items())])


def with_channels(names, values, counts):
    """On each joint that has one of these numbers of channels."""
    widths = [int(count) for count in re.findall(r"CHANNELS (\d)", HEADER)]
    header = re.sub(
        r"CHANNELS (\d)(.*)",
        lambda line: f"CHANNELS {int(line[1]) + 3}{line[2]} {names}" if int(line[1]) in counts else line[0],
        HEADER,
    )
    rows = [np.split(np.array(row.split()), np.cumsum(widths)[:-1]) for row in ROWS.splitlines()]
    rows = [" ".join(" ".join(each) + f" {values}" * (len(each) in counts) for each in row) for row in rows]
    return "\n".join([f"{header}Frame Time: 0.0333333", *rows, ""])


UNTIDY = {
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("}\n", "}\r\n"),
    "byte-order mark": "\ufeff" + CLEAN,
    "tabs and trailing space": CLEAN.replace(" ", "\t ").replace("\n", " \t\n"),
    "blank lines": "\n" + CLEAN.replace("\n", "\n \n"),
    "an end-of-file mark": CLEAN + "\x1a",
    "no last line end": CLEAN.rstrip(),
    "lower case": CLEAN.lower(),
    "upper case": CLEAN.upper(),
    "braces on the same line": CLEAN.replace("\n{", " {").replace("\n}", " }"),
    "tight colons": CLEAN.replace("Frames: ", "Frames:").replace("Time: ", "Time : "),
    "spaces and other letters in names": CLEAN.replace("JOINT Left", "JOINT Левая 左 "),
    "Latin-1 names": CLEAN.replace("JOINT Left", "JOINT Côté ").encode("latin-1"),
    "Shift-JIS names with braces in them": CLEAN.replace("JOINT Left", "JOINT 本ボマ").encode("shift_jis"),
    "the same, before a brace": CLEAN.replace("Arm\n{", "Arm本 {").replace("Hand\n", "Hand本\n").encode("shift_jis"),
    "FrameTime": CLEAN.replace("Frame Time", "FrameTime"),
    "a column at the end": CLEAN.replace(ROWS, ROWS.replace("\n", " 0\n")),
    "numbered frames": CLEAN.replace(ROWS, "".join(f"{n} {row}\n" for n, row in enumerate(ROWS.splitlines(), 1))),
    "scale channels": with_channels("Xscale Yscale Zscale", "1 1 1", (3, 6)),
    "position channels of zero": with_channels("Xposition Yposition Zposition", "0 0 0", (3,)),
    "one name for all": re.sub("JOINT .*", "JOINT Bone", CLEAN),
    "exponents": CLEAN.replace(ROWS, re.sub(r"\S+", lambda number: f"{float(number[0]):+.8E}", ROWS)),
}


@pytest.mark.parametrize("variant", UNTIDY)
def test_an_untidy_file_gives_the_same_result(variant, tmp_path):
    expected = load(CLEAN, tmp_path)
    clear()
    assert load(UNTIDY[variant], tmp_path) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("declared", [11, 16])
def test_a_frame_count_that_is_off_is_mentioned(declared, tmp_path, capfd):
    assert load(CLEAN.replace("Frames: 13", f"Frames: {declared}"), tmp_path).shape[1] == 11
    assert f"declares {declared} frames but holds 13" in capfd.readouterr().out


def test_a_frame_time_of_zero_means_the_scene_s(tmp_path, capfd):
    assert load(CLEAN.replace("0.0333333", "0"), tmp_path).shape[1] == 13
    assert "plays at 24 frames a second" in capfd.readouterr().out


@pytest.mark.parametrize("shared_root", [False, True])
@pytest.mark.parametrize("selected", [0, 1])
def test_two_actors_each_get_a_figure(shared_root, selected, tmp_path):
    header, rows = text(Family(seconds=0.4, heading=1, motion="RUN"), random.Random(0)).split("Frame Time: 0.0333333\n")
    first, second = (each[each.index("ROOT") : each.index("MOTION")] for each in (HEADER, header))
    both = first + second
    both = f"ROOT Stage {{ OFFSET 0 0 0 {both.replace('ROOT', 'JOINT')} }}\n" if shared_root else both
    frames = "".join(f"{a} {b}\n" for a, b in zip(ROWS.splitlines(), rows.splitlines()))
    alone = []
    for content in (CLEAN, f"{header}Frame Time: 0.0333333\n{rows}"):
        alone.append(load(content, tmp_path))
        clear()
    if selected:
        add()
    load(f"HIERARCHY\n{both}MOTION\nFrames: 13\nFrame Time: 0.0333333\n{frames}", tmp_path)
    roots = sorted((obj for obj in bpy.data.objects if not obj.parent), key=lambda root: root.rotation_euler.z)
    assert len(roots) == 2
    for root, expected in zip(roots, alone):
        assert np.array([curves(joint) for _, joint in sorted(joints(root).items())]) == pytest.approx(
            expected, abs=1e-5
        )
    # Both start 2.06 m from the middle of the stage, a radian apart, and the figures are a little smaller.
    assert roots[1].rotation_euler.z == pytest.approx(1, abs=0.1)
    assert roots[1].location.length == pytest.approx(2 * 2.06 * np.sin(0.5) * 0.92, rel=0.1)


def test_a_single_frame_is_a_pose(tmp_path):
    assert load(CLEAN.replace(ROWS, ROWS.split("\n")[0] + "\n"), tmp_path).shape == (17, 1, 4)


def chain(count, nested):
    joint = "JOINT a {\nOFFSET 0 1 0\nCHANNELS 1 Xrotation\n"
    inside = joint * count + "}\n" * count if nested else (joint + "}\n") * count
    return f"HIERARCHY\nROOT a {{\nOFFSET 0 0 0\n{inside}}}\nMOTION\nFrames: 1\nFrame Time: 0.1\n{'0 ' * count}"


BROKEN = {
    f"line {LAST_LINE} has .* cut off": CLEAN[:-150],
    f'line {LAST_LINE}: "nan" is not a number': CLEAN.rsplit(" ", 1)[0] + " nan\n",
    f"line {LAST_LINE}: 1e300 is too large": CLEAN.rsplit(" ", 1)[0] + " 1e300\n",
    "cut off in line .* after 13 of 99": CLEAN.replace("Frames: 13", "Frames: 99").rstrip(),
    "decimals need a point": CLEAN.replace(".", ","),
    "before its frames": HEADER[:500].rsplit("\n", 1)[0],
    "no frames": CLEAN.replace(ROWS, ""),
    "it is empty": "",
    'line 1: expected "HIERARCHY"': "<html>",
    "UTF-16": CLEAN.encode("utf-16"),
    "frame time of -1": CLEAN.replace("0.0333333", "-1"),
    '"Wrotation" is not a channel': CLEAN.replace("Xrotation", "Wrotation"),
    "not a humanoid": chain(20, nested=True),
    "limit of 100": chain(5000, nested=True),
    "limit of 1,000": chain(5000, nested=False),
    "the most is 100,000": CLEAN.replace("0.0333333", "10") + ROWS * 40,
}


@pytest.mark.parametrize("cause", BROKEN)
@pytest.mark.parametrize("has_figure", [False, True])
def test_a_broken_file_names_the_cause_and_touches_nothing(cause, has_figure, tmp_path):
    if has_figure:
        add()
    before = snapshot()
    with pytest.raises(RuntimeError, match=cause):
        load(BROKEN[cause], tmp_path)
    assert snapshot() == before


def test_a_missing_or_oversized_file_is_refused_unread(tmp_path):
    with pytest.raises(RuntimeError, match="no such file"):
        bpy.ops.humangl.import_bvh(filepath=str(tmp_path))
    with (tmp_path / "huge.bvh").open("wb") as file:
        file.truncate(bvh.MAX_BYTES + 1)
    with pytest.raises(RuntimeError, match="limit of 250 MB"):
        bpy.ops.humangl.import_bvh(filepath=str(tmp_path / "huge.bvh"))


def damaged(rng):
    pieces = re.split(r"(\s+)", CLEAN)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(pieces) // rng.choice([1, 3]))
        junk = rng.choice(
            [
                "",
                "0",
                "-1",
                "1e8",
                "1e-30",
                "}",
                "{",
                "JOINT",
                "\n",
                "\0",
                "é",
                "inf",
                "OFFSET",
                pieces[rng.randrange(at + 1)],
            ]
        )
        pieces[at : at + rng.choice([1, 1, 1, 2, 30])] = [junk]
    content = "".join(pieces)
    if rng.random() < 0.3:
        # Sound grammar around a senseless skeleton.
        content = re.sub(
            r"OFFSET .*", lambda line: rng.choice([line[0]] * 6 + ["OFFSET 0 0 0", "OFFSET 1e8 0 1"]), CLEAN
        )
    return content


@pytest.mark.sweep
def test_random_damage_gives_a_clear_error_or_a_valid_clip(tmp_path):
    outcomes = set()
    for seed in range(300):
        clear()
        try:
            quaternions = load(damaged(random.Random(seed)), tmp_path)
        except RuntimeError as error:
            assert "Traceback" not in str(error) and not bpy.data.objects, seed
            outcomes.add("error")
        else:
            assert np.linalg.norm(quaternions, axis=-1) == pytest.approx(1, abs=1e-5), seed
            assert np.isfinite(curves(joints(bpy.context.active_object)["hips"], "location")).all(), seed
            outcomes.add("clip")
    assert outcomes == {"error", "clip"}
