"""The poses that come with HumanGL."""

from dataclasses import replace

from .pose_groups import action, airborne, floor, gesture, pairs, sitting, standing, weapons
from .stored_poses import StoredPose


def key_for(name: str) -> str:
    return name.strip().upper().replace(" ", "_")


GROUPS: dict[str, tuple[StoredPose, ...]] = {
    "Standing": standing.POSES,
    "Sitting": tuple(replace(pose, is_seated=True) for pose in sitting.POSES),
    "Floor": floor.POSES,
    "Action": action.POSES,
    "Airborne": airborne.POSES,
    "Weapons": weapons.POSES,
    "Gesture": gesture.POSES,
}
LIBRARY = {key_for(pose.name): pose for poses in GROUPS.values() for pose in poses}
PAIRS = {key_for(pair.name): pair for pair in pairs.POSES}
