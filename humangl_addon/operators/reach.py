"""Defines the operator that moves a part to a point with inverse kinematics."""

import numpy as np
from bpy.props import BoolProperty, FloatVectorProperty, StringProperty
from bpy.types import Context

from ..core.anim.pose import Pose
from ..core.body.humanoid import HANDS
from ..core.errors import HumanGLError
from ..core.ik.two_bone_ik import limb_ending_in
from ..core.ik.whole_body_ik import Target
from ..core.pose import pull_setups
from ..core.pose.pulling import Pull
from ..scene.pose import supports
from ..scene.pose.posing import Poser
from ..scene.pose.supports import Setting
from .base import FigureOperator
from .pose import repose

MAX_COORDINATE = 1e12  # scene units


class HUMANGL_OT_reach(FigureOperator):
    bl_idname = "humangl.reach"
    bl_label = "Reach"
    bl_description = "Rotate the joints so that a part reaches a point. Pinned parts stay in place"

    part: StringProperty(
        name="Part", description="Name of the part to move, such as leftHand, rightFoot, head or hips", default=HANDS[1]
    )
    target: FloatVectorProperty(
        name="Target",
        description="The point to reach, in world space. The default is the 3D cursor",
        subtype="TRANSLATION",
        options={"SKIP_SAVE"},
    )
    whole_body: BoolProperty(
        name="Whole Body", description="Also move the torso and the hips to reach the point", options={"SKIP_SAVE"}
    )

    def run(self, context: Context) -> None:
        if not self.properties.is_property_set("target"):
            self.target = context.scene.cursor.location
        if not np.all(np.abs(self.target) < MAX_COORDINATE):
            raise HumanGLError("The target must be three finite numbers")
        repose(context, lambda poser: self._solve(context, poser))

    def _solve(self, context: Context, poser: Poser) -> Pose:
        skeleton, place = poser.skeleton, poser.from_world(self.target)
        limb, setting = limb_ending_in(skeleton, self.part), Setting(context, poser)
        part = limb.last if limb else self.part
        if part not in skeleton.body.parts:
            raise HumanGLError(f'"{poser.figure.root.name}" has no part called "{self.part}"')
        by_two_bones = None
        if limb and not (self.whole_body or supports.is_held(poser)):
            poser.require_unlocked(limb.upper, limb.lower, limb.last)
            by_two_bones = limb.reach(poser.start, place, poser.limited)
            if setting.surroundings is None:
                return by_two_bones
        situation = setting.situation
        situation = situation.without_attachments_of({part} - set(situation.shared_grips))
        setup = pull_setups.for_reach(situation, part, self.whole_body)
        pull = Pull(skeleton, poser.start, part, setup, poser.limited, setting.surroundings)
        if by_two_bones and pull.is_clear(by_two_bones):
            return by_two_bones
        return pull.reach(Target(part, place, point=limb.tip if limb and not limb.has_end else np.zeros(3)))
