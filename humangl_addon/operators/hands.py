"""Defines the operators that pose the fingers and put a prop in the hands."""

from bpy.props import EnumProperty, StringProperty
from bpy.types import Context

from ..core.anim import hand_poses
from ..core.anim.hand_poses import HAND_POSES
from ..core.anim.pose import Pose
from ..core.body.humanoid import SIDES
from ..core.errors import HumanGLError
from ..scene.figure import figures
from ..scene.pose import hand_sliders, prop_holding
from ..scene.pose.posing import Poser
from .base import SKIP_SAVE, FigureOperator, SceneOperator
from .pose import repose


def _pose_names(_self: object, _context: object, _typed: str) -> list[str]:
    return list(HAND_POSES)


class HUMANGL_OT_set_hand(FigureOperator):
    bl_idname = "humangl.set_hand"
    bl_label = "Set Hand"
    bl_description = "Put the fingers of the selected figures in this pose"

    pose: StringProperty(name="Pose", default="Relaxed", search=_pose_names)
    side: EnumProperty(name="Hand", items=hand_sliders.SIDE_ITEMS, default="BOTH")

    def run(self, context: Context) -> None:
        wanted = self.pose.replace("_", " ").casefold()
        hand = next((hand for name, hand in HAND_POSES.items() if name.casefold() == wanted), None)
        if hand is None:
            raise HumanGLError(f'There is no hand pose "{self.pose}": use one of {", ".join(HAND_POSES)}')
        selected = figures.selected(context)
        if not any(hand_sliders.sides_with_fingers(figure, self.side) for figure in selected):
            selected[0].require_whole()
            raise HumanGLError(hand_sliders.no_fingers_message(selected[0]))

        def posed(poser: Poser) -> Pose:
            pose = poser.start
            for side in hand_sliders.SIDES_BY_NAME[self.side]:
                pose = hand_poses.with_hand(pose, side, hand)
            return pose

        repose(context, posed)


class HUMANGL_OT_hold(SceneOperator):
    bl_idname = "humangl.hold"
    bl_label = "Hold"
    bl_description = "Put the selected prop in a hand, and close the fingers on it. A second hand joins the first"

    side: EnumProperty(
        name="Hand",
        items=[
            *hand_sliders.SIDE_ITEMS[:2],
            ("AUTO", "Automatic", "Use the hand of the selected arm, or else the hand nearest to the prop"),
            ("BOTH", "Both", "Take the prop in both hands"),
        ],
        default="AUTO",
        options=SKIP_SAVE,
    )

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        has_prop = figures.any_selected(context, lambda obj: obj and not figures.member_for(obj))
        return super().obstacle(context) or (None if has_prop else "Select a prop to hold")

    def run(self, context: Context) -> None:
        prop = prop_holding.selected_prop(context)
        figure, side = prop_holding.hand_for(context, prop, "BOTH" if self.side == "AUTO" else self.side)
        sides = sorted(SIDES, key=side.__ne__) if self.side == "BOTH" else [side]
        if not prop_holding.hold(context, figure, sides, prop):
            self.report({"INFO"}, f'Not every finger can reach "{prop.name}"')
